//! Samplers and reads of images, in the forms that drivers get right.

use super::definer::Definer;
use crate::Scalar;
use crate::contract::Binary;
use crate::rounding::IS_INTEL_CPU;
use crate::tree::{Code, DeclaratorId, ExprId, ExprKind, Initializer, Modes, Signature, Ty};

/// PoCL crashes where its optimiser has merged the making of two samplers, on the two sides of a branch. SPIR has no assembly.
const MERGES: &str = "defined(POCL_DEVICE_ADDRESS_BITS) && !defined(__SPIR__)";

const APART: &str = "OCL_EXT_APART";

impl Definer<'_, '_> {
    /// The constants of a sampler, with `CLK_FILTER_NEAREST` unless they have the other filter, and no bit
    /// that has no name. Intel's driver for CPUs traps on neither filter or both, and takes the bits for an index.
    pub(super) fn with_one_filter(&mut self, modes: ExprId) -> ExprId {
        let (draft, mut filters) = (&mut *self.draft, 0);
        let is_plain = draft.tree.exprs_within(Code::Expr(modes)).all(|id| {
            let (kind, text) = (&draft.tree[id].kind, draft.text(&draft.tree[id].at));
            match kind {
                ExprKind::Name => {
                    filters += usize::from(text.starts_with("CLK_FILTER_"));
                    Modes::named(text).is_some()
                }
                _ => matches!(
                    kind,
                    ExprKind::Paren(_) | ExprKind::Binary(Binary::BitOr, ..)
                ),
            }
        });
        if is_plain && filters == 1 {
            return modes;
        }
        let near = draft.tree[modes].at;
        let function = self.support.need("OCL_EXT_ONE_FILTER", |_| {
            "#define $(m) ((((m) & CLK_FILTER_LINEAR) ? CLK_FILTER_LINEAR : CLK_FILTER_NEAREST) | ((m) & ( \
             CLK_NORMALIZED_COORDS_TRUE | CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_NONE | CLK_ADDRESS_CLAMP | \
             CLK_ADDRESS_CLAMP_TO_EDGE | CLK_ADDRESS_REPEAT | CLK_ADDRESS_MIRRORED_REPEAT)))".into()
        });
        let modes = draft.expr("(", &near, ExprKind::Paren(modes));
        draft.call(&function, vec![modes], &near)
    }

    /// The constants of a sampler in place of its name, where a driver would take the variable's address for its value.
    pub(super) fn spelled_sampler(&mut self, id: ExprId) -> Option<ExprId> {
        let modes = self.hazards.misread_samplers.get(&self.draft.origin(id))?;
        let near = self.draft.tree[id].at;
        Some(self.draft.name(modes, &near))
    }

    /// What stands for `call`, which was written as `id`, if it is given a sampler.
    pub(super) fn part_after_sampler(
        &mut self,
        id: ExprId,
        written: &[ExprId],
        call: ExprId,
    ) -> ExprId {
        let is_sampler = |&argument: &ExprId| {
            let converted = self.draft.typing.conversions.get(&argument);
            converted.or(self.ty(argument)) == Some(&Ty::Sampler)
        };
        if !written.iter().any(is_sampler) || self.points_loosely(id) {
            return call;
        }
        let (apart, near) = (self.support.fence(APART, MERGES), self.draft.tree[call].at);
        let apart = self.draft.name(apart, &near);
        self.followed_by(id, call, apart)
    }

    /// The same for a private sampler, which nothing need use.
    pub(super) fn part_after_initializer(&mut self, sampler: DeclaratorId) {
        let Some(Initializer::Single(modes)) = self.draft.tree[sampler].initializer else {
            return;
        };
        let near = self.draft.tree[modes].at;
        let function = self.support.need("OCL_EXT_SAMPLER", |support| {
            format!(
                "#if {MERGES}\n#define $(m) ({{ sampler_t ocl_ext_sampler = m; {}; ocl_ext_sampler; }})\n\
                 #else\n#define $(m) m\n#endif",
                support.fence(APART, MERGES)
            )
        });
        let modes = self.draft.expr("(", &near, ExprKind::Paren(modes));
        let made = self.draft.call(&function, vec![modes], &near);
        self.draft.tree[sampler].initializer = Some(Initializer::Single(made));
    }

    /// What reads at float coordinates. Intel's driver for CPUs crashes on one that is not finite, and on a read of
    /// integers from an image that holds none.
    pub(super) fn float_read(&mut self, text: &str, form: &Signature) -> Option<String> {
        let [image, _, at] = &form.params[..] else {
            return None;
        };
        let (image, at, result) = (&image.ty, &at.ty, &form.result.ty);
        let (Ty::Image(shape, _), Some((Scalar::Float, _))) = (image, at.as_number()) else {
            return None;
        };
        let test = match result.has_integer_lanes() {
            true => {
                "int t = get_image_channel_data_type(i); if (t < CLK_SIGNED_INT8 || t > CLK_UNSIGNED_INT32) return 0; "
            }
            false => "",
        };
        Some(self.support.need(format!("ocl_ext_{text}_{shape:?}"), |_| {
            format!(
                "#if {IS_INTEL_CPU}\n\
                 static inline __attribute__((always_inline)) {result} $({image} i, sampler_t s, {at} c) \
                 {{ {test}return {text}(i, s, fmin(fmax(c, -1e30f), 1e30f)); }}\n\
                 #else\n#define $ {text}\n#endif"
            )
        }))
    }
}
