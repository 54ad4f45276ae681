//! Branches whose tests a driver's optimiser must not see through, and into which a hidden zero is mixed.
//!
//! PoCL 3's loops over the items go wrong if the optimiser finds that the cases of a `switch` cover all values, and makes
//! its default unreachable. It makes such a `switch` of any branches that compare one value with constants.
//! Intel's and NVIDIA's miscount the rounds of some loops, and `nounroll` does not stop that.

use super::definer::Definer;
use crate::contract::Binary;
use crate::rounding::IS_INTEL_CPU;
use crate::tree::{ExprId, ExprKind, Ty};

/// PoCL has no macro for its version. The first that is known to be free of these faults has clang 19.
pub(super) const IS_POCL_3: &str = "defined(POCL_DEVICE_ADDRESS_BITS) && __clang_major__ < 19";

/// The name of a zero, the condition under which it is hidden, and what then gives it.
type Zero = (&'static str, &'static str, &'static str);

/// PoCL learns this one only once it has made its loops over the items.
const IN_BRANCHES: Zero = (
    "OCL_EXT_ZERO_IN_BRANCHES",
    IS_POCL_3,
    "get_local_size(0) >> 31",
);

const IN_EXITS: Zero = (
    "OCL_EXT_ZERO_IN_EXITS",
    "defined(cl_intel_vec_len_hint) || defined(__NV_CL_C_VERSION)",
    "get_global_offset(0) >> 63",
);

/// NVIDIA counts these right, and needs to see them to unroll a loop.
const IN_COUNTS: Zero = (ZERO_IN_COUNTS, IS_INTEL_CPU, "get_global_offset(0) >> 63");

pub(crate) const ZERO_IN_COUNTS: &str = "OCL_EXT_ZERO_IN_COUNTS";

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
        for (branches, zero) in [
            (&hazards.waiting, IN_BRANCHES),
            (&hazards.exits.odd, IN_EXITS),
            (&hazards.exits.counts, IN_COUNTS),
        ] {
            let is_test = branches.tests.contains(&id);
            if !self.is_constant && (is_test || branches.selectors.contains(&id)) {
                value = self.with_zero(value, zero, is_test);
            }
        }
        value
    }

    fn with_zero(&mut self, value: ExprId, (name, condition, zero): Zero, is_test: bool) -> ExprId {
        let function = name.to_lowercase();
        let hidden = self.support.need(name, |_| {
            format!(
                "#if {condition}\n\
                 static inline __attribute__((always_inline)) int {function}(void) {{ return {zero}; }}\n\
                 #define $ {function}()\n#else\n#define $ 0\n#endif"
            )
        });
        let near = self.draft.tree[value].at;
        let hidden = self.draft.name(hidden, &near);
        if !is_test {
            return self.draft.binary(Binary::Add, value, hidden, &near);
        }
        let untruth = self.draft.not(value, &near);
        self.draft.binary(Binary::Eq, hidden, untruth, &near)
    }
}
