//! A hidden zero between two instructions that NVIDIA's assembler would fuse wrongly.

use super::arithmetic::name;
use super::definer::Definer;
use crate::passes::draft::spelling;
use crate::rounding::ZERO;
use crate::tree::ExprId;

impl Definer<'_, '_> {
    /// What stands for `value`, which was written as `id`. One instruction adds three numbers, so a difference costs no more.
    pub(super) fn unfused(&mut self, id: ExprId, value: ExprId) -> ExprId {
        let op = self.hazards.misfused.get(&id).filter(|_| !self.is_constant);
        let (Some(&op), Some(ty)) = (op, self.number(id)) else {
            return value;
        };
        let (t, lane, sign) = (name(ty), ty.0.name(), spelling(op));
        let function = self.support.need(format!("OCL_EXT_{op:?}_zero_{t}"), |_| {
            format!(
                "#ifdef __NV_CL_C_VERSION\n\
                 static inline __attribute__((always_inline)) {t} $_body({t} v) {{ return v {sign} ({lane}){ZERO}; }}\n\
                 #define $ $_body\n#else\n#define $\n#endif"
            )
        });
        let near = self.draft.tree[value].at;
        self.draft.call(&function, vec![value], &near)
    }
}
