//! Branches whose tests PoCL 3 learns only once it has made its loops over the items.
//!
//! Those go wrong if the optimiser finds that the cases of a `switch` cover all values, and makes its default
//! unreachable. It makes such a `switch` of any branches that compare one value with constants.

use super::definer::Definer;
use crate::contract::Binary;
use crate::tree::ExprId;

/// PoCL has no macro for its version. The first that is known to be free of these faults has clang 19.
pub(super) const IS_POCL_3: &str = "defined(POCL_DEVICE_ADDRESS_BITS) && __clang_major__ < 19";

impl Definer<'_, '_> {
    /// What stands for `value`, which was written as `id`, if a branch of a kernel with a barrier rests on it.
    pub(super) fn hide_choice(&mut self, id: ExprId, value: ExprId) -> ExprId {
        let waiting = &self.hazards.waiting;
        let is_test = waiting.tests.contains(&id);
        if self.is_constant || !(is_test || waiting.selectors.contains(&id)) {
            return value;
        }
        let hidden = self.support.need("OCL_EXT_HIDDEN_ZERO", |_| {
            format!(
                "#if {IS_POCL_3}\n\
                 static inline __attribute__((always_inline)) int ocl_ext_hidden_zero(void) {{ return get_local_size(0) >> 31; }}\n\
                 #define $ ocl_ext_hidden_zero()\n#else\n#define $ 0\n#endif"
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
