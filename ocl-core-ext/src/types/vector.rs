//! OpenCL's vectors with the device's size and alignment, which `ocl`'s types lack.

use std::fmt;
use std::ops::{Deref, DerefMut};

use half::f16;
use paste::paste;

use super::Element;
use super::layout::{Layout, Shape};
use super::value::ValueOf;

macro_rules! vector {
    ($family:ident, $scalar:ty, $lanes:literal of $stored:literal, align $align:literal $(, $lane:ident)*) => { paste! {
        #[doc = concat!("OpenCL's `", stringify!([<$family:lower $lanes>]), "`. It dereferences to the array of its lanes, which a kernel takes in its place.")]
        ///
        /// ```
        #[doc = concat!("let vector = ocl_core_ext::", stringify!([<$family $lanes>]), "::default();")]
        #[doc = concat!("assert_eq!((vector.len(), align_of_val(&vector)), (", $lanes, ", ", $align, "));")]
        /// ```
        #[derive(Clone, Copy, Default)]
        #[repr(C, align($align))]
        pub struct [<$family $lanes>] {
            lanes: [$scalar; $lanes],
            unused: [$scalar; $stored - $lanes],
        }

        impl [<$family $lanes>] {
            vector!(@new $scalar $(, $lane)*);

            /// The vector with these lanes.
            #[inline]
            pub const fn from_array(lanes: [$scalar; $lanes]) -> Self {
                Self { lanes, unused: [<$scalar>::from_ne_bytes([0; size_of::<$scalar>()]); $stored - $lanes] }
            }

            /// The vector with one value in every lane.
            #[inline]
            pub const fn splat(value: $scalar) -> Self {
                Self::from_array([value; $lanes])
            }

            /// Its lanes.
            #[inline]
            pub const fn to_array(self) -> [$scalar; $lanes] {
                self.lanes
            }
        }

        impl From<[$scalar; $lanes]> for [<$family $lanes>] {
            #[inline]
            fn from(lanes: [$scalar; $lanes]) -> Self {
                Self::from_array(lanes)
            }
        }

        impl ValueOf<[<$family $lanes>]> for [$scalar; $lanes] {
            #[inline]
            fn get(self) -> [<$family $lanes>] {
                self.into()
            }
        }

        impl From<[<$family $lanes>]> for [$scalar; $lanes] {
            #[inline]
            fn from(vector: [<$family $lanes>]) -> Self {
                vector.lanes
            }
        }

        impl Deref for [<$family $lanes>] {
            type Target = [$scalar; $lanes];

            #[inline]
            fn deref(&self) -> &Self::Target {
                &self.lanes
            }
        }

        impl DerefMut for [<$family $lanes>] {
            #[inline]
            fn deref_mut(&mut self) -> &mut Self::Target {
                &mut self.lanes
            }
        }

        impl PartialEq for [<$family $lanes>] {
            #[inline]
            fn eq(&self, other: &Self) -> bool {
                self.lanes == other.lanes
            }
        }

        impl fmt::Debug for [<$family $lanes>] {
            #[inline]
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.lanes.fmt(f)
            }
        }

        const _: () = assert!($stored * size_of::<$scalar>() == $align);

        // SAFETY: its numbers fill it whole, as is asserted above, and any bits are numbers.
        unsafe impl bytemuck::Zeroable for [<$family $lanes>] {}
        // SAFETY: as for `Zeroable`.
        unsafe impl bytemuck::Pod for [<$family $lanes>] {}
        // SAFETY: as for `Zeroable`.
        unsafe impl ocl::OclPrm for [<$family $lanes>] {}
        // SAFETY: as for `Zeroable`.
        unsafe impl Element for [<$family $lanes>] {
            const LAYOUT: &'static Layout =
                &Layout::new::<Self>(stringify!([<$family:lower $lanes>]), Shape::Builtin);
        }
    }};
    (@new $scalar:ty) => {};
    (@new $scalar:ty $(, $lane:ident)+) => {
        /// The vector with these lanes.
        #[inline]
        pub const fn new($($lane: $scalar),+) -> Self {
            Self::from_array([$($lane),+])
        }

        vector!(@lanes $scalar, 0 $(, $lane)+);
    };
    (@lanes $scalar:ty, $index:expr) => {};
    (@lanes $scalar:ty, $index:expr, $lane:ident $(, $rest:ident)*) => {
        #[doc = concat!("Its lane `", stringify!($lane), "`.")]
        #[inline]
        pub const fn $lane(self) -> $scalar {
            self.lanes[$index]
        }

        vector!(@lanes $scalar, $index + 1 $(, $rest)*);
    };
}

macro_rules! families {
    ($($family:ident: $scalar:ty, align $a2:literal $a4:literal $a8:literal $a16:literal;)*) => {$(
        vector!($family, $scalar, 2 of 2, align $a2, x, y);
        vector!($family, $scalar, 3 of 4, align $a4, x, y, z);
        vector!($family, $scalar, 4 of 4, align $a4, x, y, z, w);
        vector!($family, $scalar, 8 of 8, align $a8);
        vector!($family, $scalar, 16 of 16, align $a16);
    )*};
}

families! {
    Char: i8, align 2 4 8 16;
    Uchar: u8, align 2 4 8 16;
    Short: i16, align 4 8 16 32;
    Ushort: u16, align 4 8 16 32;
    Half: f16, align 4 8 16 32;
    Int: i32, align 8 16 32 64;
    Uint: u32, align 8 16 32 64;
    Float: f32, align 8 16 32 64;
    Long: i64, align 16 32 64 128;
    Ulong: u64, align 16 32 64 128;
    Double: f64, align 16 32 64 128;
}
