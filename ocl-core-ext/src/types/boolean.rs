//! OpenCL's `bool` in memory.

use std::fmt;

use super::Element;
use super::layout::{Layout, Shape};

/// OpenCL's `bool` in a buffer or a struct.
///
/// Rust's `bool` cannot be an element, since a device may write any byte. Here every byte but 0 is true.
///
/// ```
/// use ocl_core_ext::Bool;
///
/// assert!(Bool::from(true).get());
/// ```
#[derive(Clone, Copy, Default)]
#[repr(transparent)]
pub struct Bool(u8);

impl Bool {
    /// Its value.
    pub const fn get(self) -> bool {
        self.0 != 0
    }
}

impl From<bool> for Bool {
    fn from(value: bool) -> Self {
        Self(value.into())
    }
}

impl From<Bool> for bool {
    fn from(value: Bool) -> Self {
        value.get()
    }
}

impl PartialEq for Bool {
    fn eq(&self, other: &Self) -> bool {
        self.get() == other.get()
    }
}

impl PartialEq<bool> for Bool {
    fn eq(&self, other: &bool) -> bool {
        self.get() == *other
    }
}

impl Eq for Bool {}

impl fmt::Debug for Bool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.get().fmt(f)
    }
}

// SAFETY: it is one byte, of any value.
unsafe impl bytemuck::Zeroable for Bool {}
// SAFETY: as for `Zeroable`.
unsafe impl bytemuck::Pod for Bool {}
// SAFETY: as for `Zeroable`.
unsafe impl Element for Bool {
    const LAYOUT: &'static Layout = &Layout::new::<Self>("bool", Shape::Builtin);
}
