//! The loops that a bad index may go along with for ever, such as `for (uint i = n; i >= 0; i--) a[i] = 0;`.

use super::places::root_variable;
use super::uses::Uses;
use crate::contract::Binary;
use crate::program::Program;
use crate::tree::{Code, ExprId, ExprKind, Loop, Meaning};

/// Whether a loop that has no barrier may fail a test, and may not end by itself.
pub(super) fn may_overrun_for_ever(
    program: &Program,
    uses: &Uses,
    looped: &Loop,
    is_tested: &dyn Fn(ExprId) -> bool,
) -> bool {
    let (tree, typing) = (&program.tree, &program.typing);
    let parts = [looped.test, looped.step]
        .into_iter()
        .flatten()
        .map(Code::Expr)
        .chain([Code::Statement(looped.body)]);
    let all = || parts.clone().flat_map(|part| tree.exprs_within(part));
    !is_counted(program, uses, looped)
        && all().any(|id| is_tested(id) || matches!(typing[id].meaning, Meaning::Function(_)))
        && !all().any(|id| uses.is_collective(&typing[id].meaning))
}

/// Whether a counter of 32 bits goes by ones towards a limit that it must reach.
pub(super) fn is_counted(program: &Program, uses: &Uses, looped: &Loop) -> bool {
    let (tree, typing) = (&program.tree, &program.typing);
    let kind = |id: Option<ExprId>| id.map(|id| &tree[tree.without_parens(id)].kind);
    let (Some(&ExprKind::Binary(test, counter, limit)), Some(&ExprKind::Step { op, target, .. })) =
        (kind(looped.test), kind(looped.step))
    else {
        return false;
    };
    let (&Meaning::Variable(variable), Some((own, 1)), Some((other, 1))) = (
        &typing[counter].meaning,
        typing[counter].ty.as_number(),
        typing[limit].ty.as_number(),
    ) else {
        return false;
    };
    let is_modest = own.is_signed()
        && other.is_signed()
        && typing[limit]
            .as_integer()
            .is_some_and(|(limit, _)| limit.value.abs() < i32::MAX.into());
    let approaches = match (op, test) {
        (Binary::Add, Binary::Lt) | (Binary::Sub, Binary::Gt) => true,
        (Binary::Add, Binary::Le) | (Binary::Sub, Binary::Ge) => is_modest,
        _ => false,
    };
    let is_counter = |place| root_variable(tree, typing, place) == Some(variable);
    let changes = |id: ExprId| matches!(tree[id].kind, ExprKind::Assign(_, target, _) | ExprKind::Step { target, .. } if is_counter(target));
    approaches
        && (own.size(), own.is_float(), other.is_float()) == (4, false, false)
        && other.size() <= 4
        && is_counter(target)
        && !uses.addressed.contains(&variable)
        && ![Code::Expr(limit), Code::Statement(looped.body)]
            .into_iter()
            .flat_map(|part| tree.exprs_within(part))
            .any(changes)
}
