//! What a reading assumed of the device's compiler.

use super::list::Text;

/// Something that only the device's compiler knows, with the answer that a reading used.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Question {
    /// A condition in which only the compiler's own macros are left, such as
    /// `defined(cl_khr_fp64)`, or one on a size, such as `sizeof(bool) == 1`.
    pub condition: Text,
    /// Whether it holds.
    pub answer: bool,
}
