//! The kinds of variant that a search tries, and what has stayed the same in the launches that it has seen.

use std::fmt;

use ocl_core_ext_compiler::contract::{
    Contract, Evaluator, FixedRange, Property, Specialisation, Tiling, Variants,
};

use crate::driver::Range;

/// A kind of variant, without the values that it is built for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Recipe {
    /// The items of a thread.
    pub(super) items: u8,
    /// Whether what has stayed the same is a constant, and short loops are unrolled.
    pub(super) constants: bool,
    /// Whether the groups far from the borders have a copy of their own.
    pub(super) interior: bool,
    /// Whether long loops have their loads in flight in large batches.
    pub(super) batches: bool,
}

impl Recipe {
    /// The entry that any other launch takes.
    pub(super) const PLAIN: Self = Self {
        items: 1,
        constants: false,
        interior: false,
        batches: false,
    };

    /// The inverse of `Display`.
    pub(crate) fn parse<'a>(words: impl IntoIterator<Item = &'a str>) -> Option<Self> {
        let mut this = Self::PLAIN;
        for word in words {
            match word {
                "plain" => {}
                "constants" => this.constants = true,
                "interior" => this.interior = true,
                "batches" => this.batches = true,
                _ => {
                    let items = word.strip_prefix("items=")?.parse().ok();
                    this.items = items.filter(|items| [2, 4, 8, 16].contains(items))?;
                }
            }
        }
        Some(this)
    }

    /// That of a variant.
    pub(crate) fn of(variant: &Specialisation) -> Self {
        Self {
            items: variant.tiling.map_or(1, |tiling| tiling.items as u8),
            constants: variant.unrolls || variant.range.is_some() || !variant.constants.is_empty(),
            interior: variant.tiling.is_some_and(|tiling| tiling.has_margin),
            batches: variant.batches,
        }
    }

    /// Its words, of which the plain one has none.
    pub(crate) fn words(self) -> impl Iterator<Item = String> {
        let items = (self.items > 1).then(|| format!("items={}", self.items));
        let flags = [
            (self.constants, "constants"),
            (self.interior, "interior"),
            (self.batches, "batches"),
        ];
        let flags = flags
            .into_iter()
            .filter(|flag| flag.0)
            .map(|flag| flag.1.into());
        flags.chain(items)
    }
}

impl fmt::Display for Recipe {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::PLAIN => f.write_str("plain"),
            _ => f.write_str(&Vec::from_iter(self.words()).join(" ")),
        }
    }
}

/// Whether a search has any variant of such a kernel to try.
pub(super) fn has_recipes(allowed: &Variants) -> bool {
    allowed.has_free_items
        || allowed.has_interior
        || allowed.folds_sizes
        || allowed.unrolls
        || !allowed.constants.is_empty()
}

/// What a variant may rest on, in one launch.
#[derive(Clone, Copy)]
pub(crate) struct Circumstances<'a> {
    pub contract: &'a Contract,
    /// It has the arguments, and is prepared.
    pub evaluator: &'a Evaluator,
    /// As asked for. Its local size means nothing.
    pub range: &'a Range,
    pub is_apart: bool,
}

impl Circumstances<'_> {
    #[inline]
    fn fixed_range(&self) -> FixedRange {
        FixedRange {
            offset: self.range.offset,
            global: self.range.global,
        }
    }

    /// Whether a variant is for this launch.
    #[inline]
    pub fn suit(&self, variant: &Specialisation) -> bool {
        (self.is_apart || !variant.is_apart)
            && variant
                .range
                .is_none_or(|range| range == self.fixed_range())
            && has_constants(self.evaluator, variant)
    }

    /// The variant of a kind that rests on all of it, if the kernel allows one.
    pub fn specialisation(&self, recipe: Recipe) -> Option<Specialisation> {
        Steady::new(self).specialisation(recipe, self)
    }
}

/// Whether the arguments have the values that a variant was built for.
#[inline]
pub(crate) fn has_constants(evaluator: &Evaluator, variant: &Specialisation) -> bool {
    let mut constants = variant.constants.iter();
    constants.all(|&(index, value)| evaluator.property(index, Property::VALUE) == value)
}

/// What every launch of a search has had in common. It only ever shrinks, so a kernel gets few variants of a kind.
pub(super) struct Steady {
    facts: Specialisation,
    launches: u32,
}

impl Steady {
    /// After so many launches, a step counter has shown itself.
    const ENOUGH: u32 = 3;

    pub fn new(launch: &Circumstances<'_>) -> Self {
        let indices = launch.contract.variants.constants.iter();
        let value = |&index: &usize| (index, launch.evaluator.property(index, Property::VALUE));
        let facts = Specialisation {
            is_apart: launch.is_apart,
            constants: indices.map(value).collect(),
            range: Some(launch.fixed_range()),
            ..Specialisation::default()
        };
        Self { facts, launches: 0 }
    }

    /// Forgets what does not hold in a launch, and returns whether there was any such thing.
    pub fn observe(&mut self, launch: &Circumstances<'_>) -> bool {
        self.launches = self.launches.saturating_add(1);
        if launch.suit(&self.facts) {
            return false;
        }
        let facts = &mut self.facts;
        facts.is_apart &= launch.is_apart;
        facts.range = facts.range.filter(|&range| range == launch.fixed_range());
        (facts.constants)
            .retain(|&(index, value)| launch.evaluator.property(index, Property::VALUE) == value);
        true
    }

    /// Whether it has seen enough for a variant to be built.
    pub fn is_known(&self) -> bool {
        self.launches >= Self::ENOUGH
    }

    /// The variant that comes nearest to a kind, of those that the kernel allows. `None` stands for the plain entry.
    pub fn specialisation(
        &self,
        recipe: Recipe,
        launch: &Circumstances<'_>,
    ) -> Option<Specialisation> {
        let (allowed, facts) = (&launch.contract.variants, &self.facts);
        let has_margin = recipe.interior && allowed.has_interior && facts.range.is_some();
        let items = if allowed.has_free_items {
            recipe.items.into()
        } else {
            1
        };
        let constants = facts.constants.iter().copied();
        let variant = Specialisation {
            is_apart: facts.is_apart,
            is_shifted: false,
            is_far: false,
            constants: constants
                .filter(|own| recipe.constants && allowed.constants.contains(&own.0))
                .collect(),
            range: facts
                .range
                .filter(|_| has_margin || (recipe.constants && allowed.folds_sizes)),
            unrolls: recipe.constants && allowed.unrolls,
            batches: recipe.batches && recipe.constants && allowed.unrolls,
            tiling: (has_margin || items > 1).then_some(Tiling {
                rank: launch.range.rank,
                items,
                has_margin,
            }),
        };
        Some(variant).filter(|own| Recipe::of(own) != Recipe::PLAIN)
    }

    /// The distinct kinds that the kernel allows, of those that come nearest to these.
    pub fn recipes(&self, wishes: &[Recipe], launch: &Circumstances<'_>) -> Vec<Recipe> {
        let mut recipes = Vec::new();
        for &wish in wishes {
            let recipe = self
                .specialisation(wish, launch)
                .map(|own| Recipe::of(&own));
            recipes.extend(recipe.filter(|own| !recipes.contains(own)));
        }
        recipes
    }
}
