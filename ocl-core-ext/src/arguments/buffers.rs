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

/// An element that a pointer to `P` may point to.
pub trait Pointee<P> {}

impl<T: Element> Pointee<T> for T {}
impl<T: Element> Pointee<Void> for T {}

/// Memory for a pointer to `P` that is read or written, as `Q` says. It seals the public traits, which
/// another crate could otherwise implement for any argument, with a struct of its own as `P`.
pub trait PointsTo<P, Q> {}

impl<P, T: Pointee<P>, A: Readable, H> PointsTo<P, ReadOnly> for Buffer<T, A, H> {}
impl<P, T: Pointee<P>, A: Writable, H: Mutable> PointsTo<P, WriteOnly> for Buffer<T, A, H> {}
impl<P, Q, T: OclElement<Ours: Pointee<P>>> PointsTo<P, Q> for ocl::Buffer<T> {}

/// What a `global const P *` or a `constant P *` takes by `&`: a buffer of `P` that kernels may read.
///
/// ```
/// # use ocl_core_ext::{BufferMut, BufferRef, Result, kernels};
/// kernels!(unsafe mod m, source = "
///     //@ global = [min(len(to), len(from))]
///     kernel void copy(global int *to, global const int *from) {
///         to[get_global_id(0)] = from[get_global_id(0)];
///     }");
///
/// fn copy(kernel: &m::Copy, to: &mut impl BufferMut<i32>, from: &impl BufferRef<i32>) -> Result<()> {
///     kernel.args(to, from).launch()
/// }
/// # fn main() {}
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed for a pointer that reads `{P}`",
    label = "expected a `Buffer<{P}>` that is not `WriteOnly`"
)]
pub trait BufferRef<P>: AsArg + PointsTo<P, ReadOnly> {}

/// What a `global P *` takes by `&mut`: a buffer of `P` that kernels may write. See [`BufferRef`] for an example.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed for a pointer that writes `{P}`",
    label = "expected a `Buffer<{P}>` that is not `ReadOnly`"
)]
pub trait BufferMut<P>: AsArg + PointsTo<P, WriteOnly> {}

impl<T, A, H> AsArg for Buffer<T, A, H> {
    #[inline]
    fn as_arg(&self) -> Arg<'_> {
        Arg::Buffer(&self.region)
    }
}

#[diagnostic::do_not_recommend]
impl<P, T: Pointee<P>, A: Readable, H> BufferRef<P> for Buffer<T, A, H> {}
#[diagnostic::do_not_recommend]
impl<P, T: Pointee<P>, A: Writable, H: Mutable> BufferMut<P> for Buffer<T, A, H> {}

impl<T: OclElement> AsArg for ocl::Buffer<T> {
    #[inline]
    fn as_arg(&self) -> Arg<'_> {
        Arg::Foreign(self.as_core(), align_of::<T::Ours>())
    }
}

#[diagnostic::do_not_recommend]
impl<P, T: OclElement<Ours: Pointee<P>>> BufferRef<P> for ocl::Buffer<T> {}
#[diagnostic::do_not_recommend]
impl<P, T: OclElement<Ours: Pointee<P>>> BufferMut<P> for ocl::Buffer<T> {}
