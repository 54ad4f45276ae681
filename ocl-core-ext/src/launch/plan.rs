//! The range and the entry point that the driver gets for a launch.

use ocl_core_ext_compiler::contract::{Contract, NdRange, Specialisation};

use crate::driver::Range;
use crate::program::EntryPoint;

/// Sizes that passed every check.
#[derive(Clone, Copy, Debug)]
pub(super) struct Plan {
    /// With the global size rounded, and in threads where each runs several items.
    pub range: Range,
    /// The global size before rounding.
    pub asked: [usize; 3],
    pub entry: EntryPoint,
    /// The index of the variant that stands in for that entry.
    pub variant: Option<usize>,
    /// Its [`guard_argument`](Self::guard_argument), once all else is settled.
    pub guard_sizes: [u64; 4],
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
        variant: None,
        guard_sizes: [0; 4],
    };

    /// The range as its kernel sees it.
    pub fn seen(&self, contract: &Contract) -> NdRange {
        let Range {
            rank,
            offset,
            global,
            local,
        } = self.range;
        NdRange {
            rank,
            offset,
            global: if contract.rounding.is_grouped() {
                global
            } else {
                self.asked
            },
            local,
        }
    }

    /// Its range, counted in items where a thread of its variant runs several.
    #[inline(always)]
    pub fn in_items(&self, variant: Option<&Specialisation>) -> Range {
        let mut range = self.range;
        if let Some(tiling) = variant.and_then(|own| own.tiling) {
            range.global[tiling.axis()] *= tiling.items;
        }
        range
    }

    /// Whether the kernel that it goes to has a parameter for the sizes.
    #[inline(always)]
    pub fn takes_sizes(&self) -> bool {
        !matches!(self.entry, EntryPoint::Plain | EntryPoint::Apart)
    }

    /// The sizes for the guard that it goes to.
    #[inline(always)]
    pub fn guard_argument(&self, contract: &Contract) -> [u64; 4] {
        let sizes = if contract.rounding.is_grouped() {
            &self.range.global
        } else {
            &self.asked
        };
        let lane = |axis: usize| {
            let (size, offset) = (sizes[axis] as u64, self.range.offset[axis] as u64);
            match self.entry {
                EntryPoint::Guard | EntryPoint::ApartGuard => (offset + size) << 32 | size,
                _ => size,
            }
        };
        [lane(0), lane(1), lane(2), 0]
    }
}
