//! The driver's text: the kernels as written or as printed, and then their guards.

use std::collections::{BTreeSet, HashMap};

use crate::contract::Rounding;
use crate::parse::Function;
use crate::passes::{Draft, guard};
use crate::print::{Selected, prelude, print};
use crate::program::Program;
use crate::text::SymbolMap;
use crate::tree::{Effects, ItemId, ItemKind, PragmaKind};
use crate::{DriverText, Kernel, rounding};

/// A kernel that the driver is to build.
pub(crate) struct Bound<'a> {
    pub(crate) kernel: Kernel,
    pub(crate) function: &'a Function,
    pub(crate) is_checked: bool,
}

/// `effects` are those of each item with all that it reaches, and are given for a checked program.
/// `scanned` are those that the scan of tokens found.
pub(crate) fn assemble(
    program: &Program,
    effects: Option<&Vec<Effects>>,
    scanned: &SymbolMap<Effects>,
    kernels: &[Bound<'_>],
    mut text: DriverText,
) -> DriverText {
    let Program {
        tree,
        symbols,
        sources,
        typing,
        ..
    } = program;
    let of_kind = |is_checked| {
        kernels
            .iter()
            .filter(move |each| each.is_checked == is_checked)
    };
    let guarded = |is_checked| {
        of_kind(is_checked).filter(|each| each.kernel.contract.rounding == Rounding::Guarded)
    };
    let copies: Vec<_> = guarded(false)
        .map(|each| (each.function, &each.kernel.contract))
        .collect();
    let (copies, mut guards) = (rounding::copies(program, scanned, &copies), String::new());
    if let Some(effects) = effects {
        let names = |is_checked| of_kind(is_checked).map(|each| each.function.name.sym);
        let mut selected = Selected {
            from_nodes: typing.reach(names(true), |_| Vec::new()),
            as_written: program.reach_by_tokens(names(false)),
            tokens: &program.tokens,
        };
        selected
            .from_nodes
            .extend(assertions(program, &selected.from_nodes));
        (text.prelude, text.body) = (prelude(), print(tree, symbols, sources, &selected));
        let contracts: HashMap<_, _> = guarded(true)
            .map(|each| (each.function.name.sym, &each.kernel.contract))
            .collect();
        if !contracts.is_empty() {
            let draft = Draft {
                tree: tree.clone(),
                symbols: symbols.clone(),
            };
            let (draft, from_nodes) = guard(draft, typing, effects, &contracts, &copies.functions);
            guards = rounding::reset_floating_point(tree);
            if tree
                .pragmas
                .iter()
                .any(|pragma| matches!(pragma.kind, PragmaKind::Pack(_)))
            {
                guards += "#pragma pack()\n";
            }
            guards += &print(
                &draft.tree,
                &draft.symbols,
                sources,
                &Selected {
                    from_nodes,
                    ..Selected::default()
                },
            );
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
