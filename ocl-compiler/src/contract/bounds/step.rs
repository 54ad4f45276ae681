//! The numbers that a launch works out.

use crate::contract::{Facts, WorkSize};

/// The position of a [`Step`], and so of its value.
pub(crate) type Slot = u32;

/// One number that depends on the launch alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Step {
    /// A constant, or [`Step::UNKNOWN`].
    Int(i128),
    /// An entry of a parameter's [`Fact`](crate::contract::Fact).
    Param(usize, usize),
    /// A work size along an axis.
    Work(WorkSize, usize),
    /// A function of two earlier values.
    Apply(Calc, Slot, Slot),
    /// The second value if the first is known to be negative, and otherwise the third.
    IfNegative(Slot, Slot, Slot),
}

/// A function over the integers. Division by 0 gives 0, since a [`Check`] of its own rules it out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Calc {
    Add,
    Sub,
    Mul,
    /// Division towards zero.
    Quot,
    /// Division towards minus infinity.
    Floor,
    Rem,
    /// The first times two to the power of the second, which is clamped to `0..=64`.
    Shl,
    And,
    Or,
    Xor,
    /// All the bits up to the highest that either has, or 0 if one is negative.
    Fill,
    Min,
    Max,
    /// The better of two upper bounds: as `Min`, but an unknown one gives way to the other.
    Least,
}

impl Step {
    /// Stands for a value that is too large to hold, or for a bound that does not exist.
    pub const UNKNOWN: i128 = i128::MIN;

    /// Its value, given those of the steps before it.
    #[inline]
    pub(crate) fn evaluate(&self, facts: &Facts<'_>, earlier: &[i128]) -> i128 {
        match *self {
            Self::Int(value) => value,
            Self::Param(index, entry) => facts.params[index][entry],
            Self::Work(size, axis) => size.of(facts, axis),
            Self::Apply(calc, a, b) => calc.apply(earlier[a as usize], earlier[b as usize]),
            Self::IfNegative(test, then, otherwise) => {
                let negative = is_negative(earlier[test as usize]);
                earlier[if negative { then } else { otherwise } as usize]
            }
        }
    }
}

#[inline]
pub(super) fn is_negative(value: i128) -> bool {
    value < 0 && value != Step::UNKNOWN
}

impl Calc {
    /// The result, or [`Step::UNKNOWN`].
    #[inline]
    pub(crate) fn apply(self, a: i128, b: i128) -> i128 {
        if a == Step::UNKNOWN || b == Step::UNKNOWN {
            // The marker is the least `i128`, so `max` picks the other one.
            return if self == Self::Least {
                a.max(b)
            } else {
                Step::UNKNOWN
            };
        }
        let value = match self {
            Self::Quot | Self::Floor | Self::Rem if b == 0 => Some(0),
            Self::Add => a.checked_add(b),
            Self::Sub => a.checked_sub(b),
            Self::Mul => match (i64::try_from(a), i64::try_from(b)) {
                // One instruction, where the test for overflow takes forty.
                (Ok(a), Ok(b)) => Some(i128::from(a) * i128::from(b)),
                _ => a.checked_mul(b),
            },
            Self::Quot => Some(a / b),
            Self::Floor if b > 0 && b & (b - 1) == 0 => Some(a >> b.trailing_zeros()),
            Self::Floor => Some((a * b.signum()).div_euclid(b.abs())),
            Self::Rem => Some(a % b),
            Self::Shl => a.checked_mul(1 << b.clamp(0, 64)),
            Self::And => Some(a & b),
            Self::Or => Some(a | b),
            Self::Xor => Some(a ^ b),
            Self::Fill if a | b <= 0 => Some(0),
            Self::Fill => Some(i128::MAX >> ((a | b).leading_zeros() - 1)),
            Self::Min | Self::Least => Some(a.min(b)),
            Self::Max => Some(a.max(b)),
        };
        value.unwrap_or(Step::UNKNOWN)
    }
}
