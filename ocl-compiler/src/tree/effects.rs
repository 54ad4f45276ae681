//! What code does that bears on how it is launched.

use crate::text::Symbol;

/// What some code does that bears on how it is launched.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Effects {
    /// A name by which it looks at its work-group.
    pub(crate) group: Option<Symbol>,
    /// Whether it can tell the global size.
    pub(crate) global_size: bool,
    /// How many axes it asks its global id along.
    pub(crate) axes: usize,
    pub(crate) double: bool,
    /// Whether it has `half` other than behind a pointer.
    pub(crate) half: bool,
}

impl Effects {
    /// Adds what other code does, and says whether that is anything new.
    pub(crate) fn absorb(&mut self, other: Self) -> bool {
        let before = *self;
        self.group = self.group.or(other.group);
        self.global_size |= other.global_size;
        self.axes = self.axes.max(other.axes);
        self.double |= other.double;
        self.half |= other.half;
        *self != before
    }
}
