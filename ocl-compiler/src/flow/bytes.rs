//! Wider integers that are read from a vector of bytes. With AVX-512, LLVM may store 16 such bits as an `int`
//! together with the next 16, which then lies outside the range of its type.

use std::collections::BTreeSet;

use super::sharing::nodes;
use super::uses::{points_to_private, records_around};
use crate::program::Program;
use crate::tree::{Builtin, Code, ExprId, ExprKind, ItemId, Meaning, Ty};

/// Those of these items, and the pointers that are cast to read one.
pub(crate) fn joined_bytes(program: &Program, items: &BTreeSet<ItemId>) -> Vec<ExprId> {
    let (tree, typing) = (&program.tree, &program.typing);
    let has_bytes = |ty: &Ty| ty.contents().has_byte_vector;
    let is_joined = |&id: &ExprId| {
        let typed = &typing[id];
        if let (Some(Ty::Pointer(to)), Some(from)) =
            (typing.conversions.get(&id), typed.ty.pointee())
        {
            return has_bytes(&from.ty) && to.ty != from.ty && points_to_private(program, id);
        }
        let is_wide = (typed.ty.as_number()).is_some_and(|(lane, _)| lane.size() > 1);
        is_wide
            && match (&tree[id].kind, &typed.meaning) {
                (ExprKind::Call(_, arguments), Meaning::Builtin(Builtin::Reinterpret, _)) => {
                    arguments.iter().any(|&own| has_bytes(&typing[own].ty))
                }
                _ => records_around(program, id).any(|ty| ty.is_union() && has_bytes(ty)),
            }
    };
    let all = nodes(program, items).filter_map(Code::expr);
    all.filter(is_joined).collect()
}
