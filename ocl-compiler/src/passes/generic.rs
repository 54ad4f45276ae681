//! Pointers that become generic. NVIDIA's compiler may never end if it sees such a conversion of a `global` or `local`
//! pointer that it has loaded, so there it is made in assembly.

use super::support::Support;
use crate::Scalar;
use crate::rounding::IS_NVIDIA;
use crate::tree::{Builtin, Signature, Space, Ty, Type, Typed};

/// What the conversion calls the pointer that it is given.
const FROM: &str = "ocl_ext_from";

/// The parameter that a built-in function has only as a generic pointer, with its pointee: that of `get_fence`, or an expected value's.
pub(super) fn generic_parameter(builtin: Builtin, form: &Signature) -> Option<(usize, &Type)> {
    let position = match builtin {
        Builtin::FenceOf => 0,
        Builtin::AtomicObject => 1,
        _ => return None,
    };
    Some((position, form.params.get(position)?.ty.pointee()?))
}

/// The macro that takes a generic pointer's type and a pointer to this space, and gives what stands for the pointer where
/// it is about to become generic. Other spaces need none.
pub(super) fn to_generic(support: &mut Support, space: Space) -> Option<String> {
    let window = match space {
        Space::Global => "global",
        Space::Local => "shared",
        _ => return None,
    };
    Some(support.need(format!("OCL_EXT_GENERIC_{space}"), |_| {
        format!(
            "#if {IS_NVIDIA}\n#define $(T, p) ({{ __auto_type {FROM} = (p); void *ocl_ext_to; \
             __asm__(\"cvta.{window}.u64 %0, %1;\" : \"=l\"(ocl_ext_to) : \"l\"((unsigned long){FROM})); (T)ocl_ext_to; }})\n\
             #else\n#define $(T, p) (p)\n#endif"
        )
    }))
}

/// The type of a pointer or an array once it is generic, as [`to_generic`] takes it.
/// A struct may have no name, and a typedef may change an alignment, so it is mostly taken from a value.
pub(super) fn generic_type(pointer: &Typed) -> String {
    let Some(mut own) = pointer.ty.pointee() else {
        return String::new();
    };
    let place = pointer.place.filter(|_| pointer.ty.is_array());
    let mut is_volatile = own.qualifiers.is_volatile || place.is_some_and(|own| own.is_volatile);
    let (mut stars, mut lengths) = (String::from("*"), String::new());
    while let Ty::Array(element, _) | Ty::OpenArray(element) = &own.ty {
        lengths += &match own.ty {
            Ty::Array(_, len) => format!("[{len}]"),
            _ => "[]".into(),
        };
        stars.push('*');
        own = element;
        is_volatile |= own.qualifiers.is_volatile;
    }
    let element = match &own.ty {
        Ty::Record(_) if own.ty.record_body().is_none() => "void".into(),
        ty @ (Ty::Void | Ty::Opaque(_) | Ty::Number(Scalar::Half, _)) => ty.to_string(),
        _ => format!("__typeof__(((void)0, {stars}{FROM}))"),
    };
    let volatile = if is_volatile { "volatile " } else { "" };
    format!("{volatile}{element} (*){lengths}")
}
