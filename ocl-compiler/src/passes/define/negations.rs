//! Integers that may be the negation of another. Intel's optimiser takes `-x >> 31` for `-(x > 0)`, which is wrong for the least value.
//!
//! It makes such a shift of comparisons too, and carries a negation into a narrower type. So whatever looks at such an integer
//! gets it with a hidden zero. That is widened with its sign, so that no high bit is known.

use super::arithmetic::{Number, name};
use super::definer::Definer;
use crate::rounding::{IS_INTEL_CPU, ZERO};
use crate::tree::ExprId;

impl Definer<'_, '_> {
    /// What stands for `value`, which was written as `id`, and may have another type while it wraps.
    pub(super) fn hide_negation(
        &mut self,
        id: ExprId,
        value: ExprId,
        wrapped: Option<Number>,
    ) -> ExprId {
        let is_hidden = self.negations.values.contains(&id) && !self.is_constant;
        let ty = wrapped.or(self.number(id)).filter(|_| is_hidden);
        ty.map_or(value, |ty| self.with_zero(value, ty))
    }

    /// The same for an integer that was a float, since the optimiser turns exact arithmetic on floats into that on integers.
    pub(super) fn hide_truncation(&mut self, value: ExprId, ty: Number) -> ExprId {
        match self.is_constant {
            true => value,
            false => self.with_zero(value, ty),
        }
    }

    /// The zero vanishes from all but one in 65,536 constant scalars, since a variant may fix the rounds of a loop by them.
    pub(super) fn with_zero(&mut self, value: ExprId, ty: Number) -> ExprId {
        let is_kept = match (ty.0.size(), ty.1) {
            (8, 1) => "(v * 0x9e3779b97f4a7c15UL >> 48 == 0x8000)",
            (_, 1) => "(v * 0x9e3779b1U >> 16 == 0x8000)",
            _ => "1",
        };
        let (t, near) = (name(ty), self.draft.tree[value].at);
        let result = format!("v | ({})(int)({is_kept} * {ZERO})", ty.0.name());
        let name = format!("OCL_EXT_HIDE_NEGATION_{t}");
        let hide = (self.support).filter(name, (&t, IS_INTEL_CPU), |_| ("", result));
        self.draft.call(&hide, vec![value], &near)
    }
}
