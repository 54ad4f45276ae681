//! Moves bytes within ranges that are already checked.

use super::command::submit;
use super::region::Region;
use crate::device::Queue;
use crate::driver::{EventSlot, Result};
use crate::profile::{Label, Work};

fn transfer(
    name: &'static str,
    queue: &Queue,
    region: &Region,
    bytes: usize,
    enqueue: impl FnOnce(&mut EventSlot) -> Result<()>,
) -> Result<()> {
    if bytes == 0 {
        return Ok(());
    }
    let work = Work {
        label: &Label::Transfer(name),
        items: 0,
        added: 0,
        bytes: bytes as u64,
    };
    submit(queue, [region].into_iter(), work, false, enqueue).map(drop)
}

pub(super) fn download(
    queue: &Queue,
    region: &Region,
    offset: usize,
    out: &mut [u8],
) -> Result<()> {
    transfer("read", queue, region, out.len(), |event| {
        queue.raw().read(region.raw(), offset, out, event)
    })
}

pub(super) fn upload(queue: &Queue, region: &Region, offset: usize, data: &[u8]) -> Result<()> {
    transfer("write", queue, region, data.len(), |event| {
        queue.raw().write(region.raw(), offset, data, event)
    })
}

pub(super) fn clear(queue: &Queue, region: &Region) -> Result<()> {
    let bytes = region.bytes();
    // Drivers fill a pattern at a time, so a wide one is faster.
    let pattern = &[0; 16][..1 << bytes.trailing_zeros().min(4)];
    transfer("fill", queue, region, bytes, |event| {
        queue.raw().fill(region.raw(), 0, bytes, pattern, event)
    })
}
