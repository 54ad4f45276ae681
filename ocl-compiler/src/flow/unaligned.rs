//! Members that lie where their type alone would not, and what drivers get wrong about them.

use std::collections::{BTreeSet, HashSet};

use super::places::whole_of;
use super::sharing::{bodies, nodes};
use crate::program::Program;
use crate::text::Problem;
use crate::tree::{Code, ExprId, ExprKind, ItemId, Meaning, Ty, Type};

/// Whether a compiler may take the address of a place to lack the alignment of its type.
fn is_reached_loosely(program: &Program, place: ExprId) -> bool {
    let (tree, typing) = (&program.tree, &program.typing);
    let is_loose =
        |ty: &Type| ty.align.is_some_and(|own| own < ty.ty.align()) || ty.contents().has_unaligned;
    let holder = |&id: &ExprId| match tree[id].kind {
        ExprKind::Member { whole: inner, .. }
        | ExprKind::Deref(inner)
        | ExprKind::AddressOf(inner)
        | ExprKind::Paren(inner) => Some(inner),
        ExprKind::Index(a, b) | ExprKind::Binary(_, a, b) => {
            Some(if typing[a].ty.is_integer() { b } else { a })
        }
        _ => None,
    };
    std::iter::successors(holder(&place), holder).any(|id| {
        let ty = &typing[id].ty;
        ty.contents().has_unaligned || ty.pointee().is_some_and(is_loose)
    })
}

/// The numbers and structs that these items read or write, and that may be unaligned or hold what is.
pub(crate) fn unaligned_accesses(program: &Program, items: &BTreeSet<ItemId>) -> HashSet<ExprId> {
    let (tree, typing) = (&program.tree, &program.typing);
    let exprs = || nodes(program, items).filter_map(Code::expr);
    let unread: HashSet<_> = exprs()
        .filter_map(|id| match tree[id].kind {
            ExprKind::AddressOf(place) => Some(place),
            ExprKind::Paren(_) => None,
            _ => whole_of(tree, typing, id).filter(|&whole| !typing[whole].ty.is_vector()),
        })
        .map(|id| tree.without_parens(id))
        .collect();
    let is_part = |id: ExprId| {
        matches!(
            tree[id].kind,
            ExprKind::Member { .. } | ExprKind::Index(..) | ExprKind::Deref(_)
        )
    };
    let is_unaligned = |&id: &ExprId| {
        let typed = &typing[id];
        let is_lane = matches!(typed.meaning, Meaning::Lanes(_))
            || whole_of(tree, typing, id).is_some_and(|whole| typing[whole].ty.is_vector());
        // What a call returns has no address.
        let root = std::iter::successors(Some(id), |&id| whole_of(tree, typing, id)).last();
        let has_address =
            root.is_some_and(|root| is_part(root) || matches!(tree[root].kind, ExprKind::Name));
        let counts = match &typed.ty {
            Ty::Record(_) => !typed.ty.contents().has_pointer,
            ty => matches!(ty, Ty::Number(..)) && ty.size() > 1 && !is_lane,
        };
        is_part(id)
            && has_address
            && counts
            && typed.place.is_some()
            && !unread.contains(&id)
            && (typed.ty.contents().has_unaligned || is_reached_loosely(program, id))
    };
    exprs().filter(is_unaligned).collect()
}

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
