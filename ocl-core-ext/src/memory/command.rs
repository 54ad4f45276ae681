//! The one way in which a command reaches a queue: in order, and seen by profilers.

use std::ptr::NonNull;

use super::order;
use super::region::Region;
use crate::device::{Need, Queue};
use crate::driver::{self, EventOutput, Host, MapFlags, Result, Span, cold_path};
use crate::profile::{self, Label, Work};

/// What the caller wants back of a command.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Receipt {
    None,
    /// Nothing, since the call blocks until the command has ended.
    Blocking,
    /// An event that is only waited for.
    End,
    /// An event that has the command's times, if the queue allows timing.
    Timed,
}

impl Receipt {
    #[inline]
    pub(crate) fn timed_if(wanted: bool) -> Self {
        if wanted { Self::Timed } else { Self::None }
    }
}

/// Enqueues a command on `regions`, which have the queue's context, and returns its event if one is wanted.
/// It moves so many `bytes`, and `work` describes it to a profiler.
#[inline(always)]
pub(crate) fn submit<'a, 'w>(
    queue: &Queue,
    regions: impl Iterator<Item = &'a Region> + Clone,
    (bytes, work): (usize, impl FnOnce() -> Work<'w>),
    receipt: Receipt,
    enqueue: impl FnOnce(&driver::Queue, &mut EventOutput) -> Result<()>,
) -> Result<Option<driver::Event>> {
    let moves = order::moves();
    for region in regions.clone() {
        region.order().before(queue)?;
    }
    let watched = profile::is_watching();
    let is_wanted = matches!(receipt, Receipt::End | Receipt::Timed);
    let need = match bytes {
        _ if watched || receipt == Receipt::Timed => Need::Timing,
        0 => Need::Nothing,
        _ => Need::Speed,
    };
    let mut output = EventOutput::new(is_wanted || watched);
    let mut lane = queue.lane(need)?;
    if receipt == Receipt::Blocking {
        lane.release();
    }
    let outcome = enqueue(&lane, &mut output);
    drop(lane);
    if order::moves() != moves {
        cold_path();
        regions.for_each(|region| region.order().after(queue));
    }
    outcome?;
    // A transfer may have waited, and a lost device may have let it return with nothing moved.
    if bytes > 0 {
        queue.latest().confirm()?;
    }
    if !is_wanted && !watched {
        return Ok(None);
    }
    cold_path();
    let event = output.take()?;
    if !watched {
        return Ok(Some(event));
    }
    let kept = is_wanted.then(|| event.clone());
    profile::record(work(), queue, event);
    Ok(kept)
}

fn work<'a>(label: &'a Label, bytes: usize) -> (usize, impl FnOnce() -> Work<'a>) {
    let work = Work {
        label,
        items: 0,
        added: 0,
        bytes: bytes as u64,
    };
    (bytes, move || work)
}

/// Enqueues a command that moves `bytes` bytes of `regions`, unless those are none.
pub(super) fn command(
    name: &'static str,
    queue: &Queue,
    regions: &[&Region],
    bytes: usize,
    enqueue: &mut dyn FnMut(&driver::Queue, &mut EventOutput) -> Result<()>,
) -> Result<()> {
    if bytes == 0 {
        return Ok(());
    }
    let (label, regions) = (Label::Transfer(name), regions.iter().copied());
    submit(queue, regions, work(&label, bytes), Receipt::None, enqueue).map(drop)
}

/// Maps `bytes` bytes of a region from `offset` on, which are not none, and waits until the host can use them.
/// `start` is set whenever they were mapped, also if an error follows.
pub(super) fn map(
    region: &Region,
    flags: MapFlags,
    offset: usize,
    bytes: usize,
    start: &mut Option<NonNull<u8>>,
) -> Result<()> {
    let (label, (mem, offset)) = (Label::Transfer("map"), region.locate(offset));
    submit(
        region.queue(),
        [region].into_iter(),
        work(&label, bytes),
        Receipt::Blocking,
        |lane, event| {
            *start = Some(lane.map(mem, flags, offset, bytes, event)?);
            Ok(())
        },
    )
    .map(drop)
}

/// Moves a span on the region's queue.
///
/// # Safety
/// As for [`driver::Queue::transfer`].
pub(super) unsafe fn exchange(
    region: &Region,
    span: Span,
    host: Host,
    receipt: Receipt,
) -> Result<Option<driver::Event>> {
    let writes = matches!(host, Host::Source(_));
    region.require_host(writes)?;
    if span.bytes() == 0 {
        return Ok(None);
    }
    let blocks = receipt == Receipt::Blocking;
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
        region.queue(),
        [region].into_iter(),
        work(&label, span.bytes()),
        receipt,
        |lane, event| {
            // SAFETY: the caller's promise.
            unsafe { lane.transfer(mem, span, host, blocks, event) }
        },
    )
}
