//! The shapes of an [`Image`](crate::Image), one for each of OpenCL's image types.
//!
//! ```
//! use ocl_core_ext::{Image, pixel::R, shape::Shape};
//!
//! fn pixels<S: Shape>(image: &Image<S, R<f32>>) -> usize {
//!     image.size().as_ref().iter().product()
//! }
//! ```

use std::fmt::Debug;

use ocl_core_ext_compiler::ImageShape;

pub(crate) mod sealed {
    pub trait Kind: 'static {
        const KIND: super::ImageShape;
    }
}

/// One of the types in this module.
pub trait Shape: sealed::Kind {
    /// A size, an origin or a region: `[x]`, `[x, y]` or `[x, y, z]`. An array's layers are its last axis.
    type Size: Copy + Debug + Default + PartialEq + AsRef<[usize]> + AsMut<[usize]>;
}

/// What the library needs to know of a shape.
pub(crate) struct Traits {
    /// Its name in OpenCL C.
    pub name: &'static str,
    /// How many axes it has.
    pub rank: usize,
}

macro_rules! shapes {
    ($($shape:ident = $kind:ident, $name:literal, $rank:literal;)*) => {
        $(
            #[doc = concat!("The shape of an `", $name, "`. See [the module](self) for an example.")]
            #[derive(Debug)]
            pub enum $shape {}

            impl sealed::Kind for $shape {
                const KIND: ImageShape = ImageShape::$kind;
            }

            impl Shape for $shape {
                type Size = [usize; $rank];
            }
        )*

        pub(crate) fn traits(shape: ImageShape) -> Traits {
            match shape {
                $(ImageShape::$kind => Traits { name: $name, rank: $rank },)*
            }
        }
    };
}

shapes! {
    D1 = Image1d, "image1d_t", 1;
    D1Buffer = Image1dBuffer, "image1d_buffer_t", 1;
    D1Array = Image1dArray, "image1d_array_t", 2;
    D2 = Image2d, "image2d_t", 2;
    D2Array = Image2dArray, "image2d_array_t", 3;
    D3 = Image3d, "image3d_t", 3;
}
