//! What a typed kernel takes for each kind of parameter, and the untyped form that all of it becomes.

use std::borrow::Cow;

use crate::memory::{Buffer, Readable, Region, Writable};
use crate::types::{Element, bytes_of};

/// One argument, with its type already checked.
#[derive(Clone, Debug)]
pub enum Arg<'a> {
    /// None from the caller: the parameter is static, computed, or part of a matrix.
    Supplied,
    /// A value's bytes.
    Value(Cow<'a, [u8]>),
    /// Local memory, in elements.
    Local(usize),
    /// A buffer.
    Buffer(Cow<'a, Region>),
    /// One of `ocl`'s buffers, of which only the driver knows the truth.
    Foreign(Cow<'a, ocl::core::Mem>),
}

impl<'a> Arg<'a> {
    /// A value.
    #[inline]
    pub fn value<T: Element>(value: &'a T) -> Self {
        Self::Value(Cow::Borrowed(bytes_of(std::slice::from_ref(value))))
    }

    /// The same argument, which now keeps alive what it borrowed.
    pub(super) fn into_owned(self) -> Arg<'static> {
        fn own<T: ToOwned + ?Sized>(borrowed: Cow<'_, T>) -> Cow<'static, T> {
            Cow::Owned(borrowed.into_owned())
        }
        match self {
            Self::Supplied => Arg::Supplied,
            Self::Value(bytes) => Arg::Value(own(bytes)),
            Self::Local(len) => Arg::Local(len),
            Self::Buffer(region) => Arg::Buffer(own(region)),
            Self::Foreign(mem) => Arg::Foreign(own(mem)),
        }
    }

    /// The memory whose order of commands a launch takes part in.
    #[inline]
    pub(super) fn region(&self) -> Option<&Region> {
        match self {
            Self::Buffer(region) => Some(region),
            _ => None,
        }
    }
}

/// Anything but a plain value that can be an argument. It seals the public traits.
pub trait AsArg {
    /// The argument without its type.
    fn as_arg(&self) -> Arg<'_>;
}

/// The argument for a `local` pointer: room for so many of the pointer's elements in each work-group.
///
/// ```
/// let scratch = ocl_core_ext::Local::new(256);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Local(usize);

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
pub trait BufferRef<P>: AsArg {}

/// What a `global P *` takes by `&mut`: a buffer of `P` that kernels may write. See [`BufferRef`] for an example.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed for a pointer that writes `{P}`",
    label = "expected a `Buffer<{P}>` that is not `ReadOnly`"
)]
pub trait BufferMut<P>: AsArg {}

impl<T, A> AsArg for Buffer<T, A> {
    #[inline]
    fn as_arg(&self) -> Arg<'_> {
        Arg::Buffer(Cow::Borrowed(&self.region))
    }
}

#[diagnostic::do_not_recommend]
impl<P, T: Pointee<P>, A: Readable> BufferRef<P> for Buffer<T, A> {}
#[diagnostic::do_not_recommend]
impl<P, T: Pointee<P>, A: Writable> BufferMut<P> for Buffer<T, A> {}

impl<T: ocl::OclPrm> AsArg for ocl::Buffer<T> {
    #[inline]
    fn as_arg(&self) -> Arg<'_> {
        Arg::Foreign(Cow::Borrowed(self.as_core()))
    }
}

#[diagnostic::do_not_recommend]
impl<P, T: ocl::OclPrm + Pointee<P>> BufferRef<P> for ocl::Buffer<T> {}
#[diagnostic::do_not_recommend]
impl<P, T: ocl::OclPrm + Pointee<P>> BufferMut<P> for ocl::Buffer<T> {}

/// `T` and nothing else. Generated code takes values through it, so that a type error can name the parameter.
pub trait Exactly<T> {
    /// The value.
    fn get(self) -> T;
}

impl<T> Exactly<T> for T {
    #[inline]
    fn get(self) -> T {
        self
    }
}
