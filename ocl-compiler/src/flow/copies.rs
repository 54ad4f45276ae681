//! Copies of whole structs that PoCL 7 cannot build once its optimiser has split the private one into its parts.
//! It splits none whose address is hidden.

use std::collections::BTreeSet;

use super::choices::private_addresses;
use super::places::root_variable;
use super::sharing::nodes;
use super::uses::Hidden;
use crate::program::Program;
use crate::tree::{Code, ExprId, ItemId, Space, Ty};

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
        true => padded_structs(program, items),
        false => Hidden::default(),
    }
}

/// The values of the structs with padding, the private variables that hold them, and all private addresses.
fn padded_structs(program: &Program, items: &BTreeSet<ItemId>) -> Hidden {
    let (tree, typing) = (&program.tree, &program.typing);
    let is_copied =
        |&id: &ExprId| matches!(typing[id].ty, Ty::Record(_)) && typing[id].ty.is_padded();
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
