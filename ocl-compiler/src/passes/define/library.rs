//! The arguments of PoCL's built-in functions. It inlines those, and many convert a float to an integer before they
//! look at its size. The optimiser takes that to be unreachable if it knows the value, as in `rint(1e30f)` or `exp(NAN)`.

use super::arithmetic::{Number, name};
use super::definer::Definer;
use crate::Scalar;
use crate::tree::{Builtin, ExprId, ExprKind, Meaning};

/// The functions of floats that convert nothing.
const DIRECT: &str = "bitselect copysign cross degrees dot fabs fma fmax fmin mad mix radians shuffle shuffle2 sign step";

/// PoCL tells its last optimiser the ranges of all ids and sizes, and a kernel's own tests may tell it more. So this zero
/// rests on an address, and on g³ − g being a multiple of 6. It is the same for all items, and is worked out once.
const LASTING_ZERO: &str = "#ifdef POCL_DEVICE_ADDRESS_BITS\n\
    static __constant uchar $_anchor = 0;\n\
    static inline __attribute__((always_inline)) int $(void) { \
    uint g = (uchar)((size_t)&$_anchor + get_num_groups(0)); return (g * g * g - g) % 6 * 0x9e3779b1u; }\n#endif";

impl Definer<'_, '_> {
    /// Hides the numbers that a call gives to such a function.
    pub(super) fn hide_arguments(&mut self, call: ExprId) {
        let Some(Meaning::Builtin(builtin, form)) = self.draft.typed(call).map(|own| &own.meaning)
        else {
            return;
        };
        let near = self.draft.tree.token_of(call);
        let text = self.draft.text(&near);
        let is_float = |ty: Option<Number>| ty.is_some_and(|ty| ty.0.is_float());
        let converts = match builtin {
            Builtin::Math | Builtin::MathWithOutput { .. } => {
                form.params
                    .iter()
                    .any(|param| is_float(param.ty.as_number()))
                    && !DIRECT.split(' ').any(|direct| direct == text)
            }
            Builtin::Convert { .. } => is_float(form.result.ty.as_number()) && text.contains("_rt"),
            Builtin::Store(transfer) => transfer.of_halves,
            Builtin::Image(_) => true,
            _ => false,
        };
        let (true, ExprKind::Call(callee, mut arguments)) =
            (converts, self.draft.tree[call].kind.clone())
        else {
            return;
        };
        for (argument, param) in arguments.iter_mut().zip(&form.params) {
            if let Some(ty) = param.ty.as_number() {
                let hide = self.hiding_bits(ty);
                *argument = self.draft.call(&hide, vec![*argument], &near);
            }
        }
        self.draft.tree[call].kind = ExprKind::Call(callee, arguments);
    }

    /// What gives a value back with no bit that PoCL's optimiser knows.
    pub(super) fn hiding_bits(&mut self, ty: Number) -> String {
        let lane = Scalar::integer(ty.0.size(), true);
        let (t, bits, lane) = (name(ty), name((lane, ty.1)), lane.name());
        let (condition, enable) = match ty.0 {
            Scalar::Half => (
                " && defined(cl_khr_fp16)",
                "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n",
            ),
            Scalar::Double => (
                " && defined(cl_khr_fp64)",
                "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n",
            ),
            _ => ("", ""),
        };
        let condition = format!("defined(POCL_DEVICE_ADDRESS_BITS){condition}");
        (self.support).filter(format!("OCL_EXT_HIDE_{t}"), (&t, &condition), |support| {
            let zero = support.need("ocl_ext_zero", |_| LASTING_ZERO.into());
            (
                enable,
                format!("as_{t}(({bits})(as_{bits}(v) ^ ({lane}){zero}()))"),
            )
        })
    }
}
