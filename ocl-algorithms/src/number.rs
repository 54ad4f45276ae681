//! The types that can be summed and sorted.

use ocl_core_ext::Element;
use ocl_core_ext::bytemuck::Pod;

/// An integer of 8 to 64 bits, `f32` or `f64`. No other type can implement it.
///
/// ```
/// use ocl_core_ext::{Buffer, Result};
/// use ocl_core_ext_algorithms::{self as alg, Number};
///
/// fn range<T: Number>(x: &Buffer<T>) -> Result<Option<(T, T)>> {
///     Ok(alg::min(x)?.zip(alg::max(x)?))
/// }
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a number that can be summed or sorted",
    note = "use an integer of 8 to 64 bits, `f32` or `f64`"
)]
pub trait Number: Element + Copy + Representation {}

/// How a number's bits are read.
#[derive(Clone, Copy)]
pub enum Encoding {
    Unsigned,
    Signed,
    /// With the bits of +∞.
    Float(u64),
}

/// Seals [`Number`]. Types whose bits are treated alike share their programs.
pub trait Representation: Pod {
    /// The unsigned integer of its size.
    type Bits: Number;
    /// The type in which it is added and multiplied: an unsigned integer wraps as a signed one does.
    type Summand: Number;

    const ENCODING: Encoding;
    /// The identity of addition, which for a float is −0.
    const IDENTITY: Self;

    /// The number that the low bits spell.
    fn from_low_bits(bits: u64) -> Self;
    fn to_low_bits(self) -> u64;
}

macro_rules! numbers {
    ($($number:ty: $bits:ty, $summand:ty, $encoding:expr, $identity:expr;)*) => {$(
        impl Number for $number {}

        impl Representation for $number {
            type Bits = $bits;
            type Summand = $summand;

            const ENCODING: Encoding = $encoding;
            const IDENTITY: Self = $identity;

            fn from_low_bits(bits: u64) -> Self {
                Self::from_ne_bytes((bits as $bits).to_ne_bytes())
            }

            fn to_low_bits(self) -> u64 {
                <$bits>::from_ne_bytes(self.to_ne_bytes()).into()
            }
        }
    )*};
}

numbers! {
    u8: u8, u8, Encoding::Unsigned, 0;
    u16: u16, u16, Encoding::Unsigned, 0;
    u32: u32, u32, Encoding::Unsigned, 0;
    u64: u64, u64, Encoding::Unsigned, 0;
    i8: u8, u8, Encoding::Signed, 0;
    i16: u16, u16, Encoding::Signed, 0;
    i32: u32, u32, Encoding::Signed, 0;
    i64: u64, u64, Encoding::Signed, 0;
    f32: u32, f32, Encoding::Float(f32::INFINITY.to_bits() as u64), -0.0;
    f64: u64, f64, Encoding::Float(f64::INFINITY.to_bits()), -0.0;
}
