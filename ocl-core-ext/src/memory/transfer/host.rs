//! Moves bytes between the host and the device, within ranges that are already checked.

use super::staging::Stage;
use crate::device::Event;
use crate::driver::{Host, Result, Span};
use crate::memory::command::{Receipt, exchange};
use crate::memory::region::Region;

pub(in crate::memory) fn download(region: &Region, offset: usize, out: &mut [u8]) -> Result<()> {
    // SAFETY: the span is as long as `out`.
    unsafe {
        receive(
            region,
            Span::Bytes {
                offset,
                len: out.len(),
            },
            out,
        )
    }
}

pub(in crate::memory) fn upload(region: &Region, offset: usize, data: &[u8]) -> Result<()> {
    // SAFETY: the span is as long as `data`.
    unsafe {
        send(
            region,
            Span::Bytes {
                offset,
                len: data.len(),
            },
            data,
        )
    }
}

/// Reads a span into `out`, and waits for it.
///
/// # Safety
/// `out` holds the span.
pub(in crate::memory) unsafe fn receive(region: &Region, span: Span, out: &mut [u8]) -> Result<()> {
    region.require_host(false)?;
    if let Span::Bytes { offset, len } = span
        && let Some(stage) = Stage::for_slice(region.queue(), &out[..len])
    {
        return region
            .queue()
            .waiting(None, || stage.download(region, offset, &mut out[..len]));
    }
    let wait = || {
        // SAFETY: the caller's promise, and `out` stays borrowed while the call blocks.
        unsafe {
            exchange(
                region,
                span,
                Host::Target(out.as_mut_ptr()),
                Receipt::Blocking,
            )
        }
        .map(drop)
    };
    region.queue().waiting(None, wait)
}

/// Writes a span from `data`, and waits until `data` is no longer needed.
///
/// # Safety
/// `data` holds the span.
pub(in crate::memory) unsafe fn send(region: &Region, span: Span, data: &[u8]) -> Result<()> {
    region.require_host(true)?;
    if let Span::Bytes { offset, len } = span
        && let Some(stage) = Stage::for_slice(region.queue(), &data[..len])
    {
        return region
            .queue()
            .waiting(None, || stage.upload(region, offset, &data[..len]));
    }
    let wait = || {
        // SAFETY: the caller's promise, and `data` stays borrowed while the call blocks.
        unsafe { exchange(region, span, Host::Source(data.as_ptr()), Receipt::Blocking) }.map(drop)
    };
    region.queue().waiting(None, wait)
}

/// Starts to move a span. After an error, nothing uses the host's memory.
///
/// # Safety
/// The host's memory holds the span, and is left to the command until its event has ended.
pub(in crate::memory) unsafe fn start(region: &Region, span: Span, host: Host) -> Result<Event> {
    let queue = region.queue();
    queue.collect_faults()?;
    // SAFETY: the caller's promise.
    let started = unsafe { exchange(region, span, host, Receipt::Timed) }.and_then(|event| {
        queue.flush()?;
        event.map_or_else(|| Event::empty(queue), |raw| Ok(Event::new(raw, queue)))
    });
    // A part may have been enqueued before the driver failed.
    started.inspect_err(|error| drop(error.is_from_driver().then(|| queue.latest().finish())))
}
