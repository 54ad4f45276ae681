//! In-order command queues.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::context::Context;
use super::discovery::Device;
use super::exit;
use super::faults::{Covered, FaultLog};
use super::lanes::{Lane, Lanes, Need};
use super::records::{Launched, Record};
use crate::driver::{self, Error, ErrorKind, Quirk, Result};

/// An in-order queue of commands for one device. Clones are the same queue.
///
/// Queues made for one device share its context, so buffers and kernels work on any of them. When the
/// last clone is gone, and with it every buffer and kernel made on it, the queue waits for its commands,
/// unless the device is gone or is overdue after [`Event::wait_timeout`](crate::Event::wait_timeout).
///
/// A queue that was converted to an `ocl::Queue` pays for timing on every command from then on, which
/// on NVIDIA's driver is 7 µs a transfer.
///
/// ```
/// use ocl_core_ext::{Device, Queue, ocl};
///
/// let queue = Queue::new(&Device::best()?)?;
/// let theirs = ocl::Queue::from(&queue);
/// assert_eq!(Queue::try_from(theirs)?.device(), queue.device());
///
/// let second = Queue::new(queue.device())?;
/// assert!(second != queue && second == second.clone() && second.shares_context(&queue));
/// # Ok::<(), ocl_core_ext::Error>(())
/// ```
#[derive(Clone)]
pub struct Queue(Arc<QueueState>);

struct QueueState {
    lanes: Arc<Lanes>,
    context: Arc<Context>,
    device: Device,
    timed: bool,
    waits_when_dropped: bool,
    id: u64,
    /// How many events it has given out, and for how many of those the command has been sent.
    events: AtomicU64,
    sent_events: AtomicU64,
}

impl Queue {
    /// Makes a queue, which allows timing.
    ///
    /// # Errors
    /// The driver cannot make a context or a queue for the device.
    pub fn new(device: &Device) -> Result<Self> {
        Self::create(&device.context()?.raw, device)
    }

    /// Another queue for this one's device and context.
    pub(crate) fn sibling(&self) -> Result<Self> {
        Self::create(self.context(), self.device())
    }

    fn create(context: &driver::Context, device: &Device) -> Result<Self> {
        // Changing lanes would cost a remote device round trips, and wait for one that is silent.
        let has_one_lane = device.info().quirks.has(Quirk::Remote);
        let raw = driver::Queue::new(context, device.id(), has_one_lane)?;
        Self::around(raw, has_one_lane, true)
    }

    pub(crate) fn adopt(queue: ocl::Queue) -> Result<Self> {
        let raw = driver::Queue::from_ocl(queue)?;
        if !raw.is_in_order()? {
            let message = "this `ocl::Queue` runs out of order; only an in-order queue converts";
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        let timed = raw.allows_timing()?;
        Self::around(raw, true, timed)
    }

    fn around(raw: driver::Queue, has_one_lane: bool, timed: bool) -> Result<Self> {
        static COUNT: AtomicU64 = AtomicU64::new(1);
        let (context, device) = (
            Context::of(raw.context().clone()),
            Device::from_id(raw.device())?,
        );
        let lanes = Arc::new(Lanes::new(raw, has_one_lane));
        exit::finish_at_exit(&lanes);
        let timed = timed && !device.info().quirks.has(Quirk::NoEventTimes);
        Ok(Self(Arc::new(QueueState {
            lanes,
            context,
            device,
            timed,
            waits_when_dropped: true,
            id: COUNT.fetch_add(1, Ordering::Relaxed),
            events: AtomicU64::new(0),
            sent_events: AtomicU64::new(0),
        })))
    }

    /// Its device.
    #[inline]
    pub fn device(&self) -> &Device {
        &self.0.device
    }

    /// Sends the enqueued commands to the device, without waiting for them.
    ///
    /// # Errors
    /// The driver refuses, as when the device is lost.
    pub fn flush(&self) -> Result<()> {
        self.latest().flush()
    }

    /// Numbers the event of a command that has been enqueued, from 1 on.
    pub(super) fn number_event(&self) -> u64 {
        self.0.events.fetch_add(1, Ordering::AcqRel) + 1
    }

    /// Sends the command of the event with this number, unless that was done. On NVIDIA's driver
    /// every flush of a busy queue takes memory, so polling must not repeat it.
    pub(super) fn flush_through(&self, event: u64) -> Result<()> {
        if self.0.sent_events.load(Ordering::Acquire) < event {
            let events = self.0.events.load(Ordering::Acquire);
            self.flush()?;
            self.0.sent_events.fetch_max(events, Ordering::AcqRel);
        }
        Ok(())
    }

    /// Waits for the commands that are enqueued so far, and not for those that other threads add meanwhile.
    ///
    /// # Errors
    /// One of them had a [fault](Error::fault) that no earlier call has returned, or the device is lost.
    pub fn finish(&self) -> Result<()> {
        self.finish_with(None)
    }

    /// As [`finish`](Self::finish), for a launch that has this record and so must get its own fault.
    #[inline]
    pub(crate) fn finish_with(&self, own: Option<&Record>) -> Result<()> {
        self.waiting(own, || self.latest().finish())
    }

    /// Runs something that waits for the commands so far, and returns their faults.
    #[inline]
    pub(crate) fn waiting(
        &self,
        own: Option<&Record>,
        wait: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let covered = self.collect_faults()?;
        wait()?;
        self.take_faults(covered, own)
    }

    /// Has the faults of the launches so far known by the end of the next command.
    #[inline]
    pub(crate) fn collect_faults(&self) -> Result<Covered> {
        if self.faults().is_active() {
            self.faults().collect(&*self.lane(Need::Nothing)?)?;
        }
        Ok(self.faults().covered())
    }

    #[inline]
    pub(super) fn take_faults(&self, covered: Covered, own: Option<&Record>) -> Result<()> {
        match self.faults().is_active() || own.is_some() {
            true => self.faults().take(covered, own),
            false => Ok(()),
        }
    }

    /// Gives a launch on `lane`, which is this queue's, a record for its fault. `enqueue` gets its kernel's last two arguments.
    pub(crate) fn record(
        &self,
        lane: &driver::Queue,
        launched: Launched,
        enqueue: impl FnOnce(&driver::Mem, &[u64]) -> Result<()>,
    ) -> Result<Option<Arc<Record>>> {
        self.faults().launch(lane, launched, enqueue)
    }

    #[inline]
    pub(super) fn faults(&self) -> &FaultLog {
        &self.0.lanes.faults
    }

    /// Drops this clone in a call that must not wait, also if it is the last.
    pub(crate) fn drop_without_waiting(self) {
        if let Some(mut last) = Arc::into_inner(self.0) {
            last.waits_when_dropped = false;
        }
    }

    /// The driver's queue to enqueue one command on.
    #[inline(always)]
    pub(crate) fn lane(&self, need: Need) -> Result<Lane<'_>> {
        self.0.lanes.take(need)
    }

    /// The driver's queue to wait for or to ask, but not to enqueue on.
    #[inline]
    pub(crate) fn latest(&self) -> &driver::Queue {
        self.0.lanes.latest()
    }

    /// The driver's queue for someone who will enqueue on it without asking.
    pub(crate) fn give_away(&self) -> &driver::Queue {
        self.0.lanes.give_away()
    }

    #[inline]
    pub(crate) fn context(&self) -> &driver::Context {
        &self.0.context.raw
    }

    /// The cache of type `T` that the queues of this context share. It must not hold a queue.
    pub(crate) fn cache<T: Default + Send + Sync + 'static>(&self) -> Arc<T> {
        self.0.context.cache()
    }

    /// A number above 0 that no other queue of this process has.
    #[inline]
    pub(crate) fn id(&self) -> u64 {
        self.0.id
    }

    /// Whether the events of its commands have times that mean something.
    #[inline]
    pub(crate) fn is_timed(&self) -> bool {
        self.0.timed
    }

    pub(crate) fn require_timing(&self) -> Result<()> {
        if self.0.timed {
            return Ok(());
        }
        let info = self.device().info();
        let message = match info.quirks.has(Quirk::NoEventTimes) {
            true => format!(
                "{} {} reports the same time for every command; a later version has real ones",
                info.quirks.driver(),
                info.driver_version
            ),
            false => {
                "this queue does not allow timing; make the `ocl::Queue` with `PROFILING_ENABLE`"
                    .into()
            }
        };
        Err(Error::new(ErrorKind::Unsupported, message))
    }

    /// Whether the buffers and kernels of one work on the other.
    #[inline]
    pub fn shares_context(&self, other: &Queue) -> bool {
        Arc::ptr_eq(&self.0.context, &other.0.context)
    }

    /// Refuses something that was made on a queue of another context.
    #[inline]
    pub(crate) fn require_context(&self, owner: &Queue, what: impl fmt::Display) -> Result<()> {
        if self.shares_context(owner) {
            return Ok(());
        }
        Err(Error::invalid(format_args!(
            "{what} belongs to another context (on {}) than the queue (on {})",
            owner.device().name(),
            self.device().name(),
        )))
    }
}

impl Drop for QueueState {
    fn drop(&mut self) {
        if driver::process::admit().is_err() {
            return;
        }
        // The faults that no call has returned are printed as their records go.
        if self.lanes.faults.is_active() {
            let _ = self.lanes.faults.collect(self.lanes.latest());
        }
        // A driver's threads can crash a process that ends while they work. No one is left to take an error.
        if self.waits_when_dropped && self.context.raw.id().answers() {
            let _ = self.lanes.latest().finish();
            exit::release_retired();
        } else {
            exit::retire(self.lanes.clone());
        }
    }
}

/// A queue equals only its clones.
impl PartialEq for Queue {
    fn eq(&self, other: &Self) -> bool {
        self.id() == other.id()
    }
}

impl Eq for Queue {}

impl fmt::Debug for Queue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "queue {} on {}", self.id(), self.device().name())
    }
}
