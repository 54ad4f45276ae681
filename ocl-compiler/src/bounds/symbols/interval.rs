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
                let most = |side: Self| match side.is_finite() {
                    true => side.high.max(-side.low - 1),
                    false => FAR,
                };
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

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;

    const CALCS: [Calc; 18] = {
        use Calc::*;
        [
            Add, Sub, Mul, Quot, Floor, Rem, Shl, And, Or, Xor, Fill, Min, Max, Least, Less,
            AtMost, Equal, Unequal,
        ]
    };

    #[test]
    fn the_result_of_any_two_members_lies_in_the_result_of_their_intervals() {
        let mut rng = Rng::with_seed(1);
        for _ in 0..1500 {
            let [a, b] = [(); 2].map(|()| {
                let low = rng.i128(-20..20);
                Interval::new(low, low + rng.i128(0..12))
            });
            for calc in CALCS {
                let results =
                    (a.low..=a.high).flat_map(|x| (b.low..=b.high).map(move |y| calc.apply(x, y)));
                let exact = results.map(Interval::point).reduce(Interval::hull).unwrap();
                let found = a.apply(calc, b);
                assert!(found.contains(exact), "{calc:?} {a:?} {b:?}: {found:?}");
                if matches!(
                    calc,
                    Calc::Add | Calc::Sub | Calc::Mul | Calc::Shl | Calc::Min | Calc::Max
                ) {
                    assert_eq!(found, exact, "{calc:?} {a:?} {b:?}");
                }
            }
        }
    }

    #[test]
    fn ends_that_are_huge_or_infinite_neither_overflow_nor_narrow() {
        let mut rng = Rng::with_seed(2);
        for _ in 0..20_000 {
            let [(a, x), (b, y)] = [(); 2].map(|()| {
                let mut members = [(); 3].map(|()| {
                    rng.i128(i128::MIN + 1..) >> rng.choice([0, 1, 2, 3, 30, 63, 96, 125]).unwrap()
                });
                members.sort_unstable();
                (
                    Interval::new(members[0], members[2]),
                    members[rng.usize(..3)],
                )
            });
            for calc in CALCS {
                let (result, found) = (calc.apply(x, y), a.apply(calc, b));
                let holds = match result {
                    Step::UNKNOWN => !found.is_finite(),
                    _ => found.contains(Interval::point(result)),
                };
                assert!(
                    holds,
                    "{calc:?} of {x} in {a:?} and {y} in {b:?}: {found:?}"
                );
            }
        }
    }
}
