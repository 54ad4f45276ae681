//! The driver's text: the kernels as written or as printed, and then their guards.

use std::collections::{BTreeSet, HashMap};

use crate::contract::Rounding;
use crate::passes::{Draft, guard, without_finite_math};
use crate::print::{Selected, prelude, print};
use crate::program::Program;
use crate::safety::{Bound, Rewritten};
use crate::text::SymbolMap;
use crate::tree::{Effects, ItemId, ItemKind, PragmaKind};
use crate::{DriverText, rounding};

/// `rewritten` is given for a checked program. `effects` are those of each item with all that it reaches,
/// and `scanned` those that the scan of tokens found.
pub(crate) fn assemble(
    program: &Program,
    rewritten: Option<Rewritten<'_>>,
    (effects, scanned): (&[Effects], &SymbolMap<Effects>),
    kernels: &[Bound<'_>],
    mut text: DriverText,
) -> DriverText {
    let of_kind = |is_checked| {
        kernels
            .iter()
            .filter(move |each| each.is_checked == is_checked)
    };
    let guarded = |is_checked| {
        let contracts = of_kind(is_checked).map(|each| (each.function, &each.kernel.contract));
        contracts.filter(|(_, contract)| {
            contract.rounding == Rounding::Guarded && contract.checks.is_none()
        })
    };
    let (copies, mut guards) = (
        rounding::copies(program, scanned, &guarded(false).collect::<Vec<_>>()),
        String::new(),
    );
    if let Some(mut rewritten) = rewritten {
        let names = |is_checked| of_kind(is_checked).map(|each| each.function.name.sym);
        let mut selected = Selected {
            from_nodes: program.typing.reach(names(true), |_| Vec::new()),
            as_written: program.reach_by_tokens(names(false)),
            tokens: &program.tokens,
        };
        selected
            .from_nodes
            .extend(assertions(program, &selected.from_nodes));
        let defined = &mut rewritten.defined;
        text.prelude = prelude() + &rewritten.support.text;
        text.body = print(&defined.tree, &defined.symbols, &program.sources, &selected);
        if !selected.from_nodes.is_empty() {
            text.options = without_finite_math(&text.options);
        }

        let contracts: HashMap<_, _> = guarded(true)
            .map(|(function, contract)| (function.name.sym, contract))
            .collect();
        let items = guard(defined, effects, &contracts);
        guards = again(program, defined, items) + &rewritten.copies_support.text;
        for (mut draft, items) in rewritten.copies {
            guards += &again(program, &mut draft, items);
        }
    }
    if !guards.is_empty() || !copies.text.is_empty() {
        let support = rounding::support(|name| guards.contains(name) || copies.text.contains(name));
        text.prelude.insert_str(0, &copies.prelude);
        text.appendix = [
            rounding::PREAMBLE,
            &copies.undefine,
            &support,
            &copies.text,
            &guards,
        ]
        .concat();
    }
    text
}

/// Some items of a draft, after the whole program, with its pragmas played again from the start.
fn again(program: &Program, draft: &mut Draft<'_>, from_nodes: BTreeSet<ItemId>) -> String {
    if from_nodes.is_empty() {
        return String::new();
    }
    let mut text = rounding::reset_floating_point(&program.tree);
    for pragma in &mut draft.tree.pragmas {
        match pragma.kind {
            PragmaKind::Pack(_) if !text.ends_with("pack()\n") => text += "#pragma pack()\n",
            // Whatever a copy could be warned of, the original has been.
            _ if pragma.text.starts_with("clang diagnostic") => pragma.kind = PragmaKind::Unknown,
            _ => {}
        }
    }
    let selected = Selected {
        from_nodes,
        ..Selected::default()
    };
    text + &print(&draft.tree, &draft.symbols, &program.sources, &selected)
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
