//! The types through which a pointer may leave the member that it was taken of.

use std::collections::{HashMap, HashSet};

use super::places::whole_of;
use crate::contract::Binary;
use crate::program::Program;
use crate::tree::{Builtin, ExprId, ExprKind, Meaning, Ty};

/// What some moved pointers point to.
pub(super) struct Moved {
    pointees: HashSet<String>,
    /// For each struct that was asked about, whether it holds one of them.
    records: HashMap<usize, bool>,
}

/// The pointers that an expression moves, casts, or has a built-in function step through.
pub(super) fn moved_by(program: &Program, id: ExprId) -> Vec<ExprId> {
    let (tree, typing) = (&program.tree, &program.typing);
    let pointee = |id: ExprId| typing[id].ty.pointee().map(|own| &own.ty);
    let mut moved = match (&tree[id].kind, &typing[id].meaning) {
        (
            ExprKind::Binary(Binary::Add | Binary::Sub, ..)
            | ExprKind::Assign(Some(_), ..)
            | ExprKind::Step { .. },
            _,
        ) => vec![id],
        (&ExprKind::Index(a, b), _) if whole_of(tree, typing, id).is_none() => vec![a, b],
        (
            ExprKind::Call(_, arguments),
            Meaning::Builtin(Builtin::Load(_) | Builtin::Store(_) | Builtin::Copy, _),
        ) => arguments.clone(),
        _ => Vec::new(),
    };
    let becomes = typing.conversions.get(&id).and_then(Ty::pointee);
    if becomes.is_some_and(|to| Some(&to.ty) != pointee(id)) {
        moved.push(id);
    }
    moved
}

/// The arrays of which a place is an element, or a part of one, at an index that is not plainly inside.
pub(super) fn freely_indexed(program: &Program, place: ExprId) -> impl Iterator<Item = ExprId> {
    let (tree, typing) = (&program.tree, &program.typing);
    let parts = std::iter::successors(Some(place), |&id| whole_of(tree, typing, id));
    parts.filter_map(|id| {
        let ExprKind::Index(array, index) = tree[id].kind else {
            return None;
        };
        let Ty::Array(_, len) = typing[array].ty else {
            return None;
        };
        (!typing[index].is_index_below(len)).then_some(array)
    })
}

impl Moved {
    /// Types that are no pointers count for nothing.
    pub(super) fn new<'t>(pointers: impl Iterator<Item = &'t Ty>) -> Self {
        let pointees = pointers.filter_map(Ty::pointee);
        Self {
            pointees: pointees.map(|own| own.ty.element().to_string()).collect(),
            records: HashMap::new(),
        }
    }

    /// Whether a pointer to this type may be moved, or one to any part of it.
    pub(super) fn may_leave(&mut self, ty: &Ty) -> bool {
        let ty = ty.element();
        if self.pointees.contains(&ty.to_string()) {
            return true;
        }
        let (Ty::Record(record), Some(body)) = (ty, ty.record_body()) else {
            return false;
        };
        if let Some(&known) = self.records.get(&record.id) {
            return known;
        }
        let holds_one = body.members.iter().any(|own| self.may_leave(&own.ty.ty));
        self.records.insert(record.id, holds_one);
        holds_one
    }
}
