//! Factors from 8 or 16 bits, which NVIDIA's optimiser must not know for such. It takes `v.x * 3 + v.z * 166` of a `uchar4`
//! for a dot product of all its bytes.

use super::arithmetic::{Number, name};
use super::definer::Definer;
use crate::Scalar;
use crate::rounding::IS_NVIDIA;
use crate::tree::ExprId;

impl Definer<'_, '_> {
    /// What stands for `value`, which was written as `id`. A narrow one becomes the `int` that it would be promoted to.
    pub(super) fn hide_factor(&mut self, id: ExprId, value: ExprId) -> ExprId {
        let is_hidden = self.hazards.narrow_factors.contains(&id) && !self.is_constant;
        let Some((lane, lanes)) = self.number(id).filter(|_| is_hidden) else {
            return value;
        };
        let hide = self.hiding((if lane.size() < 4 { Scalar::Int } else { lane }, lanes));
        let near = self.draft.tree[value].at;
        self.draft.call(&hide, vec![value], &near)
    }

    /// The macro that passes each lane through assembly with no instruction.
    fn hiding(&mut self, ty: Number) -> String {
        let (t, register) = (name(ty), if ty.0.size() == 8 { 'l' } else { 'r' });
        let result = match ty {
            (_, 1) => format!("({{ __asm__(\"\" : \"+{register}\"(v)); v; }})"),
            (lane, lanes) => {
                let each = self.hiding((lane, 1));
                let lanes = Vec::from_iter((0..lanes).map(|lane| format!("{each}(v.s{lane:x})")));
                format!("({t})({})", lanes.join(", "))
            }
        };
        let name = format!("OCL_EXT_HIDE_FACTOR_{t}");
        (self.support).filter(name, (&t, IS_NVIDIA), |_| ("", result))
    }
}
