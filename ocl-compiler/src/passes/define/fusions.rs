//! A hidden zero between two instructions that NVIDIA's assembler would fuse wrongly.

use super::arithmetic::name;
use super::definer::Definer;
use crate::rounding::ZERO;
use crate::tree::ExprId;

impl Definer<'_, '_> {
    /// What stands for `value`, which was written as `id`. One instruction adds three numbers, so a difference costs no more.
    pub(super) fn unfused(&mut self, id: ExprId, value: ExprId) -> ExprId {
        let is_wanted = self.hazards.misfused.contains(&id) && !self.is_constant;
        let Some(ty) = self.number(id).filter(|_| is_wanted) else {
            return value;
        };
        let (t, lane) = (name(ty), ty.0.name());
        let function = self.support.need(format!("OCL_EXT_UNFUSE_{t}"), |_| {
            format!(
                "#ifdef __NV_CL_C_VERSION\n\
                 static inline __attribute__((always_inline)) {t} ocl_ext_unfuse_{t}({t} v) {{ return v + ({lane}){ZERO}; }}\n\
                 #define $ ocl_ext_unfuse_{t}\n#else\n#define $\n#endif"
            )
        });
        let near = self.draft.tree[value].at;
        self.draft.call(&function, vec![value], &near)
    }
}
