//! Private memory that has two names. A compiler that takes them for different memory sees a load
//! with no store before it, and makes its value undefined.

use super::definer::Definer;
use crate::flow::{Uses, root_variable, whole_of};
use crate::passes::draft::Draft;
use crate::text::Symbol;
use crate::tree::{
    DeclarationId, ExprId, ExprKind, Meaning, Qualifiers, Space, Specifier, Ty, Word,
};

/// Has every struct and union alias any type, if memory may have two. A copy of a whole one heeds the attribute
/// only on its definition, and not on a typedef.
pub(crate) fn let_records_alias(draft: &mut Draft<'_>, uses: &Uses) {
    if !uses.puns_private && !uses.names_union {
        return;
    }
    for id in (0..draft.tree.declarations.len()).map(DeclarationId) {
        let mut specifiers = std::mem::take(&mut draft.tree[id].specifiers);
        for specifier in &mut specifiers {
            if let Specifier::Tagged(tagged) = specifier
                && tagged.body.is_some()
                && tagged.keyword.sym != Symbol::ENUM
            {
                let attributes = draft.attribute("__may_alias__", &[], &tagged.keyword);
                tagged.before.push(attributes);
            }
        }
        draft.tree[id].specifiers = specifiers;
    }
}

impl Definer<'_, '_> {
    /// Has a number that a pointer may reach be read and written whatever was stored there.
    pub(super) fn of_any_type(&mut self, id: ExprId) {
        let Some(typed) = self
            .draft
            .typed(id)
            .filter(|_| self.uses.puns_private && !self.is_constant)
        else {
            return;
        };
        let (tree, typing) = (&self.draft.tree, self.draft.typing);
        let (Ty::Number(..) | Ty::Bool, Some(place)) = (&typed.ty, typed.place) else {
            return;
        };
        let Some(Space::Private | Space::Generic) = place.space else {
            return;
        };
        let parts = || std::iter::successors(Some(id), |&id| whole_of(tree, typing, id));
        let is_lane = |whole| self.ty(whole).is_some_and(Ty::is_vector);
        // The check pass has seen to what lies behind a pointer, and knows the alignment.
        let is_indirect = parts().last().is_some_and(|root| {
            matches!(
                tree[root].kind,
                ExprKind::Deref(_) | ExprKind::Index(..) | ExprKind::Member { .. }
            ) && !self.is_copy
        });
        // A built-in function may use a variable as another type.
        let is_addressed = (root_variable(tree, typing, id))
            .is_some_and(|variable| self.uses.addressed.contains(&variable));
        if !(is_indirect || is_addressed)
            || matches!(typed.meaning, Meaning::Lanes(_))
            || parts().skip(1).any(is_lane)
        {
            return;
        }
        // A packed struct may hold it, or a typedef may lower its alignment. Compilers know that of a variable anyway.
        let is_loose = parts().any(|part| match tree[part].kind {
            ExprKind::Deref(pointer) | ExprKind::Index(pointer, _) => self.points_loosely(pointer),
            ref kind => !matches!(kind, ExprKind::Paren(_)),
        });
        self.as_any_type(id, if is_loose { 1 } else { typed.ty.align() });
    }

    /// Whether an expression points to a typedef with an alignment of its own, which `__auto_type` forgets before clang 16.
    pub(super) fn points_loosely(&self, id: ExprId) -> bool {
        (self.ty(id).and_then(Ty::pointee)).is_some_and(|pointee| pointee.align.is_some())
    }

    /// Has a place that holds a number be reached through a type that aliases any, and has this alignment.
    pub(super) fn as_any_type(&mut self, id: ExprId, align: usize) {
        let Some((ty, Some(place))) = self.draft.typed(id).map(|typed| (&typed.ty, typed.place))
        else {
            return;
        };
        let (near, written) = (self.draft.tree[id].at, self.draft.relocate(id));
        let address = self.draft.address_of(written, &near);
        let address = self.any_pointer(address, (ty, place), align);
        let new = self.draft.deref(address, &near);
        self.draft.tree[id] = self.draft.tree[new].clone();
    }

    /// An address as a pointer to such a type.
    pub(super) fn any_pointer(
        &mut self,
        address: ExprId,
        (ty, memory): (&Ty, Qualifiers),
        align: usize,
    ) -> ExprId {
        let name = self
            .support
            .need(format!("ocl_ext_any_{ty}_by_{align}"), |_| {
                format!("typedef {ty} __attribute__((may_alias, aligned({align}))) $;")
            });
        let space = memory.space.unwrap_or(Space::Private).qualifier();
        let volatile = if memory.is_volatile { "volatile " } else { "" };
        let near = self.draft.tree[address].at;
        self.draft
            .cast(&format!("{space}{volatile}{name} *"), address, &near)
    }

    /// Takes `restrict` from the pointers to private memory that a declaration has.
    pub(super) fn unrestrict(&mut self, declaration: DeclarationId) {
        for id in self.draft.tree[declaration].declarators.clone() {
            let pointee = self
                .draft
                .typing
                .declared(id)
                .and_then(|own| own.ty.ty.pointee());
            if !pointee.is_some_and(|pointee| {
                matches!(
                    pointee.qualifiers.space,
                    Some(Space::Private | Space::Generic)
                )
            }) {
                continue;
            }
            let is_kept =
                |specifier: &Specifier| !matches!(specifier, Specifier::Word(Word::Restrict, _));
            self.draft.tree[declaration].specifiers.retain(is_kept);
            for layer in &mut self.draft.tree[id].layers {
                layer
                    .pointers
                    .iter_mut()
                    .for_each(|(_, qualifiers)| qualifiers.retain(is_kept));
            }
        }
    }
}
