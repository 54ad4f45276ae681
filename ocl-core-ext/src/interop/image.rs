//! Conversions to and from the `image` crate's buffers.

use std::ops::Deref;

use image::{ImageBuffer, Luma, LumaA, Primitive};

use crate::device::Queue;
use crate::driver::{Error, Result};
use crate::memory::pixel::{Channel, Luminance, Pixel, R, Ra, Rgba};
use crate::memory::{Access, Image2d, Matrix, MatrixLayout};
use crate::types::{Element, bytes_of, bytes_of_mut, zeroed_vec};

type Picture<P> = ImageBuffer<P, Vec<<P as image::Pixel>::Subpixel>>;

/// A pixel type whose bytes are those of one of `image`'s.
pub trait HasTwin: Pixel {
    /// That one.
    type Twin: image::Pixel<Subpixel: Element>;
}

macro_rules! twins {
    ($($ours:ident = $theirs:ty;)*) => {$(
        impl<C: Channel<Number: Primitive>> HasTwin for $ours<C>
        where
            $theirs: image::Pixel<Subpixel = C::Number>,
        {
            type Twin = $theirs;
        }
    )*};
}

twins! {
    R = Luma<C::Number>;
    Luminance = Luma<C::Number>;
    Ra = LumaA<C::Number>;
    Rgba = image::Rgba<C::Number>;
}

/// With the feature `image`. `R` and `Luminance` pair with its `Luma`, `Ra` with `LumaA`, and `Rgba` with `Rgba`.
impl<P: HasTwin, A: Access> Image2d<P, A> {
    /// An image with a copy of `picture`.
    ///
    /// # Errors
    /// As for [`Image::new`](crate::Image::new).
    pub fn from_image<C>(queue: &Queue, picture: &ImageBuffer<P::Twin, C>) -> Result<Self>
    where
        C: Deref<Target = [<P::Twin as image::Pixel>::Subpixel]>,
    {
        let ([rows, cols], samples) = (size(picture), samples(picture));
        let mut pixels = zeroed_vec(rows * cols)?;
        bytes_of_mut(&mut pixels).copy_from_slice(bytes_of(samples));
        Self::new(queue, [cols, rows], Some(&pixels))
    }
}

impl<P: HasTwin, A, H> Image2d<P, A, H> {
    /// Waits for earlier commands, and returns all pixels as one of `image`'s buffers.
    ///
    /// # Errors
    /// As for [`to_vec`](Self::to_vec).
    pub fn to_image(&self) -> Result<Picture<P::Twin>> {
        let pixels = self.to_vec()?;
        let mut samples = zeroed_vec(pixels.len() * channels::<P::Twin>())?;
        bytes_of_mut(&mut samples).copy_from_slice(bytes_of(&pixels));
        picture(self.height(), self.width(), samples)
    }
}

/// With the feature `image`. A matrix takes any pixel type, RGB included.
impl<T: Element> Matrix<T> {
    /// A matrix with a copy of `picture`.
    ///
    /// # Errors
    /// As for [`Matrix::zeros`].
    pub fn from_image<P, C>(queue: &Queue, picture: &ImageBuffer<P, C>) -> Result<Self>
    where
        P: image::Pixel<Subpixel = T>,
        C: Deref<Target = [T]>,
    {
        Self::from_slice(
            queue,
            MatrixLayout::from(size(picture)).channels(channels::<P>()),
            samples(picture),
        )
    }
}

impl<T: Element, A, H> Matrix<T, A, H> {
    /// Waits for earlier commands, and returns the rows of all slices as one of `image`'s buffers.
    ///
    /// # Errors
    /// `P` has another number of channels, a side is more than `u32::MAX`, or as for [`to_vec`](Self::to_vec).
    pub fn to_image<P: image::Pixel<Subpixel = T>>(&self) -> Result<Picture<P>> {
        if self.channels() != channels::<P>() {
            return Err(Error::invalid(format_args!(
                "a {self:?} is no picture in {}, which has {}",
                P::COLOR_MODEL,
                channels::<P>()
            )));
        }
        picture(
            self.rows().saturating_mul(self.slices()),
            self.cols(),
            self.to_vec()?,
        )
    }
}

fn channels<P: image::Pixel>() -> usize {
    P::CHANNEL_COUNT.into()
}

/// Rows and columns.
fn size<P: image::Pixel, C: Deref<Target = [P::Subpixel]>>(
    picture: &ImageBuffer<P, C>,
) -> [usize; 2] {
    [picture.height() as usize, picture.width() as usize]
}

/// The container may have more than the picture's own.
fn samples<P: image::Pixel, C: Deref<Target = [P::Subpixel]>>(
    picture: &ImageBuffer<P, C>,
) -> &[P::Subpixel] {
    let [rows, cols] = size(picture);
    &picture.as_raw()[..rows * cols * channels::<P>()]
}

fn picture<P: image::Pixel>(
    rows: usize,
    cols: usize,
    samples: Vec<P::Subpixel>,
) -> Result<Picture<P>> {
    let size = u32::try_from(cols).ok().zip(u32::try_from(rows).ok());
    size.and_then(|(width, height)| ImageBuffer::from_raw(width, height, samples))
        .ok_or_else(|| {
            Error::invalid(format_args!(
                "{rows} rows of {cols} columns are more than a picture can have"
            ))
        })
}
