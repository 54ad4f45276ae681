//! The conversions to generic pointers that the check pass has not made.

use super::definer::Definer;
use crate::passes::generic::{generic_parameter, generic_type, to_generic};
use crate::tree::{Cause, ExprId, ExprKind, Meaning, Space};

impl Definer<'_, '_> {
    /// What stands for an expression, given its new form, where it may become generic.
    pub(super) fn made_generic(&mut self, written: ExprId, mut new: ExprId) -> ExprId {
        let crossing = (self.draft.typing.crossings.get(&written))
            .filter(|own| own.to == Space::Generic && !self.is_copy && !self.is_constant);
        let Some((crossing, typed)) = crossing.zip(self.draft.typed(written)) else {
            return new;
        };
        let near = self.draft.tree[new].at;
        if self.hazards.loads_shared_pointer
            && let Some(convert) = to_generic(self.support, crossing.from)
        {
            let ty = self.draft.name(generic_type(typed), &near);
            new = self.draft.call(&convert, vec![ty, new], &near);
        }
        match crossing.cause {
            Cause::ChoiceOfVoid => self.draft.cast("void *", new, &near),
            _ => new,
        }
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
            && let Some(space) = typed.space_behind()
            && let Some(convert) = to_generic(self.support, space)
            && let ExprKind::Call(callee, mut arguments) = self.draft.tree[call].kind.clone()
        {
            let near = self.draft.tree[call].at;
            let ty = self.draft.name(format!("{} *", pointee.ty), &near);
            arguments[position] = self
                .draft
                .call(&convert, vec![ty, arguments[position]], &near);
            self.draft.tree[call].kind = ExprKind::Call(callee, arguments);
        }
    }
}
