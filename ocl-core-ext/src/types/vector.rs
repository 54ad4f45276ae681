//! OpenCL's vectors with the device's size and alignment, which `ocl`'s types lack.

use std::fmt;
use std::ops::{Deref, DerefMut};

use half::f16;

use super::Element;
use super::layout::{Layout, Shape};
use super::value::ValueOf;

macro_rules! vector {
    ($name:ident, $cl:literal, $scalar:ty, $lanes:literal of $stored:literal, align $align:literal $(, $lane:ident)*) => {
        #[doc = concat!("OpenCL's `", $cl, $lanes, "`. It dereferences to the array of its lanes, which a kernel takes in its place.")]
        ///
        /// ```
        #[doc = concat!("let vector = ocl_core_ext::", stringify!($name), "::default();")]
        #[doc = concat!("assert_eq!((vector.len(), align_of_val(&vector)), (", $lanes, ", ", $align, "));")]
        /// ```
        #[derive(Clone, Copy, Default)]
        #[repr(C, align($align))]
        pub struct $name {
            lanes: [$scalar; $lanes],
            unused: [$scalar; $stored - $lanes],
        }

        impl $name {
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

        impl From<[$scalar; $lanes]> for $name {
            #[inline]
            fn from(lanes: [$scalar; $lanes]) -> Self {
                Self::from_array(lanes)
            }
        }

        impl ValueOf<$name> for [$scalar; $lanes] {
            #[inline]
            fn get(self) -> $name {
                self.into()
            }
        }

        impl From<$name> for [$scalar; $lanes] {
            #[inline]
            fn from(vector: $name) -> Self {
                vector.lanes
            }
        }

        impl Deref for $name {
            type Target = [$scalar; $lanes];

            #[inline]
            fn deref(&self) -> &Self::Target {
                &self.lanes
            }
        }

        impl DerefMut for $name {
            #[inline]
            fn deref_mut(&mut self) -> &mut Self::Target {
                &mut self.lanes
            }
        }

        impl PartialEq for $name {
            #[inline]
            fn eq(&self, other: &Self) -> bool {
                self.lanes == other.lanes
            }
        }

        impl fmt::Debug for $name {
            #[inline]
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.lanes.fmt(f)
            }
        }

        const _: () = assert!($stored * size_of::<$scalar>() == $align);

        // SAFETY: its numbers fill it whole, as is asserted above, and any bits are numbers.
        unsafe impl bytemuck::Zeroable for $name {}
        // SAFETY: as for `Zeroable`.
        unsafe impl bytemuck::Pod for $name {}
        // SAFETY: as for `Zeroable`.
        unsafe impl ocl::OclPrm for $name {}
        // SAFETY: as for `Zeroable`.
        unsafe impl Element for $name {
            const LAYOUT: &'static Layout =
                &Layout::new::<Self>(concat!($cl, $lanes), Shape::Builtin);
        }
    };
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
    ($(
        $cl:literal: $scalar:ty,
        $v2:ident $v3:ident $v4:ident $v8:ident $v16:ident,
        align $a2:literal $a4:literal $a8:literal $a16:literal;
    )*) => {$(
        vector!($v2, $cl, $scalar, 2 of 2, align $a2, x, y);
        vector!($v3, $cl, $scalar, 3 of 4, align $a4, x, y, z);
        vector!($v4, $cl, $scalar, 4 of 4, align $a4, x, y, z, w);
        vector!($v8, $cl, $scalar, 8 of 8, align $a8);
        vector!($v16, $cl, $scalar, 16 of 16, align $a16);
    )*};
}

families! {
    "char": i8, Char2 Char3 Char4 Char8 Char16, align 2 4 8 16;
    "uchar": u8, Uchar2 Uchar3 Uchar4 Uchar8 Uchar16, align 2 4 8 16;
    "short": i16, Short2 Short3 Short4 Short8 Short16, align 4 8 16 32;
    "ushort": u16, Ushort2 Ushort3 Ushort4 Ushort8 Ushort16, align 4 8 16 32;
    "half": f16, Half2 Half3 Half4 Half8 Half16, align 4 8 16 32;
    "int": i32, Int2 Int3 Int4 Int8 Int16, align 8 16 32 64;
    "uint": u32, Uint2 Uint3 Uint4 Uint8 Uint16, align 8 16 32 64;
    "float": f32, Float2 Float3 Float4 Float8 Float16, align 8 16 32 64;
    "long": i64, Long2 Long3 Long4 Long8 Long16, align 16 32 64 128;
    "ulong": u64, Ulong2 Ulong3 Ulong4 Ulong8 Ulong16, align 16 32 64 128;
    "double": f64, Double2 Double3 Double4 Double8 Double16, align 16 32 64 128;
}
