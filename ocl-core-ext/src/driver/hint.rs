//! Telling the compiler which branches a launch seldom takes.

/// Has the branch that calls this laid out after the others. A driver's call empties the processor's
/// cache of instructions, so a launch costs by the length of the code that it touches.
#[cold]
#[inline(always)]
pub(crate) fn cold_path() {}
