//! The end of a command: waited for, awaited, or timed.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use super::faults::Covered;
use super::lanes::Need;
use super::queue::Queue;
use super::records::Record;
use crate::driver::{self, Completion, Quirks, Result, Subscription};

/// A command that was enqueued. It can be waited for, timed, and awaited under any executor.
///
/// ```
/// # use ocl_core_ext::{Buffer, Device, Queue, kernels};
/// # kernels!(unsafe mod m, source = "kernel void one(global int *x) { x[get_global_id(0)] = 1; }");
/// # fn main() -> ocl_core_ext::Result<()> {
/// # let queue = Queue::new(&Device::best()?)?;
/// # let mut x = Buffer::<i32>::zeros(&queue, 100)?;
/// let event = m::One::new(&queue)?.args(&mut x).submit([100], None)?;
/// event.wait()?;
/// println!("the device took {:?}", event.duration()?);
/// # Ok(()) }
/// ```
#[derive(Clone, Debug)]
pub struct Event {
    pub(crate) raw: driver::Event,
    pub(crate) queue: Queue,
    /// Its place among the events of its queue.
    number: u64,
    /// Whether this is a marker in place of a command with nothing to do, which drivers do not all time.
    empty: bool,
    /// The launches before it whose faults a wait returns, and its own record if it has one.
    covered: Covered,
    own: Option<Arc<Record>>,
}

impl Event {
    pub(crate) fn new(raw: driver::Event, queue: &Queue) -> Self {
        Self {
            raw,
            queue: queue.clone(),
            number: queue.number_event(),
            empty: false,
            covered: queue.faults().covered(),
            own: None,
        }
    }

    /// That of a launch. One that has a record ends when that has been copied.
    pub(crate) fn of_launch(
        raw: driver::Event,
        queue: &Queue,
        own: Option<Arc<Record>>,
    ) -> Result<Self> {
        if own.is_some() {
            queue.collect_faults()?;
        }
        Ok(Self {
            own,
            ..Self::new(raw, queue)
        })
    }

    fn end(&self) -> &driver::Event {
        self.own
            .as_ref()
            .and_then(|own| own.end())
            .unwrap_or(&self.raw)
    }

    /// The event of a command with nothing to do, which ends with those before it.
    pub(crate) fn empty(queue: &Queue) -> Result<Self> {
        queue.collect_faults()?;
        Ok(Self {
            empty: true,
            ..Self::new(queue.lane(Need::Nothing)?.marker()?, queue)
        })
    }

    /// Waits for the command.
    ///
    /// # Errors
    /// The command failed, or it is a launch that had a [fault](crate::Error::fault). Otherwise, an earlier
    /// launch had a fault that no call has returned.
    pub fn wait(&self) -> Result<()> {
        self.wait_without_faults()?;
        self.queue.take_faults(self.covered, self.own.as_deref())
    }

    /// Waits for the command, and leaves all faults to a later call.
    pub(crate) fn wait_without_faults(&self) -> Result<()> {
        self.raw.wait()?;
        if self.own.is_some() {
            self.end().wait()?;
        }
        self.end().end_overdue();
        Ok(())
    }

    /// Waits no longer than `timeout`, and returns whether the command has ended.
    ///
    /// After `false` the device counts as overdue until this command ends. Meanwhile no drop waits
    /// for it, and the end of the process waits 3 seconds at most. What is dropped is freed when the
    /// command has ended, or at the next allocation once there are 32 MiB of it.
    ///
    /// # Errors
    /// As for [`wait`](Self::wait), once the command has ended. A timeout is no error.
    pub fn wait_timeout(&self, timeout: Duration) -> Result<bool> {
        let context = self.queue.context().id();
        if !self.is_complete()? {
            if !Completion::of(self.end(), self.quirks())?.wait(timeout, context) {
                return Ok(false);
            }
            self.wait()?;
        }
        context.catch_up();
        Ok(true)
    }

    /// Whether the command has ended. This sends it to the device, and does not wait.
    ///
    /// # Errors
    /// As for [`wait`](Self::wait), once the command has ended.
    pub fn is_complete(&self) -> Result<bool> {
        self.queue.flush_through(self.number)?;
        // A status is no point of synchronisation. A wait is, and returns at once here.
        Ok(self.end().is_complete()? && self.wait().map(|()| true)?)
    }

    /// Waits for the command, and returns the time that the device spent on it.
    ///
    /// # Errors
    /// As for [`wait`](Self::wait), and if the queue does not allow timing.
    pub fn duration(&self) -> Result<Duration> {
        self.queue.require_timing()?;
        self.wait()?;
        let time = if self.empty { 0 } else { self.raw.span()?.1 };
        Ok(Duration::from_nanos(self.quirks().nanoseconds(time)))
    }

    fn quirks(&self) -> Quirks {
        self.queue.device().info().quirks
    }

    /// Holds back the later commands of `queue`, which has this event's context, until this one has ended.
    pub(crate) fn hold_back(&self, queue: &Queue) -> Result<()> {
        if self.queue.id() == queue.id() {
            return Ok(());
        }
        self.queue.flush_through(self.number)?;
        queue.lane(Need::Nothing)?.wait_for(self.end())?;
        if self.queue.faults().is_active() {
            queue.faults().inherit(self.queue.faults(), self.covered);
        }
        Ok(())
    }
}

/// What awaiting an [`Event`] polls. A thread of the library wakes it when the command ends.
///
/// ```
/// async fn finish(event: ocl_core_ext::Event) -> ocl_core_ext::Result<()> {
///     event.await
/// }
/// ```
#[derive(Debug)]
#[must_use = "a future does nothing until it is awaited"]
pub struct EventFuture {
    event: Event,
    subscription: Option<Subscription>,
}

impl EventFuture {
    pub(crate) fn event(&self) -> &Event {
        &self.event
    }
}

impl Future for EventFuture {
    type Output = Result<()>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<()>> {
        if self.event.is_complete()? {
            return Poll::Ready(Ok(()));
        }
        let subscription = match self.subscription.take() {
            Some(subscription) => subscription,
            None => Subscription::new(self.event.end(), self.event.quirks())?,
        };
        match self.subscription.insert(subscription).set(context.waker()) {
            true => Poll::Pending,
            false => Poll::Ready(self.event.wait()),
        }
    }
}

impl IntoFuture for Event {
    type Output = Result<()>;
    type IntoFuture = EventFuture;

    fn into_future(self) -> EventFuture {
        EventFuture {
            event: self,
            subscription: None,
        }
    }
}

impl IntoFuture for &Event {
    type Output = Result<()>;
    type IntoFuture = EventFuture;

    fn into_future(self) -> EventFuture {
        self.clone().into_future()
    }
}
