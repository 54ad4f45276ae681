//! The range and the entry point that the driver gets for a launch.

use ocl_core_ext_compiler::contract::{Contract, Evaluator, NdRange, Specialisation};

use crate::driver::{Range, cold_path};
use crate::program::EntryPoint;
use crate::tuning::Recipe;

/// Sizes that passed every check.
#[derive(Clone, Copy, Debug)]
pub(super) struct Plan {
    /// With the global size rounded, and in threads where each runs several items.
    pub range: Range,
    /// The global size before rounding.
    pub asked: [usize; 3],
    pub entry: EntryPoint,
    /// The index of the variant that stands in for that entry.
    pub variant: Option<usize>,
    /// Its [`guard_argument`](Self::guard_argument), once all else is settled.
    pub guard_sizes: [u64; 4],
    pub leeway: Leeway,
}

/// The global sizes that a plan can take in place of its own, with nothing but rounding and the kernel's rules to do again.
#[derive(Clone, Copy, Debug)]
pub(super) struct Leeway {
    /// Those along each axis, as the first and one past the last. The ids stay within 32 bits after rounding.
    pub sizes: [[u32; 2]; 3],
    /// Along how many axes items may be added.
    pub rounded_axes: u8,
    /// The entry for a range without added items, and that for one with them.
    pub entries: [EntryPoint; 2],
    /// Whether the kernel sees the added items.
    pub is_grouped: bool,
}

impl Leeway {
    pub const NONE: Self = Self {
        sizes: [[0; 2]; 3],
        rounded_axes: 0,
        entries: [EntryPoint::Plain; 2],
        is_grouped: false,
    };
}

/// The range of a launch, and what tells its variant from the general entry.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    pub range: Range,
    recipe: Option<Recipe>,
    flags: [(bool, &'static str); 3],
}

impl Shape {
    /// As [`Profile::variant`](crate::Profile::variant) has it.
    pub fn variant(&self) -> String {
        let flags = self
            .flags
            .iter()
            .filter(|flag| flag.0)
            .map(|flag| flag.1.into());
        Vec::from_iter(flags.chain(self.recipe.into_iter().flat_map(Recipe::words))).join(" ")
    }
}

impl Plan {
    pub const ONE_ITEM: Self = Self {
        range: Range {
            rank: 1,
            offset: [0; 3],
            global: [1; 3],
            local: [1; 3],
        },
        asked: [1; 3],
        entry: EntryPoint::Plain,
        variant: None,
        guard_sizes: [0; 4],
        leeway: Leeway::NONE,
    };

    /// Takes another global size, and tells `evaluator` of it. If that is past its leeway, the plan is of no more use.
    #[inline(always)]
    pub fn resize(&mut self, global: &[usize], evaluator: &mut Evaluator) -> bool {
        let (range, leeway) = (&mut self.range, &self.leeway);
        for (axis, &size) in global.iter().enumerate().take(3) {
            if size == self.asked[axis] {
                continue;
            }
            let [first, end] = leeway.sizes[axis];
            if !(first as usize..end as usize).contains(&size) {
                cold_path();
                return false;
            }
            let rounded = round_up(size, range.local[axis]).unwrap_or(usize::MAX);
            (self.asked[axis], range.global[axis]) = (size, rounded);
            if (axis >= leeway.rounded_axes.into() && rounded != size)
                || u32::try_from(items(range.global)).is_err()
            {
                cold_path();
                return false;
            }
            let seen = if leeway.is_grouped { rounded } else { size };
            evaluator.set_global(axis, seen as u32);
            self.guard_sizes[axis] = narrow_lane(seen, range.offset[axis]);
            let added = |axis: usize| range.global[axis] - self.asked[axis];
            self.entry = leeway.entries[usize::from(added(0) | added(1) | added(2) != 0)];
        }
        true
    }

    /// What a profile says of it.
    pub fn shape(&self, variant: Option<&Specialisation>) -> Shape {
        let is_restricted = variant.map_or(self.entry.is_apart(), |own| own.is_apart);
        Shape {
            range: self.in_items(variant),
            recipe: variant.map(Recipe::of),
            flags: [
                (is_restricted, "restrict"),
                (variant.is_some_and(|own| own.is_shifted), "offsets"),
                (self.entry == EntryPoint::General, "all-tests"),
            ],
        }
    }

    /// The range as its kernel sees it.
    pub fn seen(&self, contract: &Contract) -> NdRange {
        let Range {
            rank,
            offset,
            global,
            local,
        } = self.range;
        NdRange {
            rank,
            offset,
            global: if contract.rounding.is_grouped() {
                global
            } else {
                self.asked
            },
            local,
        }
    }

    /// Its range, counted in items where a thread of its variant runs several.
    #[inline(always)]
    pub fn in_items(&self, variant: Option<&Specialisation>) -> Range {
        let mut range = self.range;
        if let Some(tiling) = variant.and_then(|own| own.tiling) {
            range.global[tiling.axis()] *= tiling.items;
        }
        range
    }

    /// Whether the kernel that it goes to has a parameter for the sizes.
    #[inline(always)]
    pub fn takes_sizes(&self) -> bool {
        !matches!(self.entry, EntryPoint::Plain | EntryPoint::Apart)
    }

    /// The sizes for the guard that it goes to.
    #[inline(always)]
    pub fn guard_argument(&self, contract: &Contract) -> [u64; 4] {
        let sizes = if contract.rounding.is_grouped() {
            &self.range.global
        } else {
            &self.asked
        };
        let lane = |axis: usize| match self.entry {
            EntryPoint::FullGuard | EntryPoint::General => sizes[axis] as u64,
            _ => narrow_lane(sizes[axis], self.range.offset[axis]),
        };
        [lane(0), lane(1), lane(2), 0]
    }
}

/// What a guard that tests in 32 bits takes for an axis.
#[inline]
fn narrow_lane(size: usize, offset: usize) -> u64 {
    (offset as u64 + size as u64) << 32 | size as u64
}

#[inline]
pub(super) fn items(sizes: [usize; 3]) -> usize {
    sizes.into_iter().fold(1, usize::saturating_mul)
}

#[inline]
pub(super) fn round_up(size: usize, step: usize) -> Option<usize> {
    // Most sizes need no division.
    if step.is_power_of_two() {
        return Some(size.checked_add(step - 1)? & !(step - 1));
    }
    cold_path();
    size.checked_next_multiple_of(step)
}
