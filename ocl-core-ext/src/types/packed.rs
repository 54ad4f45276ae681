//! The field types that give a Rust struct a device's layout.

use std::fmt;

use bytemuck::{Pod, Zeroable};

use super::Element;
use super::layout::Layout;

/// `N` bytes between the fields of a struct. All padding compares equal.
///
/// ```
/// use ocl_core_ext::{Element, Float4, Padding};
///
/// #[derive(Default, Element)]
/// #[repr(C)]
/// struct Particle {
///     position: Float4,
///     mass: f32,
///     _pad: Padding<12>,
/// }
/// let heavy = Particle { mass: 9.0, ..Default::default() };
/// ```
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Padding<const N: usize>([u8; N]);

impl<const N: usize> Padding<N> {
    /// Padding of zero bytes.
    pub const ZERO: Self = Self([0; N]);
}

impl<const N: usize> Default for Padding<N> {
    fn default() -> Self {
        Self::ZERO
    }
}

impl<const N: usize> PartialEq for Padding<N> {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl<const N: usize> Eq for Padding<N> {}

impl<const N: usize> fmt::Debug for Padding<N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("..")
    }
}

// SAFETY: it is `N` bytes, of any value.
unsafe impl<const N: usize> Zeroable for Padding<N> {}
// SAFETY: as for `Zeroable`.
unsafe impl<const N: usize> Pod for Padding<N> {}
// SAFETY: as for `Zeroable`.
unsafe impl<const N: usize> Element for Padding<N> {
    const LAYOUT: &'static Layout = <[u8; N]>::LAYOUT;
}

/// A field of a packed struct, where Rust's `repr(packed)` cannot give the device's layout.
///
/// ```
/// use ocl_core_ext::{Float4, Unaligned};
///
/// let field = Unaligned(Float4::splat(1.0));
/// assert_eq!(align_of_val(&field), 1);
/// assert_eq!(field.get(), Float4::splat(1.0));
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C, packed)]
pub struct Unaligned<T: Copy>(pub T);

impl<T: Copy> Unaligned<T> {
    /// A copy of the value, since it cannot be borrowed.
    pub const fn get(self) -> T {
        self.0
    }
}

// SAFETY: it is exactly the bytes of a `T`.
unsafe impl<T: Pod> Zeroable for Unaligned<T> {}
// SAFETY: as for `Zeroable`.
unsafe impl<T: Pod> Pod for Unaligned<T> {}
// SAFETY: as for `Zeroable`.
unsafe impl<T: Element + Copy> Element for Unaligned<T> {
    const LAYOUT: &'static Layout = T::LAYOUT;
}
