//! Choices between addresses in private memory, which drivers miscompile.

use std::collections::BTreeSet;

use super::sharing::bodies;
use super::uses::points_to_private;
use crate::program::Program;
use crate::tree::{
    Code, Constant, DeclaratorId, Declared, ExprKind, ItemId, Space, StatementKind, Ty,
};

/// Whether these items assign or choose a pointer to private memory, or have two private arrays or structs and a
/// choice of which two ways use an address there. Intel's vectoriser overflows its stack on some of those.
pub(crate) fn has_private_choice(program: &Program, items: &BTreeSet<ItemId>) -> bool {
    let declarators = bodies(program, items).flat_map(|(_, body)| body.declarators.clone());
    let declared = declarators.filter_map(|id| program.typing.declared(DeclaratorId(id)));
    let is_aggregate = |own: &&Declared| {
        own.space() == Space::Private && matches!(own.ty.ty, Ty::Array(..) | Ty::Record(_))
    };
    let has_two = declared.filter(is_aggregate).nth(1).is_some();
    nodes(program, items).any(|code| {
        matches!(
            private_pointer(program, code),
            Some(ExprKind::Assign(None, ..) | ExprKind::Select(..))
        ) || (has_two && is_choice(program, code))
    })
}

/// Whether they may choose between two addresses within one variable too. Where a kernel has `restrict`, NVIDIA's
/// compiler may then drop the stores to that variable.
pub(crate) fn may_choose_private_address(program: &Program, items: &BTreeSet<ItemId>) -> bool {
    nodes(program, items).any(|code| {
        matches!(
            private_pointer(program, code),
            Some(ExprKind::Assign(..) | ExprKind::Step { .. } | ExprKind::Select(..))
        ) || is_choice(program, code)
    })
}

fn nodes(program: &Program, items: &BTreeSet<ItemId>) -> impl Iterator<Item = Code> {
    bodies(program, items).flat_map(|(_, body)| program.tree.within(Code::Statement(body.block)))
}

/// The kind of an expression whose value points to private memory.
fn private_pointer(program: &Program, code: Code) -> Option<&ExprKind> {
    match code {
        Code::Expr(id) if points_to_private(program, id) => Some(&program.tree[id].kind),
        _ => None,
    }
}

/// Whether a node has two short ways that use an address in private memory.
fn is_choice(program: &Program, code: Code) -> bool {
    let uses_address = |&way: &Code| is_short(program, way) && uses_private_address(program, way);
    ways(program, code)
        .into_iter()
        .filter(uses_address)
        .nth(1)
        .is_some()
}

/// The most nodes of a way that an optimiser would run ahead of its test.
const SHORT: usize = 40;

fn is_short(program: &Program, way: Code) -> bool {
    program.tree.within(way).nth(SHORT).is_none()
}

/// The arms of a `?:` or an `if`, with those of any that is itself an arm, to a depth of two.
fn ways(program: &Program, choice: Code) -> Vec<Code> {
    let inner = |arm: Code| {
        Some(arms(program, arm))
            .filter(|arms| !arms.is_empty())
            .unwrap_or(vec![arm])
    };
    arms(program, choice).into_iter().flat_map(inner).collect()
}

fn arms(program: &Program, code: Code) -> Vec<Code> {
    let tree = &program.tree;
    match code {
        Code::Expr(id) => match tree[tree.without_parens(id)].kind {
            ExprKind::Select(test, yes, no) => [yes.unwrap_or(test), no].map(Code::Expr).into(),
            _ => Vec::new(),
        },
        Code::Statement(id) => match &tree[id].kind {
            StatementKind::Block(only, _) if only.len() == 1 => {
                arms(program, Code::Statement(only[0]))
            }
            // With no `else`, the last way does nothing.
            StatementKind::If(branches, last) => {
                let bodies = branches.iter().map(|branch| Code::Statement(branch.body));
                bodies
                    .chain([last.map_or(Code::Expr(branches[0].test), Code::Statement)])
                    .collect()
            }
            _ => Vec::new(),
        },
        _ => Vec::new(),
    }
}

/// Whether a way has a pointer to private memory, or an array there that it does not merely index by a constant.
fn uses_private_address(program: &Program, way: Code) -> bool {
    let (tree, typing) = (&program.tree, &program.typing);
    let (mut addresses, mut fixed) = (0, 0);
    for id in tree.exprs_within(way) {
        addresses += usize::from(
            points_to_private(program, id) && !matches!(tree[id].kind, ExprKind::Paren(_)),
        );
        fixed += usize::from(matches!(tree[id].kind, ExprKind::Index(whole, index)
            if typing[whole].ty.is_array() && points_to_private(program, whole) && typing[index].constant != Constant::No));
    }
    addresses > fixed
}
