//! The range and the entry point that the driver gets for a launch.

use crate::driver::Range;
use crate::program::EntryPoint;

/// Sizes that passed every check.
#[derive(Clone, Copy, Debug)]
pub(super) struct Plan {
    /// With the global size rounded.
    pub range: Range,
    /// The global size before rounding.
    pub asked: [usize; 3],
    pub entry: EntryPoint,
}

impl Plan {
    pub const ONE_ITEM: Self = Self {
        range: Range {
            rank: 1,
            offset: [0; 3],
            global: [1; 3],
            local: [1; 3],
        },
        asked: [1; 3],
        entry: EntryPoint::Plain,
    };

    /// The last argument of the guard that it goes to.
    #[inline(always)]
    pub fn guard_argument(&self) -> [u64; 4] {
        let lane = |axis: usize| {
            let (size, offset) = (self.asked[axis] as u64, self.range.offset[axis] as u64);
            match self.entry {
                EntryPoint::Guard => (offset + size) << 32 | size,
                _ => size,
            }
        };
        [lane(0), lane(1), lane(2), 0]
    }
}
