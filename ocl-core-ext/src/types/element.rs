//! The trait of everything that a buffer can hold or a kernel can take by value.

use std::alloc;
use std::marker::PhantomData;

use super::layout::{Layout, Shape};
use super::message::Message;
use crate::driver::{Error, ErrorKind, Result};

/// A type that has the same bytes on the host and on the device.
///
/// The scalars, the vectors, [`Bool`](crate::Bool), arrays of elements and generated structs are
/// elements. Your own struct becomes one with [`#[derive(Element)]`](derive@crate::Element), which
/// is the only way to implement the trait.
///
/// ```
/// use ocl_core_ext::{Element, Float4};
///
/// assert_eq!(u8::CL_NAME, "uchar");
/// assert_eq!(<[Float4; 6]>::CL_NAME, "float4[6]");
/// ```
///
/// # Safety
/// - Every pattern of bits is a value, so nothing that a device writes is invalid.
/// - The type has no implicit padding, so no uninitialised byte goes to the device.
/// - It holds no pointer and no cell.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot cross to an OpenCL device",
    label = "not an `Element`",
    note = "use a number of a fixed size, a vector such as `Float4`, `Bool` for `bool`, an array of those, or a struct with `#[derive(Element)]`"
)]
pub unsafe trait Element: Sized + Send + Sync + 'static {
    /// The type's name in OpenCL C, such as `float4`. For your own struct it is the Rust name.
    const CL_NAME: &'static str = Self::LAYOUT.name;

    /// What it is made of, for code that writes OpenCL C for any element.
    const LAYOUT: &'static Layout;
}

macro_rules! scalars {
    ($($rust:ty: $name:literal,)*) => {$(
        // SAFETY: a number has no padding, and every pattern of bits is one.
        unsafe impl Element for $rust {
            const LAYOUT: &'static Layout = &Layout::new::<Self>($name, Shape::Builtin);
        }
    )*};
}

scalars! {
    i8: "char", u8: "uchar", i16: "short", u16: "ushort", i32: "int", u32: "uint",
    i64: "long", u64: "ulong", half::f16: "half", f32: "float", f64: "double",
}

struct ArrayName<T, const N: usize>(PhantomData<T>);

impl<T: Element, const N: usize> ArrayName<T, N> {
    const TEXT: &'static Message = &T::LAYOUT.array_name(N);
}

// SAFETY: an array is its elements, with nothing between them.
unsafe impl<T: Element, const N: usize> Element for [T; N] {
    const LAYOUT: &'static Layout =
        &Layout::new::<Self>(ArrayName::<T, N>::TEXT.as_str(), Shape::Array(T::LAYOUT, N));
}

#[inline]
pub(crate) fn bytes_of<T: Element>(items: &[T]) -> &[u8] {
    // SAFETY: an element has no padding, so all of these bytes are initialised.
    unsafe { std::slice::from_raw_parts(items.as_ptr().cast(), size_of_val(items)) }
}

pub(crate) fn bytes_of_mut<T: Element>(items: &mut [T]) -> &mut [u8] {
    // SAFETY: as in `bytes_of`, and whatever is written makes valid elements.
    unsafe { std::slice::from_raw_parts_mut(items.as_mut_ptr().cast(), size_of_val(items)) }
}

/// `len` elements of zero bits, or an error where `vec!` would abort.
pub(crate) fn zeroed_vec<T: Element>(len: usize) -> Result<Vec<T>> {
    const { assert!(size_of::<T>() > 0, "an element cannot have size 0") };
    let lacking = || {
        let message = format!(
            "the host has no room for {len} elements of `{}`",
            T::CL_NAME
        );
        Error::new(ErrorKind::OutOfMemory, message)
    };
    if len == 0 {
        return Ok(Vec::new());
    }
    let layout = alloc::Layout::array::<T>(len).map_err(|_| lacking())?;
    // SAFETY: the size is not 0.
    let start = unsafe { alloc::alloc_zeroed(layout) };
    if start.is_null() {
        return Err(lacking());
    }
    // SAFETY: the global allocator gave room for exactly `len` elements, and zero bits are valid ones.
    Ok(unsafe { Vec::from_raw_parts(start.cast(), len, len) })
}

/// Reads a member of a generated union from its bytes.
pub fn read_member<T: Element, const N: usize>(bytes: &[u8; N]) -> T {
    const { assert!(size_of::<T>() <= N) };
    // SAFETY: there are enough bytes, and any bits are an element.
    unsafe { bytes.as_ptr().cast::<T>().read_unaligned() }
}

/// Writes a member of a generated union over the start of its bytes.
pub fn write_member<T: Element, const N: usize>(mut bytes: [u8; N], member: T) -> [u8; N] {
    const { assert!(size_of::<T>() <= N) };
    bytes[..size_of::<T>()].copy_from_slice(bytes_of(&[member]));
    bytes
}
