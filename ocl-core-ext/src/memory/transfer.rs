//! Moves bytes between the host and the device, within ranges that are already checked.

use super::command::{Receipt, submit};
use super::region::Region;
use super::staging::Stage;
use crate::device::{Event, Queue};
use crate::driver::{self, EventSlot, Host, Result, Span};
use crate::profile::{Label, Work};

fn work(label: &Label, bytes: usize) -> Work<'_> {
    Work {
        label,
        items: 0,
        added: 0,
        bytes: bytes as u64,
    }
}

/// Enqueues a command that moves `bytes` bytes of `regions`, unless those are none.
pub(super) fn command(
    name: &'static str,
    queue: &Queue,
    regions: &[&Region],
    bytes: usize,
    enqueue: &mut dyn FnMut(&driver::Queue, &mut EventSlot) -> Result<()>,
) -> Result<()> {
    if bytes == 0 {
        return Ok(());
    }
    let (label, regions) = (Label::Transfer(name), regions.iter().copied());
    submit(queue, regions, work(&label, bytes), Receipt::None, enqueue).map(drop)
}

pub(super) fn download(
    queue: &Queue,
    region: &Region,
    offset: usize,
    out: &mut [u8],
) -> Result<()> {
    region.require_host(false)?;
    if let Some(stage) = Stage::for_slice(queue, out) {
        return stage.download(region, offset, out);
    }
    let (len, host) = (out.len(), Host::Target(out.as_mut_ptr()));
    // SAFETY: `out` has `len` bytes, and stays borrowed while the call blocks.
    unsafe { exchange(queue, region, Span::Bytes { offset, len }, host, true) }.map(drop)
}

pub(super) fn upload(queue: &Queue, region: &Region, offset: usize, data: &[u8]) -> Result<()> {
    region.require_host(true)?;
    if let Some(stage) = Stage::for_slice(queue, data) {
        return stage.upload(region, offset, data);
    }
    let (len, host) = (data.len(), Host::Source(data.as_ptr()));
    // SAFETY: `data` has `len` bytes, and stays borrowed while the call blocks.
    unsafe { exchange(queue, region, Span::Bytes { offset, len }, host, true) }.map(drop)
}

/// Reads a span into `out`, and waits for it.
///
/// # Safety
/// `out` holds the span.
pub(super) unsafe fn receive(region: &Region, span: Span, out: &mut [u8]) -> Result<()> {
    match span {
        Span::Bytes { offset, len } => download(region.queue(), region, offset, &mut out[..len]),
        // SAFETY: the caller's promise, and `out` stays borrowed while the call blocks.
        _ => unsafe {
            exchange(
                region.queue(),
                region,
                span,
                Host::Target(out.as_mut_ptr()),
                true,
            )
        }
        .map(drop),
    }
}

/// Writes a span from `data`, and waits until `data` is no longer needed.
///
/// # Safety
/// `data` holds the span.
pub(super) unsafe fn send(region: &Region, span: Span, data: &[u8]) -> Result<()> {
    match span {
        Span::Bytes { offset, len } => upload(region.queue(), region, offset, &data[..len]),
        // SAFETY: the caller's promise, and `data` stays borrowed while the call blocks.
        _ => unsafe {
            exchange(
                region.queue(),
                region,
                span,
                Host::Source(data.as_ptr()),
                true,
            )
        }
        .map(drop),
    }
}

/// Starts to move a span. After an error, nothing uses the host's memory.
///
/// # Safety
/// The host's memory holds the span, and is left to the command until its event has ended.
pub(super) unsafe fn start(region: &Region, span: Span, host: Host) -> Result<Event> {
    let queue = region.queue();
    // SAFETY: the caller's promise.
    let started =
        unsafe { exchange(region.queue(), region, span, host, false) }.and_then(|event| {
            queue.flush()?;
            event.map_or_else(|| Event::empty(queue), |raw| Ok(Event::new(raw, queue)))
        });
    // A part may have been enqueued before the driver failed.
    started.inspect_err(|error| drop(error.status().map(|_| queue.finish())))
}

/// # Safety
/// As for [`driver::Queue::transfer`].
unsafe fn exchange(
    queue: &Queue,
    region: &Region,
    span: Span,
    host: Host,
    blocks: bool,
) -> Result<Option<driver::Event>> {
    let writes = matches!(host, Host::Source(_));
    region.require_host(writes)?;
    if span.bytes() == 0 {
        return Ok(None);
    }
    let label = Label::Transfer(if writes { "write" } else { "read" });
    let (mem, span) = match span {
        Span::Bytes { offset, len } => {
            let (mem, offset) = region.locate(offset);
            (mem, Span::Bytes { offset, len })
        }
        Span::Rect { device, host, size } => {
            let (mem, device) = region.locate_grid(device);
            (mem, Span::Rect { device, host, size })
        }
        Span::Pixels { .. } => (region.raw(), span),
    };
    submit(
        queue,
        [region].into_iter(),
        work(&label, span.bytes()),
        Receipt::timed_if(!blocks),
        |lane, event| {
            // SAFETY: the caller's promise.
            unsafe { lane.transfer(mem, span, host, blocks, event) }
        },
    )
}
