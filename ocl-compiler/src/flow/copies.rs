//! Copies of whole structs that drivers cannot build once their optimiser has split the private one into its parts.
//! It splits none whose address is hidden.

use std::collections::BTreeSet;

use super::choices::private_addresses;
use super::places::{root_variable, whole_of};
use super::sharing::nodes;
use super::uses::{Hidden, points_to_private};
use crate::program::Program;
use crate::tree::{Code, ExprId, ExprKind, ItemId, Space, Ty};

/// What to hide in these items, which is nothing unless they name a `volatile` struct with padding.
/// PoCL 7 crashes on the part that nothing wrote.
pub(crate) fn volatile_copies(program: &Program, items: &BTreeSet<ItemId>) -> Hidden {
    let typing = &program.typing;
    let is_padded = |ty: &Ty| matches!(ty.element(), Ty::Record(_)) && ty.is_padded();
    let is_volatile = |code| match code {
        Code::Expr(id) if is_padded(&typing[id].ty) => {
            typing[id].place.is_some_and(|place| place.is_volatile)
                || typing[id].ty.contents().has_volatile
        }
        Code::Variable(id) => (typing.declared(id))
            .is_some_and(|own| is_padded(&own.ty.ty) && own.ty.contents().has_volatile),
        _ => false,
    };
    match nodes(program, items).any(is_volatile) {
        true => hidden_structs(program, items, Ty::is_padded),
        false => Hidden::default(),
    }
}

/// What to hide in these items, which is nothing unless they copy a struct, and make a pointer to shared memory generic.
/// NVIDIA's compiler may then never end, if it has loaded that pointer and cannot keep a part of the struct in a register.
pub(crate) fn copies_beside_generic_pointers(
    program: &Program,
    items: &BTreeSet<ItemId>,
) -> Hidden {
    let (tree, typing) = (&program.tree, &program.typing);
    let exprs = || nodes(program, items).filter_map(Code::expr);
    let is_generic =
        |ty: &Ty| (ty.pointee()).is_some_and(|to| to.qualifiers.space == Some(Space::Generic));
    let is_shared =
        |id: ExprId| typing[id].ty.pointee().is_some() && !points_to_private(program, id);
    let becomes_generic = |id: ExprId| match tree[id].kind {
        ExprKind::Binary(_, a, b)
        | ExprKind::Select(_, Some(a), b)
        | ExprKind::Select(a, None, b)
            if [(a, b), (b, a)]
                .iter()
                .any(|&(own, other)| is_shared(own) && points_to_private(program, other)) =>
        {
            true
        }
        _ => is_shared(id) && typing.conversions.get(&id).is_some_and(is_generic),
    };
    let unread = || {
        exprs().filter_map(|id| match tree[id].kind {
            ExprKind::AddressOf(place) => Some(place),
            _ => whole_of(tree, typing, id),
        })
    };
    let is_struct = |id: &ExprId| matches!(typing[*id].ty, Ty::Record(_));
    match exprs().any(becomes_generic)
        && exprs().filter(is_struct).count() > unread().filter(is_struct).count()
    {
        true => hidden_structs(program, items, |_| true),
        false => Hidden::default(),
    }
}

/// The values of some structs, the private variables that hold them, and all private addresses.
fn hidden_structs(
    program: &Program,
    items: &BTreeSet<ItemId>,
    is_wanted: fn(&Ty) -> bool,
) -> Hidden {
    let (tree, typing) = (&program.tree, &program.typing);
    let is_copied =
        |&id: &ExprId| matches!(typing[id].ty, Ty::Record(_)) && is_wanted(&typing[id].ty);
    let copied = || {
        nodes(program, items)
            .filter_map(Code::expr)
            .filter(is_copied)
    };
    let private = copied()
        .filter(|&id| (typing[id].place).is_some_and(|own| own.space == Some(Space::Private)));
    Hidden {
        values: copied().chain(private_addresses(program, items)).collect(),
        variables: private
            .filter_map(|id| root_variable(tree, typing, id))
            .collect(),
    }
}
