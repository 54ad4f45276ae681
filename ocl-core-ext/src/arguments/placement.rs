//! Where the memory of a launch's arguments lies: whether any overlaps, and whether a buffer needs an offset.

use std::ops::Range;

use ocl_core_ext_compiler::contract::{Contract, Param, Role};

use super::borrowed::Arg;
use super::statics::LaunchArgs;
use crate::driver::{self, Result, cold_path};

/// What the places of the arguments mean for the choice of an entry.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Placement {
    /// The kernel has an entry with `restrict`, and no written argument may overlap another.
    pub is_apart: bool,
    /// Some buffer starts where the driver has no sub-buffer.
    pub is_shifted: bool,
}

/// A parameter that takes a buffer or an image.
pub(super) struct MemoryParam {
    pub index: usize,
    is_written: bool,
    /// The allocation and the bytes of its argument, while a placement is worked out.
    extent: (usize, Range<usize>),
}

impl MemoryParam {
    pub fn all_of(contract: &Contract) -> Box<[Self]> {
        let own = |(index, param): (usize, &Param)| {
            Some(Self {
                index,
                is_written: param.writes()?,
                extent: (0, 0..0),
            })
        };
        contract.params.iter().enumerate().filter_map(own).collect()
    }

    #[inline]
    fn conflicts_with(&self, other: &Self) -> bool {
        let ((own, a), (theirs, b)) = (&self.extent, &other.extent);
        own == theirs && (self.is_written || other.is_written) && {
            cold_path();
            a.start.max(b.start) < a.end.min(b.end)
        }
    }
}

impl Placement {
    #[inline(always)]
    pub(super) fn of(
        contract: &Contract,
        memory: &mut [MemoryParam],
        args: LaunchArgs<'_>,
    ) -> Self {
        let mut this = Self {
            is_apart: contract.variants.has_apart_entry,
            is_shifted: false,
        };
        for place in 0..memory.len() {
            let (earlier, [own, ..]) = memory.split_at_mut(place) else {
                break;
            };
            let Some(region) = args.region(own.index) else {
                // Nothing is known of where `ocl`'s memory lies.
                this.is_apart &= matches!(args.get(own.index), Arg::Null);
                own.extent = (0, 0..0);
                continue;
            };
            own.extent = region.extent();
            this.is_shifted |= region.needs_offset();
            if earlier.iter().any(|other| own.conflicts_with(other)) {
                this.is_apart = false;
            }
        }
        this
    }
}

/// Gives a shifted variant each whole allocation, and the offsets from the parameter `first` on.
/// A sub-buffer beside its own allocation would be undefined in one launch.
///
/// # Safety
/// No other thread uses the kernel, which is such a variant of `contract`, and the arguments have their parameters' types.
#[inline(never)]
pub(crate) unsafe fn set_offsets(
    contract: &Contract,
    (kernel, first): (&driver::Kernel, usize),
    args: LaunchArgs<'_>,
) -> Result<()> {
    for (place, index) in contract.buffers().enumerate() {
        // Its allocation may be more than `constant` memory holds.
        let is_constant = matches!(
            contract.params[index].role,
            Role::Buffer { constant: true, .. }
        );
        let mut offset = 0u64;
        if let Arg::Buffer(region) = args.get(index)
            && (region.needs_offset() || (!is_constant && region.bytes() > 0))
        {
            let (whole, start) = region.locate(0);
            let object = whole.as_ptr();
            offset = start as u64;
            // SAFETY: the caller's promise, and the region keeps its allocation alive.
            unsafe { kernel.set(index, size_of_val(&object), (&raw const object).cast())? };
        }
        // SAFETY: the caller's promise, and that parameter is a `ulong`.
        unsafe {
            kernel.set(
                first + place,
                size_of_val(&offset),
                (&raw const offset).cast(),
            )?
        };
    }
    Ok(())
}
