//! Loads of memory that may change afterwards. PoCL 7 repeats a load after a barrier instead of keeping its value.

use std::collections::{BTreeSet, HashSet};

use super::places::{root_variable, whole_of};
use super::sharing::{bodies, parameters};
use super::uses::Uses;
use crate::contract::Binary;
use crate::program::Program;
use crate::tree::{
    Builtin, Code, Constant, DeclaratorId, ExprId, ExprKind, ItemId, Meaning, Space, Ty,
};

/// The expressions of these items that make such a load. The `entries` are kernels that only a launch calls.
pub(crate) fn changing_loads(
    program: &Program,
    uses: &Uses,
    (entries, items): (&BTreeSet<ItemId>, &BTreeSet<ItemId>),
) -> HashSet<ExprId> {
    let (tree, typing, mut found) = (&program.tree, &program.typing, HashSet::new());
    for (item, body) in bodies(program, items) {
        let all = || tree.exprs_within(Code::Statement(body.block));
        let inputs = match entries.contains(&item) {
            true => inputs(program, uses, item),
            false => HashSet::new(),
        };
        let is_input = |pointer| based_on(program, pointer).is_some_and(|id| inputs.contains(&id));
        let is_in_memory = |variable: DeclaratorId| {
            let ty = typing.declared(variable).map(|own| &own.ty.ty);
            matches!(ty, Some(Ty::Array(..) | Ty::Record(_))) || uses.addressed.contains(&variable)
        };
        let may_change = |id: ExprId| {
            let Some(place) = typing[id].place.filter(|place| !place.is_volatile) else {
                return false;
            };
            match (place.space, root_variable(tree, typing, id)) {
                (None | Some(Space::Constant), _) => false,
                (Some(Space::Private), Some(variable)) => is_in_memory(variable),
                (_, Some(_)) => true,
                (_, None) => !is_input(id),
            }
        };
        let is_load = |&id: &ExprId| match (&tree[id].kind, &typing[id].meaning) {
            _ if !matches!(
                typing[id].ty,
                Ty::Number(..) | Ty::Bool | Ty::Pointer(_) | Ty::Record(_)
            ) =>
            {
                false
            }
            (ExprKind::Call(_, arguments), Meaning::Builtin(Builtin::Load(_), _)) => {
                arguments.last().is_some_and(|&pointer| !is_input(pointer))
            }
            (&ExprKind::Assign(Some(_), target, _) | &ExprKind::Step { target, .. }, _) => {
                may_change(tree.without_parens(target))
            }
            (ExprKind::Paren(_), _) => false,
            _ => typing[id].constant == Constant::No && may_change(id),
        };
        let unread: HashSet<ExprId> = all()
            .filter_map(|id| match tree[id].kind {
                ExprKind::Assign(None, target, _) => Some(target),
                ExprKind::Paren(_) => None,
                _ => whole_of(tree, typing, id).filter(|&whole| typing[whole].place.is_some()),
            })
            .collect();
        found.extend(all().filter(|id| !unread.contains(id)).filter(is_load));
    }
    found
}

/// The parameters of a kernel that lead to memory which it cannot write, and that it leaves as they are.
fn inputs(program: &Program, uses: &Uses, function: ItemId) -> HashSet<DeclaratorId> {
    let is_input = |id: &DeclaratorId| {
        let pointee = (program.typing.declared(*id)).and_then(|own| own.ty.ty.pointee());
        pointee.is_some_and(|to| to.qualifiers.is_const)
            && !uses.assigned.contains(id)
            && !uses.addressed.contains(id)
    };
    parameters(program, function)
        .into_iter()
        .filter(is_input)
        .collect()
}

/// The variable whose value a pointer or a place is an offset from.
fn based_on(program: &Program, mut id: ExprId) -> Option<DeclaratorId> {
    let (tree, typing) = (&program.tree, &program.typing);
    loop {
        id = match (&tree[id].kind, &typing[id].meaning) {
            (ExprKind::Name, &Meaning::Variable(variable)) => return Some(variable),
            (
                &(ExprKind::Paren(inner)
                | ExprKind::Deref(inner)
                | ExprKind::Member { whole: inner, .. }
                | ExprKind::Index(inner, _)
                | ExprKind::Binary(Binary::Add | Binary::Sub, inner, _)),
                _,
            ) if !matches!(typing[inner].ty, Ty::Number(_, 1)) => inner,
            _ => return None,
        };
    }
}
