//! Loads of memory that may change afterwards. PoCL 7 repeats a load instead of keeping its value across a
//! barrier, or in a `volatile` variable.
//!
//! What a `const` parameter points to may change as well, since a launch may give a kernel one buffer twice.

use std::collections::{BTreeSet, HashSet};

use super::places::{root_variable, whole_of};
use super::sharing::{bodies, nodes};
use super::uses::{Uses, may_be_private, points_to_private};
use crate::program::Program;
use crate::tree::{
    Builtin, Code, Constant, ExprId, ExprKind, ItemId, Meaning, Space, StatementId, StatementKind,
    Ty,
};

/// Whether these items may keep a value in private memory that is `volatile`.
pub(crate) fn has_volatile_cells(program: &Program, items: &BTreeSet<ItemId>) -> bool {
    let typing = &program.typing;
    nodes(program, items).any(|code| match code {
        Code::Expr(id) => {
            let (place, ty) = (typing[id].place, &typing[id].ty);
            place.is_some_and(|own| own.is_volatile && may_be_private(own.space))
                || matches!(ty, Ty::Record(_))
                    && (ty.contents().has_volatile || place.is_some_and(|own| own.is_volatile))
        }
        _ => false,
    })
}

/// The expressions of these items that make such a load, and whose value may outlast their statement.
pub(crate) fn lasting_loads(
    program: &Program,
    uses: &Uses,
    items: &BTreeSet<ItemId>,
) -> HashSet<ExprId> {
    let (tree, mut found) = (&program.tree, HashSet::new());
    for (_, body) in bodies(program, items) {
        let mut own: HashSet<ExprId> = loads(program, uses, body.block).collect();
        let statements = tree.within(Code::Statement(body.block));
        // That of a block within an expression may be the block's value.
        let has_block = (tree.exprs_within(Code::Statement(body.block)))
            .any(|id| matches!(tree[id].kind, ExprKind::Block(_)));
        for store in
            statements.filter_map(|code| plain_store(program, uses, code).filter(|_| !has_block))
        {
            for id in tree
                .exprs_within(Code::Expr(store))
                .filter(|&id| !is_private(program, id))
            {
                own.remove(&id);
            }
        }
        found.extend(own);
    }
    found
}

/// The blocks of the functions among these items that may change memory between a load of it and a use of the value, if
/// they call no function. One that stores only once, outside any loop, has used all its values by then.
pub(crate) fn changing_what_they_load(
    program: &Program,
    uses: &Uses,
    items: &BTreeSet<ItemId>,
) -> HashSet<StatementId> {
    let (tree, typing) = (&program.tree, &program.typing);
    let writes = |&id: &ExprId| match (&tree[id].kind, &typing[id].meaning) {
        (&(ExprKind::Assign(_, target, _) | ExprKind::Step { target, .. }), _) => {
            may_change(program, uses, target)
        }
        (ExprKind::Call(..), Meaning::Builtin(builtin, _)) => matches!(builtin, Builtin::Store(_)),
        _ => false,
    };
    let is_steady = |block: StatementId| {
        let mut loads = loads(program, uses, block).peekable();
        let mut stores = tree.exprs_within(Code::Statement(block)).filter(writes);
        let is_lone = match (stores.next(), stores.next()) {
            (Some(store), None) => {
                is_outside_loops(program, block, store)
                    && matches!(typing[store].ty, Ty::Number(..))
            }
            (first, _) => first.is_none(),
        };
        loads.peek().is_none() || (is_lone && !loads.any(|id| is_private(program, id)))
    };
    let blocks = bodies(program, items).map(|(_, body)| body.block);
    blocks.filter(|&block| !is_steady(block)).collect()
}

fn is_outside_loops(program: &Program, block: StatementId, id: ExprId) -> bool {
    let (tree, mut pending) = (&program.tree, vec![Code::Statement(block)]);
    while let Some(code) = pending.pop() {
        match code {
            Code::Expr(own) if own == id => return true,
            Code::Statement(own) if matches!(tree[own].kind, StatementKind::Loop(_)) => {}
            _ => pending.extend(tree.children(code)),
        }
    }
    false
}

/// The assignment of a statement that stores a number in shared memory, and does nothing else.
fn plain_store(program: &Program, uses: &Uses, code: Code) -> Option<ExprId> {
    let (tree, typing) = (&program.tree, &program.typing);
    let Code::Statement(id) = code else {
        return None;
    };
    let StatementKind::Evaluate(store) = tree[id].kind else {
        return None;
    };
    let ExprKind::Assign(_, target, _) = tree[store].kind else {
        return None;
    };
    let has_effect = |id: ExprId| match (&tree[id].kind, &typing[id].meaning) {
        (ExprKind::Assign(..) | ExprKind::Step { .. }, _) => true,
        (ExprKind::Call(..), Meaning::Builtin(Builtin::Id(_) | Builtin::Size(_), _)) => false,
        (kind, _) => matches!(kind, ExprKind::Call(..)),
    };
    let is_plain = matches!(typing[store].ty, Ty::Number(..))
        && may_change(program, uses, target)
        && !is_private(program, target)
        && !tree.exprs_within(Code::Expr(store)).skip(1).any(has_effect);
    is_plain.then_some(store)
}

/// Whether a place may lie in private memory, or a load or an assignment may reach that.
fn is_private(program: &Program, id: ExprId) -> bool {
    match &program.tree[id].kind {
        &(ExprKind::Assign(_, target, _) | ExprKind::Step { target, .. }) => {
            is_private(program, target)
        }
        ExprKind::Call(_, arguments) => arguments
            .iter()
            .any(|&each| points_to_private(program, each)),
        _ => (program.typing[id].place).is_some_and(|place| may_be_private(place.space)),
    }
}

/// Whether an expression is a place that no register holds, and that can be written.
fn may_change(program: &Program, uses: &Uses, id: ExprId) -> bool {
    let (tree, typing) = (&program.tree, &program.typing);
    let space = typing[id].place.and_then(|place| place.space);
    match (space, root_variable(tree, typing, id)) {
        (None | Some(Space::Constant), _) => false,
        (Some(Space::Private), Some(variable)) => {
            let ty = typing.declared(variable).map(|own| &own.ty.ty);
            matches!(ty, Some(Ty::Array(..) | Ty::Record(_))) || uses.addressed.contains(&variable)
        }
        _ => true,
    }
}

/// The expressions of a block that load from such a place.
fn loads(program: &Program, uses: &Uses, block: StatementId) -> impl Iterator<Item = ExprId> {
    let (tree, typing) = (&program.tree, &program.typing);
    let all = move || tree.exprs_within(Code::Statement(block));
    let unread: HashSet<ExprId> = all()
        .filter_map(|id| match tree[id].kind {
            ExprKind::Assign(None, target, _) => Some(target),
            ExprKind::Paren(_) => None,
            _ => whole_of(tree, typing, id).filter(|&whole| typing[whole].place.is_some()),
        })
        .collect();
    let is_value = |id: ExprId| {
        matches!(
            typing[id].ty,
            Ty::Number(..) | Ty::Bool | Ty::Pointer(_) | Ty::Record(_)
        )
    };
    all().filter(move |&id| match (&tree[id].kind, &typing[id].meaning) {
        _ if unread.contains(&id) || !is_value(id) => false,
        (ExprKind::Call(..), Meaning::Builtin(Builtin::Load(_), _)) => true,
        // A call that is not inlined returns a struct in memory, and a pointer with its bounds is one.
        (ExprKind::Call(..), Meaning::Function(_)) => {
            matches!(typing[id].ty, Ty::Record(_) | Ty::Pointer(_))
        }
        (&(ExprKind::Assign(Some(_), target, _) | ExprKind::Step { target, .. }), _) => {
            may_change(program, uses, target)
        }
        (ExprKind::Paren(_), _) => false,
        _ => typing[id].constant == Constant::No && may_change(program, uses, id),
    })
}
