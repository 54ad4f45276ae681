//! Copies from or to a `volatile` struct with padding. An optimiser splits the private one into its parts,
//! and PoCL 7 then crashes on the part that nothing wrote. It splits none whose address is hidden.

use std::collections::BTreeSet;

use super::choices::private_addresses;
use super::places::root_variable;
use super::sharing::nodes;
use super::uses::Hidden;
use crate::program::Program;
use crate::tree::{Code, ExprId, ItemId, Space, Ty};

/// What to hide in these items, which is nothing unless they name such a struct.
pub(crate) fn volatile_copies(program: &Program, items: &BTreeSet<ItemId>) -> Hidden {
    let (tree, typing) = (&program.tree, &program.typing);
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
    if !nodes(program, items).any(is_volatile) {
        return Hidden::default();
    }
    let is_copied = |&id: &ExprId| is_padded(&typing[id].ty) && !typing[id].ty.is_array();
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
