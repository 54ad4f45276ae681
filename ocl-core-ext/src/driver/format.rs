//! An image's format as a value.

use std::fmt;

use ocl::ffi;
use ocl_core_ext_compiler::PixelClass;

macro_rules! codes {
    ($(#[$doc:meta])* $name:ident { $($variant:ident = $code:ident, $number:literal;)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        #[repr(u32)]
        pub enum $name {
            $(#[doc = concat!("`", stringify!($code), "`.")] $variant = ffi::$code,)*
        }

        impl $name {
            fn from_code(code: u32) -> Option<Self> {
                [$(Self::$variant),*].into_iter().find(|&known| known as u32 == code)
            }

            /// Its channels, or the bytes of one.
            const fn number(self) -> usize {
                match self {
                    $(Self::$variant => $number,)*
                }
            }
        }
    };
}

codes! {
    /// The channels of a pixel, in the order of memory. See [`ImageFormat`] for an example.
    ChannelOrder {
        R = CL_R, 1;
        A = CL_A, 1;
        Intensity = CL_INTENSITY, 1;
        Luminance = CL_LUMINANCE, 1;
        Rg = CL_RG, 2;
        Ra = CL_RA, 2;
        Rgb = CL_RGB, 3;
        Rgba = CL_RGBA, 4;
        Bgra = CL_BGRA, 4;
        Argb = CL_ARGB, 4;
    }
}

codes! {
    /// How a channel is stored. See [`ImageFormat`] for an example.
    ChannelType {
        Snorm8 = CL_SNORM_INT8, 1;
        Snorm16 = CL_SNORM_INT16, 2;
        Unorm8 = CL_UNORM_INT8, 1;
        Unorm16 = CL_UNORM_INT16, 2;
        Unorm565 = CL_UNORM_SHORT_565, 2;
        Unorm555 = CL_UNORM_SHORT_555, 2;
        Unorm101010 = CL_UNORM_INT_101010, 4;
        I8 = CL_SIGNED_INT8, 1;
        I16 = CL_SIGNED_INT16, 2;
        I32 = CL_SIGNED_INT32, 4;
        U8 = CL_UNSIGNED_INT8, 1;
        U16 = CL_UNSIGNED_INT16, 2;
        U32 = CL_UNSIGNED_INT32, 4;
        F16 = CL_HALF_FLOAT, 2;
        F32 = CL_FLOAT, 4;
    }
}

/// A channel order and a channel type.
///
/// ```
/// use ocl_core_ext::pixel::{Pixel, Rgba, Unorm8};
/// use ocl_core_ext::{ChannelOrder, ChannelType, ImageFormat};
///
/// let format = ImageFormat::new(ChannelOrder::Rgba, ChannelType::Unorm8);
/// assert_eq!((format, format.pixel_size()), (Rgba::<Unorm8>::FORMAT, 4));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct ImageFormat {
    /// Its channels.
    pub order: ChannelOrder,
    /// How each is stored.
    pub channel: ChannelType,
}

impl ImageFormat {
    /// The format with these parts.
    pub const fn new(order: ChannelOrder, channel: ChannelType) -> Self {
        Self { order, channel }
    }

    /// The bytes of one pixel.
    pub const fn pixel_size(self) -> usize {
        match self.channel {
            ChannelType::Unorm565 | ChannelType::Unorm555 | ChannelType::Unorm101010 => {
                self.channel.number()
            }
            _ => self.order.number() * self.channel.number(),
        }
    }

    pub(super) fn from_codes([order, channel]: [u32; 2]) -> Option<Self> {
        Some(Self::new(
            ChannelOrder::from_code(order)?,
            ChannelType::from_code(channel)?,
        ))
    }

    pub(super) fn codes(self) -> [u32; 2] {
        [self.order as u32, self.channel as u32]
    }

    /// What kernels read and write it as.
    pub(crate) fn class(self) -> PixelClass {
        class(self.codes())
    }
}

/// What kernels read and write a format as, given its codes.
pub(super) fn class([_, channel]: [u32; 2]) -> PixelClass {
    match channel {
        ffi::CL_SIGNED_INT8..=ffi::CL_SIGNED_INT32 => PixelClass::Int,
        ffi::CL_UNSIGNED_INT8..=ffi::CL_UNSIGNED_INT32 => PixelClass::Uint,
        _ => PixelClass::Float,
    }
}

/// As its pixel type is written, such as `Rgba<f32>`.
impl fmt::Display for ImageFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut channel = format!("{:?}", self.channel);
        if !channel.contains("norm") {
            channel.make_ascii_lowercase();
        }
        write!(f, "{:?}<{channel}>", self.order)
    }
}
