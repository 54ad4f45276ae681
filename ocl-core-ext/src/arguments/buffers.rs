//! What a typed kernel takes for a pointer.

use super::borrowed::{Arg, AsArg};
use super::foreign::OclElement;
use crate::memory::{Buffer, Mutable, ReadOnly, Readable, Writable, WriteOnly};
use crate::types::Element;

/// The argument for a `local` pointer: room for so many of the pointer's elements in each work-group.
///
/// ```
/// let scratch = ocl_core_ext::Local::new(256);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Local(pub(super) usize);

impl Local {
    /// Room for `len` elements.
    pub const fn new(len: usize) -> Self {
        Self(len)
    }
}

impl AsArg for Local {
    #[inline]
    fn as_arg(&self) -> Arg<'_> {
        Arg::Local(self.0)
    }
}

/// The pointee of `void *`, which takes a buffer of any element. Its `len(…)` counts bytes.
///
/// ```
/// use ocl_core_ext::{Buffer, BufferRef, Void};
///
/// fn untyped(buffer: &Buffer<f32>) -> &impl BufferRef<Void> {
///     buffer
/// }
/// ```
#[derive(Debug)]
pub enum Void {}

/// What a pointer points to, if its memory may hold `T`. The pointee is `Self`, so that `T` is inferred from it.
pub trait Pointee<T> {
    /// The bytes of what `len(…)` counts.
    const UNIT: usize;
}

impl<T: Element> Pointee<T> for T {
    const UNIT: usize = size_of::<T>();
}

impl<T: Element> Pointee<T> for Void {
    const UNIT: usize = 1;
}

/// The length of a buffer behind a pointer to `P`. The public traits share it, so that a type with both has one `len`.
pub trait Length<P> {
    /// The number of elements, or of bytes if `P` is [`Void`].
    fn len(&self) -> usize;

    /// Whether it has no elements.
    fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

impl<P: Pointee<T>, T, A, H> Length<P> for Buffer<T, A, H> {
    fn len(&self) -> usize {
        self.region.bytes() / P::UNIT
    }
}

impl<P: Pointee<T::Ours>, T: OclElement> Length<P> for ocl::Buffer<T> {
    fn len(&self) -> usize {
        self.len().saturating_mul(size_of::<T>()) / P::UNIT
    }
}

/// Memory for a pointer to `P` that is read or written, as `Q` says. It seals the public traits, which
/// another crate could otherwise implement for any argument, with a struct of its own as `P`.
pub trait PointsTo<P, Q> {}

impl<P: Pointee<T>, T, A: Readable, H> PointsTo<P, ReadOnly> for Buffer<T, A, H> {}
impl<P: Pointee<T>, T, A: Writable, H: Mutable> PointsTo<P, WriteOnly> for Buffer<T, A, H> {}
impl<P: Pointee<T::Ours>, Q, T: OclElement> PointsTo<P, Q> for ocl::Buffer<T> {}

/// What a `global const P *` or a `constant P *` takes by `&`: a buffer of `P` that kernels may read.
///
/// It has `len()` and `is_empty()`. As `len(…)` in an annotation does, they count elements, or bytes if `P` is [`Void`].
///
/// ```
/// # use ocl_core_ext::{BufferMut, BufferRef, Result, kernels};
/// kernels!(mod m, source = "
///     kernel void copy(global int *to, global const int *from) {
///         to[get_global_id(0)] = from[get_global_id(0)];
///     }");
///
/// fn copy(kernel: &m::Copy, to: &mut impl BufferMut<i32>, from: &impl BufferRef<i32>) -> Result<()> {
///     let len = to.len().min(from.len());
///     kernel.args(to, from).run(1, [len], None, false)
/// }
/// # fn main() {}
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed for a pointer that reads `{P}`",
    label = "expected a `Buffer<{P}>` that is not `WriteOnly`"
)]
pub trait BufferRef<P>: AsArg + Length<P> + PointsTo<P, ReadOnly> {}

/// What a `global P *` takes by `&mut`: a buffer of `P` that kernels may write.
///
/// It has `len()` and `is_empty()`, as [`BufferRef`] does. See there for an example.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed for a pointer that writes `{P}`",
    label = "expected a `Buffer<{P}>` that is not `ReadOnly`"
)]
pub trait BufferMut<P>: AsArg + Length<P> + PointsTo<P, WriteOnly> {}

impl<T, A, H> AsArg for Buffer<T, A, H> {
    #[inline]
    fn as_arg(&self) -> Arg<'_> {
        Arg::Buffer(&self.region)
    }
}

#[diagnostic::do_not_recommend]
impl<P: Pointee<T>, T, A: Readable, H> BufferRef<P> for Buffer<T, A, H> {}
#[diagnostic::do_not_recommend]
impl<P: Pointee<T>, T, A: Writable, H: Mutable> BufferMut<P> for Buffer<T, A, H> {}

impl<T: OclElement> AsArg for ocl::Buffer<T> {
    #[inline]
    fn as_arg(&self) -> Arg<'_> {
        Arg::Foreign(self.as_core(), align_of::<T::Ours>())
    }
}

#[diagnostic::do_not_recommend]
impl<P: Pointee<T::Ours>, T: OclElement> BufferRef<P> for ocl::Buffer<T> {}
#[diagnostic::do_not_recommend]
impl<P: Pointee<T::Ours>, T: OclElement> BufferMut<P> for ocl::Buffer<T> {}
