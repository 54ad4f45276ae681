//! The conditions under which a checked kernel stays inside its memory, and their test at a launch.

use super::{Contract, Facts, List, Text, WorkSize};

/// What the analysis of a kernel's body leaves for each launch to check.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Bounds {
    /// The numbers to work out, each from earlier ones.
    pub steps: List<Step>,
    /// What must hold of them.
    pub checks: List<Check>,
}

/// The position of a [`Step`], and so of its value.
pub type Slot = u32;

/// One number that depends on the launch alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    /// A constant, or [`Step::UNKNOWN`].
    Int(i128),
    /// An entry of a parameter's [`Fact`](super::Fact).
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
#[allow(missing_docs)]
pub enum Calc {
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

/// A range that must lie within limits, whenever a launch can reach the code that it is about.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Check {
    /// Negative if no item reaches the code.
    pub reach: Slot,
    /// The least and the greatest value that can occur.
    pub range: [Slot; 2],
    /// The least and the greatest that may.
    pub limits: [Slot; 2],
    /// What the values are.
    pub subject: Subject,
    /// What messages call the memory, the image or the operation.
    pub name: Text,
    /// `file:line`.
    pub at: Text,
}

/// What a [`Check`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Subject {
    /// Bytes from the first to past the last, of memory whose elements have this size.
    Memory(Use, usize),
    /// The remainder of an address by this alignment.
    Alignment(Use, usize),
    /// Coordinates from the first to past the last, along an axis of an image.
    Pixels(Use, usize),
    /// The result of an operation.
    Value,
    /// Something that must not be reached at all.
    Fault,
}

/// What an access does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Use {
    Read,
    Write,
}

/// Why a launch could leave its memory, as a whole sentence for the user.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Violation(pub String);

impl Bounds {
    /// The most that an offset and a global size may add up to along an axis.
    pub const MAX_RANGE: i128 = 1 << 48;

    /// How many values [`check`](Self::check) needs room for.
    pub fn scratch_len(&self) -> usize {
        self.steps.len()
    }

    /// Tests one launch of at least one item. It allocates only to report a violation.
    pub fn check(
        &self,
        contract: &Contract,
        facts: &Facts<'_>,
        scratch: &mut [i128],
    ) -> Result<(), Violation> {
        for axis in 0..3 {
            let end =
                facts.offset[axis] as i128 + facts.global[axis].max(facts.local[axis]) as i128;
            if end > Self::MAX_RANGE {
                return Err(Violation(format!(
                    "`{}` would run ids up to {end} along axis {axis}, but a checked kernel's stay below 2^48",
                    contract.name
                )));
            }
        }
        for (slot, step) in self.steps.iter().enumerate() {
            scratch[slot] = step.evaluate(facts, scratch);
        }
        let violated = |check: &&Check| check.is_reached(scratch) && !check.fits(scratch);
        match self.checks.iter().find(violated) {
            Some(check) => Err(Violation(check.explain(&contract.name, scratch))),
            None => Ok(()),
        }
    }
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

fn is_negative(value: i128) -> bool {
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
        };
        value.unwrap_or(Step::UNKNOWN)
    }
}

impl Check {
    /// Whether an item may reach the code.
    pub(crate) fn is_reached(&self, values: &[i128]) -> bool {
        !is_negative(values[self.reach as usize])
    }

    /// Whether the range is known to lie within the limits.
    pub(crate) fn fits(&self, values: &[i128]) -> bool {
        let [low, high] = [
            values[self.range[0] as usize],
            values[self.range[1] as usize],
        ];
        low >= values[self.limits[0] as usize]
            && high != Step::UNKNOWN
            && high <= values[self.limits[1] as usize]
    }

    #[cold]
    fn explain(&self, kernel: &str, values: &[i128]) -> String {
        let Self { name, at, .. } = self;
        let [low, high] = self.range.map(|slot| values[slot as usize]);
        let [min, max] = self.limits.map(|slot| values[slot as usize]);
        let show = |value: i128| match value {
            Step::UNKNOWN => String::new(),
            _ => value.to_string(),
        };
        match self.subject {
            Subject::Memory(usage, element) => {
                let element = element as i128;
                let first = show(Calc::Floor.apply(low, element));
                let end = show(Calc::Floor.apply(Calc::Add.apply(high, element - 1), element));
                let len = max / element;
                let plural = if len == 1 { "" } else { "s" };
                format!(
                    "`{kernel}` {usage} `{name}[{first}..{end}]` at {at}, but `{name}` has {len} element{plural}"
                )
            }
            Subject::Alignment(usage, align) => format!(
                "`{kernel}` {usage} `{name}` at {at} in a way that needs an address divisible by {align}, \
                 but with these arguments it may only be divisible by {}",
                1 << high.trailing_zeros().min(30)
            ),
            Subject::Pixels(usage, axis) => format!(
                "`{kernel}` {usage} the image `{name}` with {} in {}..{} at {at}, but its {} is {max}",
                ["x", "y", "z"][axis],
                show(low),
                show(high),
                ["width", "height", "depth"][axis],
            ),
            Subject::Value => format!(
                "in `{kernel}`, {name} at {at} must stay in {min}..={max}, but with these arguments it spans {}..={}",
                show(low),
                show(high)
            ),
            Subject::Fault => format!("with these arguments `{kernel}` may {name} at {at}"),
        }
    }
}

impl std::fmt::Display for Use {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Read => "reads",
            Self::Write => "writes",
        })
    }
}
