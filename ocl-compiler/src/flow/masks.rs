//! Whether all loops of a kernel run under one mask: in the same arm of each branch, and after the same jumps.

use std::collections::{HashMap, HashSet};

use super::choices::is_branch;
use crate::program::Program;
use crate::text::Symbol;
use crate::tree::{Code, ExprKind, ItemKind, Meaning, Prefix, StatementKind};

/// The innermost arm around some code, and how many jumps and labels come before it.
type Mask = (Option<Code>, usize);

/// That with which a function starts.
const ENTRY: Mask = (None, 0);

/// Whether a kernel has loops under several masks, once its calls are inlined.
pub(crate) fn has_loops_apart(program: &Program, kernel: Symbol) -> bool {
    masks(program, kernel, &mut HashMap::new()).len() > 1
}

/// The masks of a function's loops, or two of them. A checked kernel has no recursion, and few levels of calls.
fn masks(
    program: &Program,
    function: Symbol,
    known: &mut HashMap<Symbol, HashSet<Mask>>,
) -> HashSet<Mask> {
    if let Some(found) = known.get(&function) {
        return found.clone();
    }
    known.insert(function, HashSet::new());
    let (tree, mut found, mut jumps) = (&program.tree, HashSet::new(), 0);
    let blocks =
        program
            .outline
            .definitions(function)
            .filter_map(|own| match &tree[own.item].kind {
                ItemKind::Function(_, body) => body.as_ref(),
                _ => None,
            });
    let mut pending: Vec<_> = blocks
        .map(|body| (Code::Statement(body.block), None))
        .collect();
    while let Some((code, arm)) = pending.pop().filter(|_| found.len() < 2) {
        match code {
            Code::Statement(id) => match tree[id].kind {
                StatementKind::Loop(_) => _ = found.insert((arm, jumps)),
                StatementKind::If(..) | StatementKind::Switch(..) => {}
                StatementKind::Prefixed(ref all, _) => {
                    let is_label = |own: &Prefix| {
                        matches!(
                            own,
                            Prefix::Label(_) | Prefix::Case(..) | Prefix::Default(_)
                        )
                    };
                    jumps += usize::from(all.iter().any(is_label));
                }
                _ => jumps += usize::from(is_branch(program, code)),
            },
            Code::Expr(id) => {
                if let (ExprKind::Call(..), &Meaning::Function(callee)) =
                    (&tree[id].kind, &program.typing[id].meaning)
                {
                    let inner = masks(program, callee, known).into_iter().enumerate();
                    found.extend(inner.map(|(index, mask)| match mask {
                        ENTRY => (arm, jumps),
                        _ => (Some(code), usize::MAX - index),
                    }));
                }
            }
            Code::Variable(_) => {}
        }
        let (parts, children) = (
            is_branch(program, code),
            tree.children(code).into_iter().rev(),
        );
        pending.extend(children.map(|child| (child, if parts { Some(child) } else { arm })));
    }
    known.insert(function, found.clone());
    found
}
