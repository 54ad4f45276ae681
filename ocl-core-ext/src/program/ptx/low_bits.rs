//! Arithmetic on integers of which only the lowest bits are known.

/// The lowest `count` bits of an integer are those of `value`, whose others are zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct LowBits {
    count: u32,
    value: u64,
}

impl LowBits {
    pub const UNKNOWN: Self = Self { count: 0, value: 0 };

    fn new(count: u32, value: u64) -> Self {
        Self {
            count: count.min(64),
            value: value & !u64::MAX.unbounded_shl(count),
        }
    }

    pub fn exactly(value: u64) -> Self {
        Self::new(64, value)
    }

    /// Any number that ends in so many zeros.
    pub fn ending_in_zeros(count: u32) -> Self {
        Self::new(count, 0)
    }

    pub fn count(self) -> u32 {
        self.count
    }

    /// How many zeros it certainly ends in.
    pub fn zeros(self) -> u32 {
        self.value.trailing_zeros().min(self.count)
    }

    /// What is left in a type of this width, however that is widened again.
    pub fn narrowed(self, width: u32) -> Self {
        Self::new(self.count.min(width), self.value)
    }

    /// What holds of both.
    pub fn either(self, other: Self) -> Self {
        (self.narrowed(other.count)).narrowed((self.value ^ other.value).trailing_zeros())
    }

    /// The result of an operation in which no bit depends on higher ones.
    pub fn combined(self, other: Self, operation: fn(u64, u64) -> u64) -> Self {
        let count = self.count.min(other.count);
        Self::new(count, operation(self.value, other.value))
    }

    pub fn plus(self, other: Self) -> Self {
        self.combined(other, u64::wrapping_add)
    }

    pub fn times(self, other: Self) -> Self {
        let count = (self.count + other.zeros()).min(other.count + self.zeros());
        Self::new(count, self.value.wrapping_mul(other.value))
    }

    pub fn and(self, other: Self) -> Self {
        let known = |own: Self| Self::new(own.count, u64::MAX).value;
        let zeros = (known(self) & !self.value) | (known(other) & !other.value);
        let value = self.value & other.value;
        Self::new((zeros | value).trailing_ones(), value)
    }

    pub fn shifted_right(self, by: u32) -> Self {
        Self::new(self.count.saturating_sub(by), self.value.unbounded_shr(by))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_known_of_a_result_is_true_whatever_the_unknown_bits_are() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut known = 0;
        for _ in 0..20_000 {
            let [(x, a), (y, b)] = [(); 2].map(|()| {
                let value = rng.u64(..) << rng.u32(..6);
                let count = [rng.u32(..8), rng.u32(..=64)][rng.usize(..2)];
                (value, LowBits::exactly(value).narrowed(count))
            });
            let by = rng.u32(..70);
            for (result, low) in [
                (x.wrapping_add(y), a.plus(b)),
                (x.wrapping_mul(y), a.times(b)),
                (x & y, a.and(b)),
                (x, a.either(b)),
                (y, a.either(b)),
                (x.unbounded_shr(by), a.shifted_right(by)),
            ] {
                assert_eq!(LowBits::exactly(result).narrowed(low.count), low);
                known += low.count.min(1);
            }
        }
        assert!(known > 80_000, "{known}");
    }
}
