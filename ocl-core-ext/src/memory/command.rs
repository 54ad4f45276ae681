//! The one way in which a command reaches a queue: in order, and seen by profilers.

use super::region::Region;
use crate::device::Queue;
use crate::driver::{self, EventSlot, Result};
use crate::profile::{self, Work};

/// Enqueues a command on `regions`, which have the queue's context, and returns its event if one is wanted.
#[inline]
pub(crate) fn submit<'a>(
    queue: &Queue,
    regions: impl Iterator<Item = &'a Region> + Clone,
    work: Work<'_>,
    wants_event: bool,
    enqueue: impl FnOnce(&mut EventSlot) -> Result<()>,
) -> Result<Option<driver::Event>> {
    for region in regions.clone() {
        region.order().before(queue)?;
    }
    let watched = profile::is_watching();
    let mut slot = EventSlot::new(wants_event || watched);
    let outcome = enqueue(&mut slot);
    for region in regions {
        region.order().after(queue);
    }
    outcome?;
    // A transfer may have waited, and a lost device may have let it return with nothing moved.
    if work.bytes > 0 {
        queue.raw().confirm()?;
    }
    if !wants_event && !watched {
        return Ok(None);
    }
    let event = slot.take()?;
    if !watched {
        return Ok(Some(event));
    }
    let kept = wants_event.then(|| event.clone());
    profile::record(work, queue, event);
    Ok(kept)
}
