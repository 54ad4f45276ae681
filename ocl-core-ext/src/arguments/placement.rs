//! Where the memory of a launch's arguments lies: whether any overlaps, and whether a buffer needs an offset.

use ocl_core_ext_compiler::contract::{Contract, Role};

use super::borrowed::Arg;
use super::statics::LaunchArgs;
use crate::driver::{self, Result};
use crate::memory::Region;

/// What the places of the arguments mean for the choice of an entry.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Placement {
    /// The kernel has an entry with `restrict`, and no written argument may overlap another.
    pub is_apart: bool,
    /// Some buffer starts where the driver has no sub-buffer.
    pub is_shifted: bool,
}

impl Placement {
    /// `memory` has the index of each buffer and image, and whether it is written.
    pub(super) fn of(contract: &Contract, memory: &[(usize, bool)], args: LaunchArgs<'_>) -> Self {
        let region = |index| args.region(index);
        let mut this = Self {
            is_apart: contract.variants.has_apart_entry,
            is_shifted: false,
        };
        for (place, &(index, is_written)) in memory.iter().enumerate() {
            let Some(own) = region(index) else {
                // Nothing is known of where `ocl`'s memory lies.
                this.is_apart &= matches!(args.get(index), Arg::Null);
                continue;
            };
            this.is_shifted |= own.needs_offset();
            this.is_apart = this.is_apart
                && !memory[..place].iter().any(|&(other, also_written)| {
                    (is_written || also_written)
                        && region(other).is_some_and(|other| overlap(own, other))
                });
        }
        this
    }
}

#[inline]
fn overlap(a: &Region, b: &Region) -> bool {
    let ((own, a), (other, b)) = (a.extent(), b.extent());
    own == other && a.start.max(b.start) < a.end.min(b.end)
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
