//! The ids and sizes of a launch, as checked kernels get them from a driver.
//!
//! Intel's vectoriser takes an id for an `int`, and drops the shifts by which an optimiser has narrowed one, as if nothing could
//! wrap. It does that only to what uses the id directly, so kernels add a zero to it. The sum has the width in
//! which the kernel wants it, or the driver would not see that neighbours lie next to each other.
//!
//! PoCL tells its optimiser that the offsets and the third size are small if the first two sizes are. NVIDIA's driver
//! keeps all in an `int` but a global id along the first axis. A build for the ranges in which a driver is wrong puts global
//! ids and sizes together from their parts.

use super::support::{IS_INTEL_CPU, IS_NVIDIA, IS_POCL, ZERO};

/// The macro that passes on a local id.
pub(crate) const HIDE_LOCAL_ID: &str = "OCL_EXT_HIDE_LOCAL_ID";

/// The macros that pass on a global id, and one that is about to be narrowed.
pub(crate) const HIDE_ID: &str = "OCL_EXT_HIDE_ID";
pub(crate) const HIDE_NARROW_ID: &str = "OCL_EXT_HIDE_NARROW_ID";

/// The macro that gives a global id as it is, for a test that the driver is to make a bound of. It takes a variable
/// that holds the id, its type, and the axis.
pub(crate) const BARE_ID: &str = "OCL_EXT_BARE_ID";

/// The macro that gives the hidden global id along an axis, also after [`ids_as_given`].
pub(crate) const THREAD_ID: &str = "OCL_EXT_THREAD_ID";

/// The zeros differ, so that they do not cancel. The driver knows early that an offset is the same for all items, and
/// then joins their loads of vectors. A kernel's own calls for that axis are hidden from it.
const HIDDEN: &str = "\
#if IS_INTEL_CPU
INLINE ocl_ext_hide_local_id(size_t id) { return (int)id + (int)ZERO; }
INLINE ocl_ext_hide_narrow_id(size_t id) { return (int)id + (int)(ZERO >> 2); }
INLINE ocl_ext_hide_id(size_t id) { return id + (get_global_offset(2) >> 63); }
#define OCL_EXT_HIDE_LOCAL_ID ocl_ext_hide_local_id
#define OCL_EXT_HIDE_ID ocl_ext_hide_id
#define OCL_EXT_HIDE_NARROW_ID ocl_ext_hide_narrow_id
#define OCL_EXT_BARE_ID(variable, type, d) (type)get_global_id(d)
#define OCL_EXT_THREAD_ID(d) ocl_ext_hide_id(get_global_id(d))
#else
#define OCL_EXT_HIDE_LOCAL_ID
#define OCL_EXT_HIDE_ID
#define OCL_EXT_HIDE_NARROW_ID
#define OCL_EXT_BARE_ID(variable, type, d) variable
#define OCL_EXT_THREAD_ID get_global_id
#endif
";

/// PoCL 7 sees through a `volatile` variable that is stored only once.
const FROM_PARTS: &str = "\
#if IS_POCL
INLINE ocl_ext_unbounded(size_t size) { volatile size_t cell = size; cell = cell; return cell; }
INLINE ocl_ext_global_offset(uint d) { return ocl_ext_unbounded(get_global_offset(d)); }
INLINE ocl_ext_num_groups(uint d) { return ocl_ext_unbounded(get_num_groups(d)); }
#define get_global_offset ocl_ext_global_offset
#define get_num_groups ocl_ext_num_groups
#elif IS_NVIDIA
INLINE ocl_ext_group_id(uint d) { return (uint)get_group_id(d); }
INLINE ocl_ext_num_groups(uint d) { return (uint)get_num_groups(d); }
#define get_group_id ocl_ext_group_id
#define get_num_groups ocl_ext_num_groups
#endif
#if IS_POCL || IS_NVIDIA || IS_INTEL_CPU
INLINE ocl_ext_global_size(uint d) { return d > 2 ? 1 : get_num_groups(d) * get_local_size(d); }
#define get_global_size ocl_ext_global_size
INLINE ocl_ext_place(uint d) { return get_group_id(d) * get_local_size(d) + OCL_EXT_HIDE_LOCAL_ID(get_local_id(d)); }
INLINE ocl_ext_global_id(uint d) { return get_global_offset(d) + ocl_ext_place(d); }
INLINE ocl_ext_global_linear_id(void) { \
return (ocl_ext_place(2) * get_global_size(1) + ocl_ext_place(1)) * get_global_size(0) + ocl_ext_place(0); }
#define get_global_id ocl_ext_global_id
#define get_global_linear_id ocl_ext_global_linear_id
#endif
";

/// Defines those macros, for the usual ranges or for all.
pub(crate) fn define_ids(is_far: bool) -> String {
    let text = match is_far {
        true => [HIDDEN, FROM_PARTS, &ids_as_given()].concat(),
        false => HIDDEN.into(),
    };
    text.replace("IS_INTEL_CPU", IS_INTEL_CPU)
        .replace("IS_POCL", IS_POCL)
        .replace("IS_NVIDIA", IS_NVIDIA)
        .replace(
            "INLINE",
            "static inline __attribute__((always_inline)) size_t",
        )
        .replace("ZERO", ZERO)
}

/// Redefines them for code whose global ids are hidden before it gets them. Only then does what is assumed of one hold for its uses.
pub(crate) fn ids_as_given() -> String {
    [
        (HIDE_ID, ""),
        (HIDE_NARROW_ID, ""),
        (BARE_ID, "(variable, type, d) variable"),
    ]
    .map(|(name, rest)| format!("#undef {name}\n#define {name}{rest}\n"))
    .concat()
}
