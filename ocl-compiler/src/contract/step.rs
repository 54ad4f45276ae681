//! The one language in which annotations and bounds state the numbers that a launch works out.
//!
//! A table is a list of steps, each of which uses only earlier ones. No step can fail: one that has
//! no value gives [`Step::UNKNOWN`], which spreads to all that uses it and meets no check.

use super::facts::{Property, WorkSize};
use super::operator::Fault;

/// The position of a [`Step`] in its table, and so of its value.
pub(crate) type Slot = u32;

/// One number that depends on the launch alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Step {
    /// A constant, or [`Step::UNKNOWN`].
    Int(i128),
    /// No value, for this reason.
    Fault(Fault),
    /// A property of the argument of the parameter with this index.
    Param(usize, Property),
    /// A work size along an axis.
    Work(WorkSize, usize),
    /// A function of earlier values.
    Operation(Operation),
}

/// A function of earlier values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Operation {
    Apply(Calc, Slot, Slot),
    /// The second value if the first is known to be negative, and otherwise the third.
    IfNegative(Slot, Slot, Slot),
    /// C's `a ? b : c`. The value that is passed over may be unknown.
    Select(Slot, Slot, Slot),
}

/// A function over the integers. Division by 0 gives 0, since a check or a
/// [`Fault`] of its own rules it out.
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
    /// 1 if the first is below the second, and else 0. The next three are the other comparisons.
    Less,
    AtMost,
    Equal,
    Unequal,
}

impl Step {
    /// Stands for a value that is too large to hold, for a fault, or for a bound that does not exist.
    pub const UNKNOWN: i128 = i128::MIN;

    /// Its value, given the inputs of a launch and the values of the steps before it.
    pub(crate) fn evaluate(
        &self,
        property: impl Fn(usize, Property) -> i128,
        size: impl Fn(WorkSize, usize) -> i128,
        earlier: &[i128],
    ) -> i128 {
        match *self {
            Self::Int(value) => value,
            Self::Fault(_) => Self::UNKNOWN,
            Self::Param(index, which) => property(index, which),
            Self::Work(which, axis) => size(which, axis),
            Self::Operation(operation) => operation.evaluate(earlier),
        }
    }
}

impl Operation {
    #[inline(always)]
    pub(crate) fn evaluate(self, values: &[i128]) -> i128 {
        let at = |slot: Slot| values[slot as usize];
        match self {
            Self::Apply(calc, a, b) => calc.apply(at(a), at(b)),
            Self::IfNegative(test, a, b) => at(if is_negative(at(test)) { a } else { b }),
            Self::Select(test, a, b) => match at(test) {
                Step::UNKNOWN => Step::UNKNOWN,
                0 => at(b),
                _ => at(a),
            },
        }
    }

    /// The values that it uses, from left to right. One may come twice.
    pub(crate) fn operands(self) -> [Slot; 3] {
        match self {
            Self::Apply(_, a, b) => [a, b, b],
            Self::IfNegative(test, a, b) | Self::Select(test, a, b) => [test, a, b],
        }
    }

    /// The same operation in a table where each slot is at the place that `moved` gives.
    pub(crate) fn relocated(self, moved: &[Slot]) -> Self {
        self.with_operands(self.operands().map(|slot| moved[slot as usize]))
    }

    pub(crate) fn with_operands(self, [a, b, c]: [Slot; 3]) -> Self {
        match self {
            Self::Apply(calc, ..) => Self::Apply(calc, a, b),
            Self::IfNegative(..) => Self::IfNegative(a, b, c),
            Self::Select(..) => Self::Select(a, b, c),
        }
    }
}

#[inline]
pub(super) fn is_negative(value: i128) -> bool {
    value < 0 && value != Step::UNKNOWN
}

impl Calc {
    /// The result, or [`Step::UNKNOWN`].
    #[inline(always)]
    pub(crate) fn apply(self, a: i128, b: i128) -> i128 {
        // Most values fit 64 bits, and then the commonest functions need no test for overflow.
        if let (Ok(a), Ok(b)) = (i64::try_from(a), i64::try_from(b)) {
            let (wide_a, wide_b) = (i128::from(a), i128::from(b));
            match self {
                Self::Add => return wide_a + wide_b,
                Self::Sub => return wide_a - wide_b,
                Self::Mul => return wide_a * wide_b,
                Self::Min | Self::Least => return a.min(b).into(),
                Self::Max => return a.max(b).into(),
                _ => {}
            }
        }
        self.apply_to_any(a, b)
    }

    #[inline(never)]
    fn apply_to_any(self, a: i128, b: i128) -> i128 {
        if a.min(b) == Step::UNKNOWN {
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
            Self::Mul => a.checked_mul(b),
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
            Self::Less => Some((a < b).into()),
            Self::AtMost => Some((a <= b).into()),
            Self::Equal => Some((a == b).into()),
            Self::Unequal => Some((a != b).into()),
        };
        value.unwrap_or(Step::UNKNOWN)
    }
}
