//! What is known of a number before any launch: a range whose ends may be infinite.

use crate::contract::{Calc, Step};

/// The integers from `low` to `high`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Interval {
    pub low: i128,
    pub high: i128,
}

/// An end at or beyond this is infinite. Two such ends can be added without overflow.
const FAR: i128 = 1 << 125;

impl Interval {
    pub const ALL: Self = Self {
        low: -FAR,
        high: FAR,
    };

    /// The range, widened where an end is too far out to hold.
    pub fn new(low: i128, high: i128) -> Self {
        let fit = |end: i128, least: i128, most: i128| match end {
            _ if end < least => least,
            _ if end > most => most,
            _ => end,
        };
        Self {
            low: fit(low, -FAR, FAR - 1),
            high: fit(high, 1 - FAR, FAR),
        }
    }

    pub fn point(value: i128) -> Self {
        if value == Step::UNKNOWN {
            Self::ALL
        } else {
            Self::new(value, value)
        }
    }

    /// The values of an integer type.
    pub fn of_bits(bits: u32, signed: bool) -> Self {
        let low = if signed { -(1 << (bits - 1)) } else { 0 };
        Self {
            low,
            high: low + (1 << bits) - 1,
        }
    }

    pub fn is_finite(self) -> bool {
        self.low > -FAR && self.high < FAR
    }

    pub fn contains(self, other: Self) -> bool {
        self.low <= other.low && other.high <= self.high
    }

    /// How many integers it holds.
    pub fn count(self) -> i128 {
        self.high - self.low + 1
    }

    pub fn hull(self, other: Self) -> Self {
        Self::new(self.low.min(other.low), self.high.max(other.high))
    }

    /// The part within `other`, or `other` if there is none.
    pub fn within(self, other: Self) -> Self {
        let (low, high) = (self.low.max(other.low), self.high.min(other.high));
        if low <= high {
            Self { low, high }
        } else {
            other
        }
    }

    pub fn plus(self, other: Self) -> Self {
        let low = if self.low == -FAR || other.low == -FAR {
            -FAR
        } else {
            self.low + other.low
        };
        let high = if self.high == FAR || other.high == FAR {
            FAR
        } else {
            self.high + other.high
        };
        Self::new(low, high)
    }

    pub fn times(self, other: Self) -> Self {
        let (a, b) = (
            self.low.saturating_mul(other.low),
            self.low.saturating_mul(other.high),
        );
        let (c, d) = (
            self.high.saturating_mul(other.low),
            self.high.saturating_mul(other.high),
        );
        let order = |x: i128, y: i128| if x < y { (x, y) } else { (y, x) };
        let ((a, b), (c, d)) = (order(a, b), order(c, d));
        Self::new(order(a, c).0, order(b, d).1)
    }

    fn magnitude(self) -> i128 {
        self.high.max(-self.low)
    }

    /// The results of `calc` on any two members.
    pub fn apply(self, calc: Calc, other: Self) -> Self {
        let (a, b) = (self, other);
        match calc {
            Calc::Add => a.plus(b),
            Calc::Sub => a.plus(Self::new(-b.high, -b.low)),
            Calc::Mul => a.times(b),
            Calc::Shl => a.times(Self::new(1 << b.low.clamp(0, 64), 1 << b.high.clamp(0, 64))),
            Calc::Quot | Calc::Floor if b.low > 0 => {
                let ends = |end: i128| match end.abs() {
                    FAR => Self::new(end, end).hull(Self::point(0)),
                    _ => Self::point(calc.apply(end, b.low))
                        .hull(Self::point(calc.apply(end, b.high))),
                };
                ends(a.low).hull(ends(a.high))
            }
            Calc::Quot | Calc::Floor if a.low >= 0 && b.low == 0 => Self::new(0, a.high),
            Calc::Quot | Calc::Floor => Self::new(-a.magnitude(), a.magnitude()),
            Calc::Rem => {
                let most = if b.is_finite() {
                    (b.magnitude() - 1).max(0)
                } else {
                    FAR
                };
                Self::new(a.low.clamp(-most, 0), a.high.clamp(0, most))
            }
            Calc::And if a.low >= 0 && b.low >= 0 => Self::new(0, a.high.min(b.high)),
            Calc::And if a.low >= 0 => Self::new(0, a.high),
            Calc::And if b.low >= 0 => Self::new(0, b.high),
            Calc::Fill => Self::new(0, Calc::Fill.apply(a.high.max(0), b.high.max(0))),
            Calc::And | Calc::Or | Calc::Xor => {
                let most = |side: Self| side.high.max(-side.low - 1);
                let high = Calc::Fill.apply(most(a), most(b));
                Self::new(
                    if a.low >= 0 && b.low >= 0 {
                        0
                    } else {
                        -high - 1
                    },
                    high,
                )
            }
            Calc::Min | Calc::Least => Self::new(a.low.min(b.low), a.high.min(b.high)),
            Calc::Less | Calc::AtMost | Calc::Equal | Calc::Unequal => Self::new(0, 1),
            Calc::Max => Self::new(a.low.max(b.low), a.high.max(b.high)),
        }
    }
}
