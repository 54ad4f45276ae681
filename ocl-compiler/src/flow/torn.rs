//! Small structs that PoCL 3 tears in a call.

use std::collections::BTreeSet;

use super::sharing::bodies;
use crate::program::Program;
use crate::text::Problem;
use crate::tree::{ExprId, ExprKind, ItemId, Ty};

/// A call of these items with a small struct whose member a typedef leaves unaligned. In PoCL 3, the
/// calling convention of x86-64 drops what such a member has past eight bytes.
pub(crate) fn torn_by_a_call(program: &Program, items: &BTreeSet<ItemId>) -> Option<Problem> {
    let (tree, typing) = (&program.tree, &program.typing);
    let is_torn = |id: &ExprId| {
        let ty = &typing[*id].ty;
        matches!(ty, Ty::Record(_))
            && ty.contents().has_loose_member
            && (9..=16).contains(&ty.size())
    };
    let mut all = bodies(program, items).flat_map(|(_, body)| body.exprs.clone().map(ExprId));
    let call = all.find(|&id| {
        matches!(&tree[id].kind, ExprKind::Call(_, arguments) if arguments.iter().chain([&id]).any(is_torn))
    })?;
    let message = "this version of PoCL loses part of a small struct in a call if a typedef leaves a member of it unaligned";
    Some(
        Problem::at(&tree.token_of(call), message)
            .note("pass a pointer, or mark the struct `packed` and give the member its plain type"),
    )
}
