//! Choices of private memory. Intel's vectoriser overflows its stack on some.

use std::collections::BTreeSet;

use super::sharing::bodies;
use super::uses::points_to_private;
use crate::program::Program;
use crate::tree::{Code, Constant, DeclaratorId, ExprKind, ItemId, Space, StatementKind, Ty};

/// Whether these items assign or choose a pointer to private memory, or have two private arrays or structs and a
/// choice of which two ways use an address there.
pub(crate) fn has_private_choice(program: &Program, items: &BTreeSet<ItemId>) -> bool {
    let (tree, typing) = (&program.tree, &program.typing);
    let declarators = bodies(program, items).flat_map(|(_, body)| body.declarators.clone());
    let mut aggregates =
        (declarators.filter_map(|id| typing.declared(DeclaratorId(id)))).filter(|own| {
            own.space() == Space::Private && matches!(own.ty.ty, Ty::Array(..) | Ty::Record(_))
        });
    let is_choice = |code: Code| {
        let ways = ways(program, code);
        let uses_address =
            |&&way: &&Code| is_short(program, way) && uses_private_address(program, way);
        ways.iter().filter(uses_address).count() > 1
    };
    let redirects = |code: Code| matches!(code, Code::Expr(id) if matches!(tree[id].kind, ExprKind::Assign(None, ..) | ExprKind::Select(..)) && points_to_private(program, id));
    let has_two = aggregates.nth(1).is_some();
    let mut all =
        bodies(program, items).flat_map(|(_, body)| tree.within(Code::Statement(body.block)));
    all.any(|code| redirects(code) || (has_two && is_choice(code)))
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
