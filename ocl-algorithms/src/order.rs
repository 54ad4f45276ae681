//! The order of numbers, as masks that turn their bits into unsigned keys; see `kernels/order.cl`.
//!
//! The masks are arguments, so one program serves all numbers of a size, and none needs `double`.

use ocl_core_ext::Ulong4;

use crate::number::{Encoding, Number, Representation};

/// The default is that of unsigned integers, which are their own keys.
#[derive(Clone, Copy, Default)]
pub struct Order {
    /// Inverted in every number.
    flip: u64,
    /// Inverted in a negative number: the magnitude of a float.
    magnitude: u64,
    /// A greater magnitude is that of a NaN.
    infinity: u64,
}

impl Order {
    /// For floats, that of `total_cmp`.
    pub fn ascending<T: Number>() -> Self {
        let sign = sign::<T>();
        let (flip, magnitude, infinity) = match T::ENCODING {
            Encoding::Unsigned => (0, 0, 0),
            Encoding::Signed => (sign, 0, 0),
            Encoding::Float(infinity) => (sign, sign - 1, infinity),
        };
        Self {
            flip,
            magnitude,
            infinity,
        }
    }

    pub fn reversed(self) -> Self {
        Self {
            flip: !self.flip,
            ..self
        }
    }

    pub fn number_of<T: Number>(self, key: T::Bits) -> T {
        let bits = key.to_low_bits() ^ self.flip;
        match bits & sign::<T>() {
            0 => T::from_low_bits(bits),
            _ => T::from_low_bits(bits ^ self.magnitude),
        }
    }

    /// The kernels' parameter `order`.
    pub fn masks(self) -> Ulong4 {
        Ulong4::new(self.flip, self.magnitude, self.infinity, 0)
    }
}

fn sign<T>() -> u64 {
    1 << (8 * size_of::<T>() - 1)
}
