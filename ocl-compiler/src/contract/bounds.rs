//! What the proof of a checked kernel leaves for each launch to check.

use super::list::{List, Text};
use super::step::{Slot, Step, is_negative};

/// The conditions under which a checked kernel stays inside its memory.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Bounds {
    /// How to work out the values.
    pub(crate) steps: List<Step>,
    /// What must hold of them.
    pub(crate) checks: List<Check>,
    /// `file:line` of the largest private variable.
    pub(crate) largest_private: Text,
    /// The sizes of sub-groups that a work-group must be a multiple of, for its driver's sake.
    pub(crate) full_sub_groups: List<usize>,
}

impl Bounds {
    /// The most that an offset and a global size may add up to along an axis.
    pub(crate) const MAX_RANGE: i128 = 1 << 48;

    /// The most private memory that a work-group may have. A thread has 2 MiB of stack under `ulimit -s unlimited`.
    pub(crate) const MAX_PRIVATE_BYTES: i128 = 1 << 20;

    /// How many values a launch works out for it.
    pub fn step_count(&self) -> usize {
        self.steps.len()
    }
}

/// What remains of one proof obligation at the launch.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Check {
    pub test: RangeTest,
    /// What the values are.
    pub subject: Subject,
    /// What a message calls the memory, the image or the operation.
    pub name: Text,
    /// `file:line`.
    pub at: Text,
}

/// A range that must lie within limits, whenever a launch can reach the code that it is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct RangeTest {
    /// Negative if no item reaches the code.
    pub reach: Slot,
    /// The least and the greatest value that can occur.
    pub range: [Slot; 2],
    /// The least and the greatest that may.
    pub limits: [Slot; 2],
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
    /// An index into an array within the memory.
    Subscript,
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

impl RangeTest {
    /// The test of the reach, the range and the limits in these slots.
    pub(crate) fn new([reach, low, high, min, max]: [Slot; 5]) -> Self {
        Self {
            reach,
            range: [low, high],
            limits: [min, max],
        }
    }

    /// The inverse of [`new`](Self::new).
    pub(crate) fn slots(&self) -> [Slot; 5] {
        let ([low, high], [min, max]) = (self.range, self.limits);
        [self.reach, low, high, min, max]
    }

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
}

impl std::fmt::Display for Use {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Read => "reads",
            Self::Write => "writes",
        })
    }
}
