//! What a typed kernel takes for a `//@ matrix`.

use super::borrowed::{Arg, AsArg};
use super::buffers::{Pointee, PointsTo};
use crate::memory::matrix::Frame;
use crate::memory::{Matrix, Mutable, ReadOnly, Readable, Writable, WriteOnly};

/// A matrix as the arguments that it fills. It seals the public traits.
pub trait AsMatrix: Send + Sync {
    #[doc(hidden)]
    fn untyped(&self) -> (Arg<'_>, &Frame);

    /// The argument for the pointer of a matrix with these parts.
    #[inline]
    fn pointer(&self, parts: [bool; 6]) -> Arg<'_> {
        let (pointer, frame) = self.untyped();
        match require_slices(frame, parts) {
            Ok(()) => pointer,
            Err(why) => Arg::Refused(why),
        }
    }

    /// The argument for an entry of `MatrixParams::parts`.
    #[inline]
    fn part(&self, part: usize) -> Arg<'static> {
        Arg::Part(part, self.untyped().1.parts()[part])
    }
}

/// Refuses a matrix of which a kernel with these parts would see only one slice.
#[inline]
pub(super) fn require_slices(frame: &Frame, parts: [bool; 6]) -> Result<(), &'static str> {
    let is_flat = !parts[0] && !parts[3] && parts.contains(&true);
    if is_flat && frame.parts()[3] != 1 {
        return Err(
            "is a matrix of two dimensions, and cannot take one of three unless it has exactly one slice",
        );
    }
    Ok(())
}

/// What a `//@ matrix` that the kernel only reads takes by `&`: a [`Matrix`] of `P`.
///
/// A pointer to `uchar` or `void` takes any element, and has [`Void`](crate::Void) as `P`.
///
/// ```
/// # use ocl_core_ext::{MatrixMut, MatrixRef, Result, Void, kernels};
/// kernels!(unsafe mod m, source = "
///     //@ matrix to(_, to_offset)
///     //@ matrix from(_, from_offset)
///     kernel void first(global int *to, int to_offset, global const uchar *from, int from_offset) {
///         to[to_offset / 4] = from[from_offset];
///     }");
///
/// fn first(kernel: &m::First, to: &mut impl MatrixMut<i32>, from: &impl MatrixRef<Void>) -> Result<()> {
///     kernel.args(to, from).run_task(false)
/// }
/// # fn main() {}
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed for a matrix that reads `{P}`",
    label = "expected a `Matrix<{P}>` that is not `WriteOnly`"
)]
pub trait MatrixRef<P>: AsMatrix + PointsTo<P, ReadOnly> {}

/// What a `//@ matrix` that the kernel writes takes by `&mut`. See [`MatrixRef`] for an example.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed for a matrix that writes `{P}`",
    label = "expected a `Matrix<{P}>` that is not `ReadOnly`"
)]
pub trait MatrixMut<P>: AsMatrix + PointsTo<P, WriteOnly> {}

impl<P: Pointee<T>, T, A: Readable, H> PointsTo<P, ReadOnly> for Matrix<T, A, H> {}
impl<P: Pointee<T>, T, A: Writable, H: Mutable> PointsTo<P, WriteOnly> for Matrix<T, A, H> {}

impl<T, A, H> AsMatrix for Matrix<T, A, H> {
    #[inline]
    fn untyped(&self) -> (Arg<'_>, &Frame) {
        (self.buffer.as_arg(), &self.frame)
    }
}

#[diagnostic::do_not_recommend]
impl<P: Pointee<T>, T, A: Readable, H> MatrixRef<P> for Matrix<T, A, H> {}
#[diagnostic::do_not_recommend]
impl<P: Pointee<T>, T, A: Writable, H: Mutable> MatrixMut<P> for Matrix<T, A, H> {}
