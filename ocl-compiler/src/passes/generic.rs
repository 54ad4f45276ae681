//! Pointers to `global` or `local` memory that become generic. NVIDIA's compiler may never end if it sees
//! such a conversion of a pointer that it has loaded, so there it is made in assembly.

use super::support::Support;
use crate::rounding::IS_NVIDIA;
use crate::tree::{Builtin, Signature, Space, Type};

/// The parameter that a built-in function has only as a generic pointer, with its pointee: that of `get_fence`, or an expected value's.
pub(super) fn generic_parameter(builtin: Builtin, form: &Signature) -> Option<(usize, &Type)> {
    let position = match builtin {
        Builtin::FenceOf => 0,
        Builtin::AtomicObject => 1,
        _ => return None,
    };
    Some((position, form.params.get(position)?.ty.pointee()?))
}

/// The macro that takes a pointee's type and a pointer to this space, and gives what stands for the pointer where
/// it is about to become generic. Other spaces need none.
pub(super) fn to_generic(support: &mut Support, space: Space) -> Option<String> {
    let window = match space {
        Space::Global => "global",
        Space::Local => "shared",
        _ => return None,
    };
    Some(support.need(format!("OCL_EXT_GENERIC_{space}"), |_| {
        format!(
            "#if {IS_NVIDIA}\n#define $(T, p) ({{ T *ocl_ext_to; \
             __asm__(\"cvta.{window}.u64 %0, %1;\" : \"=l\"(ocl_ext_to) : \"l\"((unsigned long)(p))); ocl_ext_to; }})\n\
             #else\n#define $(T, p) (p)\n#endif"
        )
    }))
}
