//! Branches whose tests a driver's optimiser must not see through, and into which a hidden zero is mixed.
//!
//! PoCL 3's loops over the items go wrong if the optimiser finds that the cases of a `switch` cover all values, and makes
//! its default unreachable. It makes such a `switch` of any branches that compare one value with constants.
//! Intel's and NVIDIA's miscount the rounds of some loops, and `nounroll` does not stop that.
//!
//! An optimiser learns from the way that a branch takes. After `if (1 + zero == 1)` it would know a plain zero, and
//! see through all later tests. So each zero is the top bit of a product with the value that it hides, from which it learns nothing.

use super::definer::Definer;
use crate::Scalar;
use crate::contract::Binary;
use crate::rounding::{IS_INTEL_CPU, IS_POCL_3, ZERO};
use crate::tree::{ExprId, ExprKind, Ty};

/// The name of what hides a value, the condition under which it does, and a zero with no bit that the optimiser knows.
type Veil = (&'static str, &'static str, &'static str);

/// PoCL learns this zero only once it has made its loops over the items.
const BRANCH: Veil = (
    "OCL_EXT_HIDE_BRANCH",
    IS_POCL_3,
    "(uint)(get_local_size(0) >> 31)",
);

const EXIT: Veil = (
    "OCL_EXT_HIDE_EXIT",
    "defined(cl_intel_vec_len_hint) || defined(__NV_CL_C_VERSION)",
    ZERO,
);

/// NVIDIA counts these right, and needs to see them to unroll a loop.
const COUNT: Veil = (HIDE_COUNT, IS_INTEL_CPU, ZERO);

pub(crate) const HIDE_COUNT: &str = "OCL_EXT_HIDE_COUNT";

impl Definer<'_, '_> {
    /// The expression of the source that one of the draft gives the value or the truth of.
    /// In a copy a pointer is a struct, of which a member is the truth.
    pub(super) fn as_written(&self, id: ExprId) -> Option<ExprId> {
        let is_struct = |id| self.is_copy && matches!(self.ty(id), Some(Ty::Pointer(_)));
        match self.draft.tree[id].kind {
            ExprKind::Member { whole, .. } if self.ty(id).is_none() && is_struct(whole) => {
                Some(whole)
            }
            _ => Some(id).filter(|&id| !is_struct(id)),
        }
    }

    /// What stands for `value`, which was written as `id`, if such a branch rests on it.
    pub(super) fn hide_choice(&mut self, id: ExprId, mut value: ExprId) -> ExprId {
        let hazards = self.hazards;
        for (branches, veil) in [
            (&hazards.waiting, BRANCH),
            (&hazards.exits.odd, EXIT),
            (&hazards.exits.plain, COUNT),
        ] {
            if self.is_constant {
                break;
            } else if branches.tests.contains(&id) {
                value = self.hidden_truth(value, veil);
            } else if branches.selectors.contains(&id) {
                value = self.hidden_number(id, value, veil);
            }
        }
        value
    }

    fn hidden_truth(&mut self, test: ExprId, veil: Veil) -> ExprId {
        let near = self.draft.tree[test].at;
        let untruth = self.draft.not(test, &near);
        let untruth = self.hidden_bit(untruth, veil);
        self.draft.not(untruth, &near)
    }

    fn hidden_number(&mut self, id: ExprId, value: ExprId, veil: Veil) -> ExprId {
        let near = self.draft.tree[value].at;
        match self.ty(id).and_then(Ty::as_number) {
            Some((scalar, _)) if !scalar.is_float() => self.hidden_integer(value, scalar, veil),
            _ => {
                let even = self.draft.name(2, &near);
                let zero = self.hidden_bit(even, veil);
                self.draft.binary(Binary::Add, value, zero, &near)
            }
        }
    }

    /// The lowest bit of an `int`.
    fn hidden_bit(&mut self, value: ExprId, veil: Veil) -> ExprId {
        let near = self.draft.tree[value].at;
        let (value, one) = (
            self.hidden_integer(value, Scalar::Int, veil),
            self.draft.name(1, &near),
        );
        self.draft.binary(Binary::BitAnd, value, one, &near)
    }

    fn hidden_integer(
        &mut self,
        value: ExprId,
        scalar: Scalar,
        (name, condition, zero): Veil,
    ) -> ExprId {
        let (name, ty) = match scalar == Scalar::Int || scalar.size() < 4 {
            true => (name.into(), "int"),
            false => (format!("{name}_{}", scalar.name()), scalar.name()),
        };
        let sum = format!("v + ({ty})(((uint)v * 2 + 3) * {zero} >> 31)");
        let hide = self.support.filter(name, (ty, condition), |_| ("", sum));
        let near = self.draft.tree[value].at;
        self.draft.call(&hide, vec![value], &near)
    }
}
