//! The size and alignment of a type, and what they assume of the device.

use crate::limits;
use crate::text::{Problem, Token};

/// What a size or a value takes the device to be, as a set of the conditions in
/// [`Typing::conditions`](super::Typing).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Assumptions(pub(crate) u128);

#[derive(Clone, Copy, Debug)]
pub(crate) struct Layout {
    pub(crate) size: usize,
    pub(crate) align: usize,
    pub(crate) assumptions: Assumptions,
    /// How many arrays and records deep the type is.
    pub(crate) depth: usize,
}

impl Assumptions {
    pub(crate) const BOOL: Self = Self(1);
    pub(crate) const SIZE_T: Self = Self(2);
    pub(crate) const GREATEST_ALIGNMENT: Self = Self(4);
    pub(crate) const POINTERS: Self = Self(8);

    /// The conditions of the four above.
    pub(crate) const FIXED: [&str; 4] = [
        "sizeof(bool) == 1",
        "sizeof(size_t) == 8",
        "sizeof(struct { char c __attribute__((aligned)); }) == 16",
        "sizeof(__private char *) + sizeof(__local char *) + sizeof(__constant char *) == 24",
    ];

    /// Its members, given all conditions, as questions for the device.
    pub(crate) fn of(self, conditions: &[String]) -> impl Iterator<Item = &str> {
        let all = conditions.iter().enumerate();
        all.filter(move |(index, _)| self.0 >> index & 1 != 0)
            .map(|(_, condition)| condition.as_str())
    }
}

impl std::ops::BitOrAssign for Assumptions {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

impl Layout {
    pub(crate) fn within_limits(self, place: &Token) -> Result<Self, Problem> {
        if self.size > limits::TYPE_BYTES {
            let limit = limits::TYPE_BYTES;
            let message = format!("this type is larger than the limit of {limit} bytes");
            Err(Problem::at(place, message).unmodelled())
        } else if self.depth > limits::NESTING {
            Err(too_deep(place))
        } else {
            Ok(self)
        }
    }
}

pub(crate) fn too_deep(place: &Token) -> Problem {
    let limit = limits::NESTING;
    Problem::at(
        place,
        format!("this type nests deeper than the limit of {limit}"),
    )
    .unmodelled()
}
