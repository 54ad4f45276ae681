//! What a launch needs to know of a kernel's tests on the device, and the words for one that failed.

use super::bounds::Use;
use super::list::{List, Text};

/// The tests of one kernel. Launches go to its guard, which has two more parameters than another's.
///
/// The first is a buffer of [`SINK_BYTES`](Self::SINK_BYTES) that failed accesses may use, and then records of
/// faults. The second is a struct of `ulong`s. It starts with a stamp in the upper half and the number
/// of the launch's record in the lower. Then come, in the order of the parameters, the bytes of each buffer and `local` array
/// and the confinement of each sampler. If regions are watched, that of a matrix follows its bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DeviceChecks {
    /// The tests, by their numbers. It has none if the kernel only needs its barriers converged.
    pub(crate) sites: List<(u32, Site)>,
    /// The variables that pointers may come from, by their numbers.
    pub(crate) variables: List<(u32, Variable)>,
    /// Whether a write outside the region of a matrix is a fault.
    pub watches_regions: bool,
}

impl DeviceChecks {
    /// The size of the largest access that can be tested.
    pub const SINK_BYTES: usize = 4096;
    /// A record is `ulong`s: the stamp of the last launch that had a fault, its code, an offset, and a global id.
    pub const RECORD_BYTES: usize = 48;
    /// A region is its start, slice step, step, slices, rows and width, in bytes where that applies.
    pub const REGION_WORDS: usize = 6;
    /// The memory of a parameter has its index plus 1 for a number, and variables have greater ones.
    pub(crate) const LAST_PARAMETER: u32 = crate::limits::PARAMETERS as u32;
    /// The offset of a pointer to a member of a struct that has pointers and lies outside its memory.
    /// No index is likely to give it.
    pub(crate) const STRAY: i64 = 0x5a5a << 48;

    /// Whether a launch can have a fault.
    pub fn can_fail(&self) -> bool {
        !self.sites.is_empty()
    }
}

/// One test.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Site {
    pub file: Text,
    pub line: u32,
    pub usage: Use,
    pub kind: SiteKind,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum SiteKind {
    /// Of an address. The offset of its fault is in bytes.
    Memory { size: usize, align: usize },
    /// Of an element by a 32-bit index. Its fault has that in the upper half of its code, and the pointer's offset.
    Element {
        size: usize,
        align: usize,
        is_signed: bool,
    },
    /// Of an index into an array that has this name.
    Subscript { name: Text, len: usize },
    /// Of a coordinate. The offset of its fault has the extent in its upper half.
    Pixel { name: Text, axis: usize },
}

/// A variable whose address is taken.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Variable {
    pub name: Text,
    pub bytes: usize,
    /// The size of the elements that messages count.
    pub element: usize,
    pub is_writable: bool,
}
