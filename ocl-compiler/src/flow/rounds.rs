//! The loops that a bad index may go along with for ever, such as `for (uint i = n; i >= 0; i--) a[i] = 0;`.

use super::heads::Head;
use super::uses::Uses;
use crate::program::Program;
use crate::tree::{Code, ExprId, Loop, Meaning};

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
    Head::sure_to_end(program, uses, looped).is_none()
        && all().any(|id| is_tested(id) || matches!(typing[id].meaning, Meaning::Function(_)))
        && !all().any(|id| uses.is_collective(&typing[id].meaning))
}
