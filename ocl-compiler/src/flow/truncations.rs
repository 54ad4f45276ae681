//! Conversions from floats to integers within a constant. No function can stand there, and the macro for each repeats its operand.

use std::collections::BTreeSet;

use crate::program::Program;
use crate::text::Problem;
use crate::tree::{Code, Constant, DeclaratorId, ItemId, ItemKind, Space};

const MAX_DEPTH: usize = 6;

/// Names the first in these items that lies within too many others.
pub(crate) fn nested_truncation(program: &Program, items: &BTreeSet<ItemId>) -> Option<Problem> {
    let (tree, typing) = (&program.tree, &program.typing);
    let variables = items.iter().flat_map(|&item| match &tree[item].kind {
        ItemKind::Declaration(all) => tree[*all].declarators.clone(),
        ItemKind::Function(_, Some(body)) => body.declarators.clone().map(DeclaratorId).collect(),
        _ => Vec::new(),
    });
    let may_be_constant = |&id: &DeclaratorId| {
        (typing.declared(id))
            .is_some_and(|own| own.space() != Space::Private || own.ty.qualifiers.is_const)
    };
    let mut pending = Vec::from_iter(
        variables
            .filter(may_be_constant)
            .map(|id| (Code::Variable(id), 0)),
    );
    while let Some((code, mut depth)) = pending.pop() {
        match code {
            Code::Statement(_) => continue,
            Code::Expr(id) if typing[id].constant != Constant::No => {
                let to = typing.conversions.get(&id);
                depth += usize::from(to.is_some_and(|to| to.as_number().is_some()));
                if depth > MAX_DEPTH {
                    let message = format!(
                        "this constant has more than {MAX_DEPTH} conversions from floats within each other"
                    );
                    let problem = Problem::at(&tree[id].at, message);
                    return Some(problem.note("give a part of it a `const` variable"));
                }
            }
            _ => {}
        }
        pending.extend(tree.children(code).into_iter().map(|child| (child, depth)));
    }
    None
}
