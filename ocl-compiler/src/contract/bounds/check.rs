//! What must hold of those numbers, and the message where it does not.

use super::step::{Calc, Slot, Step, is_negative};

/// A range that must lie within limits, whenever a launch can reach the code that it is about.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Check {
    /// Negative if no item reaches the code.
    pub reach: Slot,
    /// The least and the greatest value that can occur.
    pub range: [Slot; 2],
    /// The least and the greatest that may.
    pub limits: [Slot; 2],
    /// What the values are.
    pub subject: Subject,
}

/// What a [`Check`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Subject {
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
pub(crate) enum Use {
    Read,
    Write,
}

impl Check {
    /// Whether an item may reach the code.
    #[inline]
    pub(crate) fn is_reached(&self, values: &[i128]) -> bool {
        !is_negative(values[self.reach as usize])
    }

    /// Whether the range is known to lie within the limits.
    #[inline]
    pub(crate) fn fits(&self, values: &[i128]) -> bool {
        let [low, high] = [
            values[self.range[0] as usize],
            values[self.range[1] as usize],
        ];
        low >= values[self.limits[0] as usize]
            && high != Step::UNKNOWN
            && high <= values[self.limits[1] as usize]
    }

    /// The message, given what it calls the memory, the image or the operation, and `file:line`.
    pub(super) fn explain(&self, kernel: &str, name: &str, at: &str, values: &[i128]) -> String {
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
