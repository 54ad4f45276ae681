//! The ranges in which a driver gets ids or sizes wrong, unless the kernel is built for them.

use crate::device::DeviceInfo;
use crate::driver::{Quirk, Range};

/// What PoCL takes the offsets and the third size to stay within, if the first two sizes are below it.
const SMALL_GRID: usize = u16::MAX as usize;

/// The greatest global size along an axis that is right whatever the other sizes are. `None` if there is none.
#[inline]
pub(super) fn max_near_size(device: &DeviceInfo, range: &Range, axis: usize) -> Option<usize> {
    let most = device.max_narrow_end.checked_sub(range.offset[axis])?;
    match device.quirks.has(Quirk::AssumesSmallGrids) {
        true if range.offset[axis] > SMALL_GRID => None,
        true if axis == 2 => Some(SMALL_GRID),
        _ => Some(most),
    }
}

/// Whether a range, as the driver gets it, is such a one.
#[inline]
pub(super) fn is_far(device: &DeviceInfo, range: &Range) -> bool {
    let has = |quirk| device.quirks.has(quirk);
    let may_be_wrong = has(Quirk::IdsIn31Bits)
        || (has(Quirk::AssumesSmallGrids) && range.global[0].max(range.global[1]) < SMALL_GRID);
    let is_beyond =
        |axis| max_near_size(device, range, axis).is_none_or(|most| range.global[axis] > most);
    may_be_wrong && (0..3).any(is_beyond)
}
