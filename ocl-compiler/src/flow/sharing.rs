//! Memory that items share: whether they talk through it, and which buffers they only read.

use std::collections::{BTreeSet, HashSet};

use super::places::{addressed_by, whole_of};
use crate::program::Program;
use crate::text::Token;
use crate::tree::{
    Body, Builtin, Code, DeclaratorId, ExprId, ExprKind, ItemId, ItemKind, Meaning, Space, Storage,
};

/// The bodies of the functions among some items.
pub(crate) fn bodies<'p>(
    program: &'p Program,
    items: &BTreeSet<ItemId>,
) -> impl Iterator<Item = (ItemId, &'p Body)> {
    items
        .iter()
        .filter_map(|&item| match &program.tree[item].kind {
            ItemKind::Function(_, Some(body)) => Some((item, body)),
            _ => None,
        })
}

/// All that those bodies hold.
pub(crate) fn nodes(program: &Program, items: &BTreeSet<ItemId>) -> impl Iterator<Item = Code> {
    bodies(program, items).flat_map(|(_, body)| program.tree.within(Code::Statement(body.block)))
}

/// The parameters of a function's definition.
pub(crate) fn parameters(program: &Program, function: ItemId) -> Vec<DeclaratorId> {
    let tree = &program.tree;
    let ItemKind::Function(head, _) = tree[function].kind else {
        return Vec::new();
    };
    let list = tree[tree.sole(head)].parameters().map(|own| &own.list);
    list.into_iter()
        .flatten()
        .map(|&own| tree.sole(own))
        .collect()
}

/// A place where one item may see what another wrote: a barrier, a fence, an atomic function, an
/// asynchronous copy, a function of a group, or `volatile` memory that is not private.
pub(crate) fn talk(program: &Program, reached: &BTreeSet<ItemId>) -> Option<Token> {
    use Builtin::{Atomic, AtomicObject, Barrier, Collective, Copy, Fence, Wait};
    let talks = |&id: &ExprId| {
        let typed = &program.typing[id];
        let pointee = typed.ty.pointee().map(|pointee| pointee.qualifiers);
        matches!(
            typed.meaning,
            Meaning::Builtin(
                Barrier | Fence | Atomic | AtomicObject | Collective | Copy | Wait,
                _
            )
        ) || (typed.place.into_iter().chain(pointee)).any(|memory| {
            memory.is_volatile && memory.space.is_some_and(|own| own != Space::Private)
        })
    };
    let mut all = bodies(program, reached).flat_map(|(_, body)| body.exprs.clone().map(ExprId));
    all.find(talks).map(|id| program.tree[id].at)
}

/// The pointers that a body uses otherwise than to read what they point to, by `p[i]`, `*p` or `p->m`.
pub(crate) fn may_write_through(program: &Program, body: &Body) -> HashSet<DeclaratorId> {
    let (tree, typing) = (&program.tree, &program.typing);
    let (mut changed, mut read, mut pointers) = (HashSet::new(), HashSet::new(), HashSet::new());
    // A node comes before its children.
    for code in tree.within(Code::Statement(body.block)) {
        changed.extend(addressed_by(tree, typing, code));
        let Code::Expr(id) = code else { continue };
        match (&tree[id].kind, whole_of(tree, typing, id)) {
            (&ExprKind::Assign(_, target, _) | &ExprKind::Step { target, .. }, _) => {
                changed.insert(target);
            }
            (_, Some(whole)) => changed.extend(changed.contains(&id).then_some(whole)),
            (
                &ExprKind::Index(pointer, _)
                | &ExprKind::Deref(pointer)
                | &ExprKind::Member { whole: pointer, .. },
                None,
            ) if !changed.contains(&id) => {
                read.insert(tree.without_parens(pointer));
            }
            _ => {}
        }
        if let (Meaning::Variable(variable), ExprKind::Name) = (&typing[id].meaning, &tree[id].kind)
            && !read.contains(&id)
        {
            pointers.insert(*variable);
        }
    }
    pointers
}

/// A variable that keeps what one launch wrote for the next. Each build of a program has its own.
pub(crate) fn lasting_variable(program: &Program) -> Option<Token> {
    let mut all = program.typing.declarators.iter().flatten();
    let lasting = all.find(|own| {
        matches!(own.storage, Storage::File | Storage::Lasting)
            && !own.ty.qualifiers.is_read_only()
            && own.ty.ty != crate::tree::Ty::Sampler
    });
    lasting.map(|own| own.at)
}
