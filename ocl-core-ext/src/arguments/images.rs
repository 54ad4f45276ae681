//! What a typed kernel takes for an image or a sampler.

use ocl_core_ext_compiler::{ImageAccess, PixelClass};

use super::borrowed::{Arg, AsArg};
use super::buffers::{Pointee, Void};
use super::image_type::ImageParam;
use crate::memory::pixel::{Channel, Dynamic, Pixel};
use crate::memory::shape::Shape;
use crate::memory::{Image, Mutable, ReadOnly, ReadWrite, Readable, Sampler, Writable, WriteOnly};

fn param<S: Shape, C: Class, Q: Qualifier>() -> ImageParam {
    ImageParam {
        shape: S::KIND,
        access: Q::ACCESS,
        class: C::CLASS,
    }
}

/// What a kernel uses an image's pixels as.
pub trait Class {
    /// None for `Void`.
    const CLASS: Option<PixelClass>;
}

impl Class for f32 {
    const CLASS: Option<PixelClass> = Some(PixelClass::Float);
}

impl Class for i32 {
    const CLASS: Option<PixelClass> = Some(PixelClass::Int);
}

impl Class for u32 {
    const CLASS: Option<PixelClass> = Some(PixelClass::Uint);
}

impl Class for Void {
    const CLASS: Option<PixelClass> = None;
}

/// A parameter's access qualifier.
pub trait Qualifier {
    /// It as a value.
    const ACCESS: ImageAccess;
}

impl Qualifier for ReadOnly {
    const ACCESS: ImageAccess = ImageAccess::ReadOnly;
}

impl Qualifier for WriteOnly {
    const ACCESS: ImageAccess = ImageAccess::WriteOnly;
}

impl Qualifier for ReadWrite {
    const ACCESS: ImageAccess = ImageAccess::ReadWrite;
}

/// Pixels that may be used as `C`.
pub trait Suits<C> {}

impl<C: Pointee<<P::Channel as Channel>::Class>, P: Pixel> Suits<C> for P {}
impl<C> Suits<C> for Dynamic {}

/// An image for a parameter of this shape, class and qualifier. It seals the public traits.
pub trait AsImage<S, C, Q>: Send + Sync {
    /// The argument without its type.
    fn as_image(&self) -> Arg<'_>;
}

/// What a `read_only` image of the [shape](crate::shape) `S` takes by `&`.
///
/// `C` is what the kernel reads its pixels as: `f32`, `i32` or `u32`, or [`Void`] where that is not plain.
///
/// ```
/// # use ocl_core_ext::{ImageMut, ImageRef, Result, kernels, shape::D2};
/// kernels!(unsafe mod m, source = "
///     //@ global = [width(to), height(to)]
///     //@ requires width(from) == width(to) && height(from) == height(to)
///     kernel void copy(write_only image2d_t to, read_only image2d_t from) {
///         int2 at = (int2)(get_global_id(0), get_global_id(1));
///         write_imagef(to, at, read_imagef(from, at));
///     }");
///
/// fn copy(kernel: &m::Copy, to: &mut impl ImageMut<D2, f32>, from: &impl ImageRef<D2, f32>) -> Result<()> {
///     kernel.args(to, from).launch()
/// }
/// # fn main() {}
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed for an image of the shape `{S}` that is read as `{C}`",
    label = "expected an image of that shape and class that is not `WriteOnly`"
)]
pub trait ImageRef<S, C>: AsImage<S, C, ReadOnly> {}

/// What a `write_only` image takes by `&mut`, or with [`ReadWrite`] as `Q` a `read_write` one. See [`ImageRef`] for an example.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed for an image of the shape `{S}` that is written as `{C}`",
    label = "expected an image of that shape and class that is not `ReadOnly`"
)]
pub trait ImageMut<S, C, Q = WriteOnly>: AsImage<S, C, Q> {}

impl<S: Shape, C: Class, Q: Qualifier, P, A, H> AsImage<S, C, Q> for Image<S, P, A, H> {
    #[inline]
    fn as_image(&self) -> Arg<'_> {
        Arg::Image(&self.surface, param::<S, C, Q>())
    }
}

#[diagnostic::do_not_recommend]
impl<S: Shape, C: Class, P: Suits<C>, A: Readable, H> ImageRef<S, C> for Image<S, P, A, H> {}
#[diagnostic::do_not_recommend]
impl<S: Shape, C: Class, P: Suits<C>, A: Writable, H: Mutable> ImageMut<S, C>
    for Image<S, P, A, H>
{
}
#[diagnostic::do_not_recommend]
impl<S: Shape, C: Class, P: Suits<C>, H: Mutable> ImageMut<S, C, ReadWrite>
    for Image<S, P, ReadWrite, H>
{
}

impl<S: Shape, C: Class, Q: Qualifier, T: ocl::OclPrm> AsImage<S, C, Q> for ocl::Image<T> {
    fn as_image(&self) -> Arg<'_> {
        Arg::ForeignImage(self.as_core(), param::<S, C, Q>())
    }
}

#[diagnostic::do_not_recommend]
impl<S: Shape, C: Class, T: ocl::OclPrm> ImageRef<S, C> for ocl::Image<T> {}
#[diagnostic::do_not_recommend]
impl<S: Shape, C: Class, T: ocl::OclPrm> ImageMut<S, C> for ocl::Image<T> {}
#[diagnostic::do_not_recommend]
impl<S: Shape, C: Class, T: ocl::OclPrm> ImageMut<S, C, ReadWrite> for ocl::Image<T> {}

/// What a `sampler_t` takes by `&`: a [`Sampler`] or an `ocl::Sampler`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed for a `sampler_t`",
    label = "expected a `Sampler`"
)]
pub trait SamplerRef: AsArg {}

impl AsArg for Sampler {
    #[inline]
    fn as_arg(&self) -> Arg<'_> {
        Arg::Sampler(self)
    }
}

impl AsArg for ocl::Sampler {
    fn as_arg(&self) -> Arg<'_> {
        Arg::ForeignSampler(self)
    }
}

impl SamplerRef for Sampler {}
impl SamplerRef for ocl::Sampler {}
