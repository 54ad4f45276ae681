//! The driver's text: the kernels as written or as printed, and then their guards and variants.

use std::collections::{BTreeSet, HashMap};

use crate::contract::{
    APART_GUARD_PREFIX, APART_PREFIX, Contract, FULL_GUARDS, Rounding, Specialisation,
    VARIANT_PREFIX,
};
use crate::passes::{Draft, Entry, Form, checked_options, guard, id_macro, take_ids_from_state};
use crate::print::{Selected, prelude, print, shield_names};
use crate::program::Program;
use crate::safety::{Bound, Rewritten};
use crate::text::SymbolMap;
use crate::tree::{Effects, ItemId, ItemKind, PragmaKind};
use crate::variants::Latitude;
use crate::{DriverText, rounding};

/// The registers of a kernel whose loop waits for its loads, where every group that the driver allows still fits.
const REGISTERS_OF_SUMS: usize = 48;
/// Those of a variant that has its loads in batches, which is for launches that cannot fill the device.
const REGISTERS_OF_BATCHES: usize = 128;

/// The definition of a checked kernel, and what is known of it.
type Checked<'a> = (ItemId, &'a Contract, &'a Latitude<'a>);

/// Writes the text of one program.
pub(crate) struct Assembler<'a> {
    pub(crate) program: &'a Program,
    /// Those of each item with all that it reaches.
    pub(crate) effects: &'a [Effects],
    /// Those that the scan of tokens found.
    pub(crate) scanned: &'a SymbolMap<Effects>,
    /// Each with its latitude if it is checked.
    pub(crate) kernels: &'a [(Bound<'a>, Option<Latitude<'a>>)],
    /// If it is given, the text is for that variant of the one kernel, and need have no other entry.
    pub(crate) variant: Option<&'a Specialisation>,
}

impl Assembler<'_> {
    /// `rewritten` is given for a checked program.
    pub(crate) fn assemble(
        &self,
        rewritten: Option<Rewritten<'_>>,
        mut text: DriverText,
    ) -> DriverText {
        let unchecked: Vec<_> = self
            .guarded(false)
            .map(|each| (each.function, &each.kernel.contract))
            .collect();
        let mut copies = rounding::copies(
            self.program,
            self.scanned,
            &unchecked,
            self.variant.is_some(),
        );
        let mut guards = String::new();
        if let Some(mut rewritten) = rewritten {
            // Printed text has none of the user's macros, and one of the same name may be a shield.
            copies.prelude.clear();
            copies.undefine.clear();
            text.is_checked = self.checked().next().is_some();
            text.has_fragile_kernel = rewritten.has_fragile_kernel;
            self.fold(&mut rewritten);
            self.keep_scalar(&mut rewritten);
            self.body(&rewritten, &mut text);
            guards = self.entries(rewritten);
        }
        if !guards.is_empty() || !copies.text.is_empty() {
            let is_called = |name: &str| guards.contains(name) || copies.text.contains(name);
            let is_full =
                self.variant.is_some_and(|variant| variant.is_shifted) || self.is_only_build();
            text.prelude.insert_str(0, &copies.prelude);
            text.appendix = [
                if is_full { FULL_GUARDS } else { "" },
                rounding::PREAMBLE,
                &copies.undefine,
                &rounding::support(&self.variant_macros(), is_called),
                &copies.text,
                &guards,
            ]
            .concat();
        }
        text
    }

    fn is_only_build(&self) -> bool {
        let mut all = self.kernels.iter();
        all.any(|(each, _)| !each.kernel.contract.variants.can_be_rebuilt)
    }

    fn of_kind(&self, is_checked: bool) -> impl Iterator<Item = &Bound<'_>> {
        let all = self.kernels.iter().map(|(each, _)| each);
        all.filter(move |each| each.is_checked == is_checked)
    }

    /// The kernels that need a guard of their own. A variant is always made from one.
    fn guarded(&self, is_checked: bool) -> impl Iterator<Item = &Bound<'_>> {
        self.of_kind(is_checked).filter(|each| {
            let contract = &each.kernel.contract;
            (contract.rounding == Rounding::Guarded || self.variant.is_some())
                && contract.checks.is_none()
        })
    }

    /// What a variant changes in the guards' support.
    fn variant_macros(&self) -> String {
        let (Some(variant), [(kernel, _)]) = (self.variant, self.kernels) else {
            return String::new();
        };
        let mut text = variant.tiling.as_ref().map(id_macro).unwrap_or_default();
        if variant.tiling.is_some() || kernel.kernel.contract.rounding != Rounding::Guarded {
            text += &format!("#undef {0}\n#define {0}(axes) 1\n", rounding::INSIDE);
        }
        text
    }

    /// Gives every draft the constants of the variant.
    fn fold(&self, rewritten: &mut Rewritten<'_>) {
        let (Some(variant), [(kernel, Some(latitude))]) = (self.variant, self.kernels) else {
            return;
        };
        let constants = latitude.constants(&kernel.kernel.contract, variant);
        constants.apply(&mut rewritten.defined);
        for (draft, _) in &mut rewritten.copies {
            constants.apply(draft);
            if variant.tiling.is_some() {
                take_ids_from_state(draft);
            }
        }
    }

    /// Marks the user's own kernels. Their guards and variants get new heads, and are marked where they are made.
    fn keep_scalar(&self, rewritten: &mut Rewritten<'_>) {
        let own = self
            .checked()
            .filter(|own| self.variant.is_none() && rewritten.scalar.contains(&own.0));
        for (item, contract, _) in own {
            Entry::new(&mut rewritten.defined, item, contract)
                .iter_mut()
                .for_each(Entry::keep_scalar);
        }
    }

    fn body(&self, rewritten: &Rewritten<'_>, text: &mut DriverText) {
        let program = self.program;
        let names = |is_checked| self.of_kind(is_checked).map(|each| each.function.name.sym);
        let mut selected = Selected {
            from_nodes: program.typing.reach(names(true), |_| Vec::new()),
            as_written: program.reach_by_tokens(names(false)),
            tokens: &program.tokens,
        };
        if !selected.from_nodes.is_empty() {
            text.options = checked_options(&text.options, rewritten.must_optimise);
        }
        (selected.from_nodes).extend(assertions(program, &selected.from_nodes));
        text.prelude = prelude();
        if text.is_checked {
            let is_far = self.variant.is_some_and(|variant| variant.is_far);
            text.prelude += &rounding::define_ids(is_far || self.is_only_build());
        }
        (text.prelude).extend([&*rewritten.support.text, &shield_names(program, &selected)]);
        for each in self.of_kind(true).filter(|_| self.variant.is_some()) {
            selected.from_nodes.remove(&each.function.item);
        }
        let defined = &rewritten.defined;
        text.body = print(&defined.tree, &defined.symbols, &program.sources, &selected);
    }

    /// The guards, the copies that have tests, and the variants of both.
    fn entries(&self, mut rewritten: Rewritten<'_>) -> String {
        let contracts: HashMap<_, _> = (self.guarded(true))
            .map(|each| (each.function.name.sym, &each.kernel.contract))
            .collect();
        let form = match self.variant {
            None => Form::Brief,
            Some(variant) if variant.tiling.is_none() => Form::Copy,
            Some(_) => Form::CopyWithIds,
        };
        let mut text = String::new();
        let (proved, tested): (Vec<_>, _) = self.checked().partition(|own| own.1.checks.is_none());
        if self.variant.is_none() {
            let draft = &mut rewritten.defined.clone();
            text = self.apart(draft, APART_PREFIX, proved.iter().copied());
        }
        let items = guard(&mut rewritten.defined, self.effects, &contracts, form);
        let scalar = &rewritten.scalar;
        text += &self.with_variants(&mut rewritten.defined, items, &proved, scalar);
        text += reset_packing(self.program);
        text += &rewritten.copies_support.text;
        if let [functions, entries] = &mut rewritten.copies[..] {
            text += &again(self.program, &mut functions.0, functions.1.clone());
            text += &self.with_variants(&mut entries.0, entries.1.clone(), &tested, scalar);
        }
        text
    }

    fn checked(&self) -> impl Iterator<Item = Checked<'_>> {
        self.kernels.iter().filter_map(|(each, latitude)| {
            Some((
                each.function.item,
                &each.kernel.contract,
                latitude.as_ref()?,
            ))
        })
    }

    /// Prints what a draft has for some kernels again, for buffers that lie apart.
    fn apart<'k>(
        &self,
        draft: &mut Draft<'_>,
        prefix: &str,
        kernels: impl Iterator<Item = Checked<'k>>,
    ) -> String {
        let mut items = BTreeSet::new();
        for (item, contract, latitude) in kernels.filter(|own| own.1.variants.has_apart_entry) {
            if let Some(mut entry) = Entry::new(draft, item, contract) {
                entry.rename(prefix);
                entry.restrict(&latitude.restricted);
                if latitude.has_sum(false) && contract.checks.is_none() {
                    entry.reserve(REGISTERS_OF_SUMS);
                }
                items.insert(item);
            }
        }
        again(self.program, draft, items)
    }

    /// Prints some items of a draft, and the variants of the kernels whose general entries are among them.
    fn with_variants(
        &self,
        draft: &mut Draft<'_>,
        items: BTreeSet<ItemId>,
        kernels: &[Checked<'_>],
        scalar: &BTreeSet<ItemId>,
    ) -> String {
        let Some(variant) = self.variant else {
            for &(item, contract, latitude) in kernels.iter().filter(|own| own.1.has_guard()) {
                let Some(mut entry) = Entry::new(draft, item, contract) else {
                    continue;
                };
                if contract.checks.is_some() && latitude.has_sum(true) {
                    entry.reserve(REGISTERS_OF_SUMS);
                }
                if scalar.contains(&item) {
                    entry.keep_scalar();
                }
            }
            let text = again(self.program, draft, items);
            let guards = kernels.iter().copied().filter(|own| own.1.has_guard());
            return text + &self.apart(draft, APART_GUARD_PREFIX, guards);
        };
        let (mut text, mut items) = (String::new(), items);
        for &(item, contract, latitude) in kernels {
            if variant.tiling.is_some() {
                Entry::new(draft, item, contract)
                    .iter_mut()
                    .for_each(Entry::demote);
                text = again(
                    self.program,
                    draft,
                    std::mem::replace(&mut items, [item].into()),
                );
            }
            let Some(mut entry) = Entry::new(draft, item, contract) else {
                continue;
            };
            if let Some(tiling) = &variant.tiling {
                entry.tile(tiling, variant.range);
            }
            entry.rename(VARIANT_PREFIX);
            entry.open(variant.tiling.is_some());
            if scalar.contains(&item) {
                entry.keep_scalar();
            }
            if variant.is_apart {
                entry.restrict(&latitude.restricted);
            }
            if variant.is_shifted {
                entry.shift();
            } else if variant.is_apart && variant.tiling.is_none() {
                // With several items in a thread, NVIDIA's compiler would give up what `restrict` gains.
                entry.align(&latitude.restricted);
            }
            if variant.batches {
                entry.reserve(REGISTERS_OF_BATCHES);
            }
        }
        text + &again(self.program, draft, items)
    }
}

/// Some items of a draft, after the whole program, with its pragmas played again from the start.
fn again(program: &Program, draft: &mut Draft<'_>, from_nodes: BTreeSet<ItemId>) -> String {
    if from_nodes.is_empty() {
        return String::new();
    }
    let text = rounding::reset_floating_point(&program.tree) + reset_packing(program);
    for pragma in &mut draft.tree.pragmas {
        // Whatever a copy could be warned of, the original has been.
        if pragma.text.starts_with("clang diagnostic") {
            pragma.kind = PragmaKind::Unknown;
        }
    }
    let selected = Selected {
        from_nodes,
        ..Selected::default()
    };
    text + &print(&draft.tree, &draft.symbols, &program.sources, &selected)
}

/// What ends a `#pragma pack` that the program leaves in force.
fn reset_packing(program: &Program) -> &'static str {
    let mut pragmas = program.tree.pragmas.iter();
    match pragmas.any(|pragma| matches!(pragma.kind, PragmaKind::Pack(_))) {
        true => "#pragma pack()\n",
        false => "",
    }
}

/// The assertions at file scope that are about printed items alone.
fn assertions(program: &Program, printed: &BTreeSet<ItemId>) -> Vec<ItemId> {
    let is_printed = |&(name, is_tag)| {
        let declaring: &[Vec<ItemId>; 2] = program.typing.declared_by.get(name);
        declaring[usize::from(is_tag)]
            .first()
            .is_none_or(|item| printed.contains(item))
    };
    let items = program
        .tree
        .items
        .iter()
        .zip(&program.typing.items)
        .enumerate();
    let wanted = items.filter(|(_, (item, facts))| {
        let is_whole = facts
            .problems
            .iter()
            .all(|problem| problem.verdict != crate::text::Verdict::Unmodelled);
        matches!(item.kind, ItemKind::Assertion(_)) && is_whole && facts.uses.iter().all(is_printed)
    });
    wanted.map(|(index, _)| ItemId(index)).collect()
}
