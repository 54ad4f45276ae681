//! The variants of a kernel: texts that suit only some launches, and give the same results there.

use super::list::List;

/// What the name of a kernel's copy for buffers that lie apart has before its own. It has `restrict`
/// on its pointers. A kernel with tests on the device has none, since all its launches go to a guard.
pub const APART_PREFIX: &str = "ocl_ext_apart_";

/// The same for its guard, if it has one.
pub const APART_GUARD_PREFIX: &str = "ocl_ext_guarded_apart_";

/// What the name of the entry of a [`Specialisation`] has before the name of its kernel.
///
/// That entry has the parameters of a guard. If it is shifted, a `ulong` for each buffer follows them.
pub const VARIANT_PREFIX: &str = "ocl_ext_variant_";

/// The variants that a kernel allows.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Variants {
    /// Whether another build of its program does the same, which it does not if a variable outlasts a launch.
    /// The one build then suits every launch: its guards are full, and a checked kernel tests every access.
    pub can_be_rebuilt: bool,
    /// Whether its program has the entries named with [`APART_PREFIX`] and [`APART_GUARD_PREFIX`].
    pub has_apart_entry: bool,
    /// The integer parameters of which some use may become a constant.
    pub constants: List<usize>,
    /// Whether some use of the global size may become a constant.
    pub folds_sizes: bool,
    /// Whether it has loops that may be short enough to unroll.
    pub unrolls: bool,
    /// Whether a thread may run several items.
    pub has_free_items: bool,
    /// Whether it decides by its ids, and may have a copy for the items far from the range's borders.
    pub has_interior: bool,
}

impl Variants {
    /// Those of a kernel that allows none.
    pub const NONE: Self = Self {
        can_be_rebuilt: false,
        has_apart_entry: false,
        constants: List::Borrowed(&[]),
        folds_sizes: false,
        unrolls: false,
        has_free_items: false,
        has_interior: false,
    };
}

/// What holds in every launch of one variant, and how its threads take their items.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Specialisation {
    /// No written argument overlaps another.
    pub is_apart: bool,
    /// Each buffer starts some bytes into the memory that the driver is given. Its guard is a full one.
    pub is_shifted: bool,
    /// The range may be one in which a driver gets ids or sizes wrong. It goes with `is_shifted`.
    pub is_far: bool,
    /// The values of parameters among [`Variants::constants`].
    pub constants: Vec<(usize, i128)>,
    /// The range, as the kernel sees it.
    pub range: Option<FixedRange>,
    /// Whether short loops are unrolled.
    pub unrolls: bool,
    /// Whether long ones are too, in part, with registers for all of their loads.
    pub batches: bool,
    /// Without it, a thread is an item.
    pub tiling: Option<Tiling>,
}

/// The offset and the global size of a launch. Unused axes have 0 and 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub struct FixedRange {
    pub offset: [usize; 3],
    pub global: [usize; 3],
}

/// Groups that lie wholly inside the range run their items with no test between them. Ids stay below 2³².
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Tiling {
    /// The dimensions of the launch.
    pub rank: usize,
    /// The items of a thread. The launch has so many times fewer threads along [`axis`](Self::axis).
    pub items: usize,
    /// Whether only the groups that are far from the borders of the fixed range count as inside.
    pub has_margin: bool,
}

impl Tiling {
    /// In one dimension a thread's items lie a group's width apart, and in more they are neighbouring rows.
    pub const fn axis(&self) -> usize {
        if self.rank == 1 { 0 } else { 1 }
    }
}
