//! Rounding that adds no items: what all guards share, and the rounding of `unsafe` kernels.
//!
//! An `unsafe` kernel's body may hold any syntax, so it is scanned and copied as tokens. A checked one
//! gets its guard from [`passes`](crate::passes).

mod copies;
mod ids;
mod scan;
mod shift;
mod support;

pub(crate) use copies::{axes_in_helpers, axes_used, copies};
pub(crate) use ids::{
    BARE_ID, HIDE_ID, HIDE_LOCAL_ID, HIDE_NARROW_ID, THREAD_ID, define_ids, ids_as_given,
};
pub(crate) use scan::scan;
pub(crate) use shift::{shift_parameters, shifted_pointer, whole_buffer};
pub(crate) use support::{
    ALIGNED, CALLER, ID, INSIDE, IS_CPU, IS_INTEL_CPU, IS_NVIDIA, IS_POCL, IS_POCL_3, PREAMBLE,
    RESERVE, SIZE, SIZED_BUILTIN_PREFIX, SIZES, VARY, ZERO, axes_macro, is_any_cpu,
    reset_floating_point, support,
};
