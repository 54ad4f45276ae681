//! The conversions to generic pointers that the check pass has not made.

use super::definer::Definer;
use crate::passes::generic::{generic_parameter, own_pointee, to_generic};
use crate::tree::{ExprId, ExprKind, Meaning, Space, Ty};

impl Definer<'_, '_> {
    /// What stands for an expression, given its new form, where it may become generic.
    pub(super) fn made_generic(&mut self, written: ExprId, new: ExprId) -> ExprId {
        if self.hazards.loads_shared_pointer
            && !self.is_copy
            && !self.is_constant
            && let Some(&(from, Space::Generic)) = self.draft.typing.crossings.get(&written)
            && let Some(typed) = self.draft.typed(written)
            && let Some(convert) = to_generic(self.support, from)
        {
            let near = self.draft.tree[new].at;
            let ty = self.draft.name(own_pointee(typed), &near);
            return self.draft.call(&convert, vec![ty, new], &near);
        }
        new
    }

    /// Converts the argument that a built-in function takes only as a generic pointer. The check pass has done as much.
    pub(super) fn generic_argument(&mut self, call: ExprId, written: &[ExprId]) {
        let Some(Meaning::Builtin(builtin, form)) = self.draft.typed(call).map(|own| &own.meaning)
        else {
            return;
        };
        if let Some((position, pointee)) =
            generic_parameter(*builtin, form).filter(|_| !self.is_copy)
            && let Some(typed) = self.draft.typed(written[position])
            && let Some(space) = match &typed.ty {
                Ty::Pointer(own) => own.qualifiers.space,
                _ => typed.place.and_then(|own| own.space),
            }
            && let Some(convert) = to_generic(self.support, space)
            && let ExprKind::Call(callee, mut arguments) = self.draft.tree[call].kind.clone()
        {
            let near = self.draft.tree[call].at;
            let ty = self.draft.name(&pointee.ty, &near);
            arguments[position] = self
                .draft
                .call(&convert, vec![ty, arguments[position]], &near);
            self.draft.tree[call].kind = ExprKind::Call(callee, arguments);
        }
    }
}
