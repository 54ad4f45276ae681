//! A look at a whole program, whatever its kernels reach and whether or not they can be proved.

use std::collections::BTreeSet;

use crate::front::{Front, front};
use crate::kernel::Binder;
use crate::parse::Bodies;
use crate::preprocess::Preprocessor;
use crate::print::{Selected, prelude, print};
use crate::program::Program;
use crate::text::Verdict;
use crate::tree::{Effects, ExprKind, ItemId, ItemKind, StatementKind};
use crate::{Diagnostic, Files, Input, rounding};

/// What typing and the printer make of a program.
#[derive(Clone, Debug, Default)]
pub struct Survey {
    /// All that is not OpenCL C, with what only some devices would accept.
    pub mistakes: Vec<Diagnostic>,
    /// The whole program as the printer writes it, with no pass applied.
    pub printed: String,
    /// How many declarations at file scope are missing from the tree, and so were printed as written.
    pub unparsed: usize,
    /// The kernels of which the scan of tokens that rounds `unsafe` bindings says other things than the tree.
    pub disagreements: Vec<String>,
}

/// Types and prints every function of a program.
pub fn survey(input: &Input, files: &dyn Files) -> Survey {
    let read = front(
        Preprocessor::run(input, files),
        &input.settings,
        Bodies::All,
    );
    let Front {
        program,
        selection,
        mut inquiry,
        mut problems,
        is_incomplete,
        ..
    } = match read {
        Ok(front) => front,
        Err(mistakes) => {
            return Survey {
                mistakes,
                ..Survey::default()
            };
        }
    };
    let (tree, typing) = (&program.tree, &program.typing);
    let mut binder = Binder::new(&program, &mut inquiry, &mut problems);
    selection
        .wanted
        .iter()
        .for_each(|wanted| drop(binder.kernel(wanted, Effects::default())));
    let is_mistake = |verdict| verdict != Verdict::Unmodelled;
    problems.revise(|problem| is_mistake(problem.verdict).then_some(problem));
    for problem in typing.items.iter().flat_map(|facts| &facts.problems) {
        if is_mistake(problem.verdict) && !is_incomplete {
            problems.push(problem.clone());
        }
    }

    let kernels = selection
        .wanted
        .iter()
        .map(|wanted| &program.outline.functions[wanted.function]);
    let effects = typing.gather(
        |item| typing.items[item.0].effects,
        |all, more| all.absorb(*more),
    );
    let scanned = rounding::scan(&program, kernels.clone().map(|kernel| kernel.name.sym));
    let disagreeing = kernels.filter(|kernel| {
        let [ours, theirs] = [&effects[kernel.item.0], scanned.get(kernel.name.sym)];
        // The scan also sees the branches that another device would take.
        let group = theirs.group.is_some() && (ours.group.is_some() || !program.varies);
        (
            ours.group.is_some(),
            ours.global_size,
            ours.double,
            ours.half,
        ) != (group, theirs.global_size, theirs.double, theirs.half)
    });
    let disagreements = disagreeing
        .map(|kernel| program.text(&kernel.name).into())
        .collect();

    let as_written = unparsed(&program);
    let selected = Selected {
        from_nodes: (0..tree.items.len())
            .map(ItemId)
            .filter(|item| !as_written.contains(item))
            .collect(),
        as_written,
        tokens: &program.tokens,
    };
    Survey {
        printed: prelude() + &print(tree, &program.symbols, &program.sources, &selected),
        unparsed: selected.as_written.len(),
        disagreements,
        mistakes: program.render(problems, is_incomplete),
    }
}

fn unparsed(program: &Program) -> BTreeSet<ItemId> {
    let tree = &program.tree;
    let has_gap = |kind: &ItemKind| match kind {
        ItemKind::Unparsed { .. } => true,
        ItemKind::Function(_, Some(body)) => {
            tree.statements[body.statements.clone()]
                .iter()
                .any(|each| matches!(each.kind, StatementKind::Unparsed(..)))
                || tree.exprs[body.exprs.clone()]
                    .iter()
                    .any(|each| matches!(each.kind, ExprKind::Unparsed(_)))
        }
        _ => false,
    };
    (0..tree.items.len())
        .map(ItemId)
        .filter(|&item| has_gap(&tree[item].kind))
        .collect()
}
