//! The pixel types of an [`Image`](crate::Image). Each ties a format to the element that the host sees.
//!
//! A pixel type is a channel order of a channel type:
//!
//! | Channel type | The host's number | Kernels use |
//! |---|---|---|
//! | `f32`, [`f16`](half::f16) | the same | `read_imagef`, `write_imagef` |
//! | [`Unorm8`], [`Unorm16`], [`Snorm8`], [`Snorm16`] | `u8`, `u16`, `i8`, `i16` | `read_imagef`, `write_imagef` |
//! | `i8`, `i16`, `i32` | the same | `read_imagei`, `write_imagei` |
//! | `u8`, `u16`, `u32` | the same | `read_imageui`, `write_imageui` |
//!
//! ```
//! use ocl_core_ext::pixel::{R, Rgba, Unorm8};
//! use ocl_core_ext::{Device, Image2d, Queue};
//!
//! let queue = Queue::new(&Device::best()?)?;
//! let photo = Image2d::<Rgba<Unorm8>>::from_slice(&queue, [1, 1], &[[255, 128, 0, 255]])?;
//! let depth = Image2d::<R<f32>>::from_slice(&queue, [2, 1], &[0.5, 2.0])?;
//! # Ok::<(), ocl_core_ext::Error>(())
//! ```

use std::marker::PhantomData;

use crate::driver::{ChannelOrder, ChannelType, ImageFormat};
use crate::types::Element;

mod sealed {
    pub trait Sealed: 'static {}
}

/// A channel type.
pub trait Channel: sealed::Sealed {
    /// What the host sees of it.
    type Number: Element + Copy;
    /// What kernels see of it: `f32`, `i32` or `u32`.
    type Class: Element;
    /// It as a value.
    const TYPE: ChannelType;
}

/// A [`Pixel`] type, or [`Dynamic`].
pub trait Storage: sealed::Sealed {
    /// What the host's slices hold: a pixel, or for [`Dynamic`] a byte.
    type Element: Element + Copy;
}

/// A pixel type whose format is known at compile time.
pub trait Pixel: Storage {
    /// Its channel type.
    type Channel: Channel;
    /// Its format.
    const FORMAT: ImageFormat;
}

/// The pixels of a format that is known only at run time, and checked then. The host sees their bytes.
///
/// ```
/// use ocl_core_ext::pixel::{Dynamic, R};
/// use ocl_core_ext::{ChannelOrder, ChannelType, Device, Image2d, ImageFormat, Queue};
///
/// let queue = Queue::new(&Device::best()?)?;
/// let format = ImageFormat::new(ChannelOrder::R, ChannelType::U16);
/// let image = Image2d::<Dynamic>::with_format(&queue, [1, 1], format, Some(&300u16.to_ne_bytes()))?;
/// assert_eq!(image.cast::<R<u16>>()?.to_vec()?, [300]);
/// assert!(image.cast::<R<i16>>().is_err());
/// # Ok::<(), ocl_core_ext::Error>(())
/// ```
#[derive(Debug)]
pub enum Dynamic {}

impl sealed::Sealed for Dynamic {}

impl Storage for Dynamic {
    type Element = u8;
}

/// A `u8` that kernels see as 0.0 to 1.0. See [the module](self) for an example.
#[derive(Debug)]
pub enum Unorm8 {}

/// A `u16` that kernels see as 0.0 to 1.0. See [the module](self) for an example.
#[derive(Debug)]
pub enum Unorm16 {}

/// An `i8` that kernels see as -1.0 to 1.0. See [the module](self) for an example.
#[derive(Debug)]
pub enum Snorm8 {}

/// An `i16` that kernels see as -1.0 to 1.0. See [the module](self) for an example.
#[derive(Debug)]
pub enum Snorm16 {}

macro_rules! channels {
    ($($channel:ty = $value:ident: $number:ty as $class:ty,)*) => {$(
        impl sealed::Sealed for $channel {}

        impl Channel for $channel {
            type Number = $number;
            type Class = $class;
            const TYPE: ChannelType = ChannelType::$value;
        }
    )*};
}

channels! {
    Unorm8 = Unorm8: u8 as f32, Unorm16 = Unorm16: u16 as f32,
    Snorm8 = Snorm8: i8 as f32, Snorm16 = Snorm16: i16 as f32,
    half::f16 = F16: half::f16 as f32, f32 = F32: f32 as f32,
    i8 = I8: i8 as i32, i16 = I16: i16 as i32, i32 = I32: i32 as i32,
    u8 = U8: u8 as u32, u16 = U16: u16 as u32, u32 = U32: u32 as u32,
}

macro_rules! orders {
    ($($order:ident: $element:ty, $doc:literal;)*) => {$(
        #[doc = concat!($doc, " See [the module](self) for an example.")]
        #[derive(Debug)]
        pub struct $order<C>(PhantomData<C>);

        impl<C: Channel> sealed::Sealed for $order<C> {}

        impl<C: Channel> Storage for $order<C> {
            type Element = $element;
        }

        impl<C: Channel> Pixel for $order<C> {
            type Channel = C;
            const FORMAT: ImageFormat = ImageFormat::new(ChannelOrder::$order, C::TYPE);
        }
    )*};
}

orders! {
    R: C::Number, "Red alone, as a number.";
    A: C::Number, "Alpha alone, as a number.";
    Intensity: C::Number, "One number for all four channels.";
    Luminance: C::Number, "One number for red, green and blue.";
    Rg: [C::Number; 2], "Red and green, as an array.";
    Ra: [C::Number; 2], "Red and alpha, as an array.";
    Rgba: [C::Number; 4], "Red, green, blue and alpha, as an array.";
    Bgra: [C::Number; 4], "Blue, green, red and alpha, as an array.";
    Argb: [C::Number; 4], "Alpha, red, green and blue, as an array.";
}
