//! The end of a command: waited for, awaited, or timed.

use std::pin::Pin;
use std::sync::{Arc, Mutex, mpsc};
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use super::lanes::Need;
use super::queue::Queue;
use crate::driver::{self, Result, lock};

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
    /// Whether this is a marker in place of a command with nothing to do, which drivers do not all time.
    empty: bool,
}

impl Event {
    pub(crate) fn new(raw: driver::Event, queue: &Queue) -> Self {
        Self {
            raw,
            queue: queue.clone(),
            empty: false,
        }
    }

    /// The event of a command with nothing to do, which ends with those before it.
    pub(crate) fn empty(queue: &Queue) -> Result<Self> {
        Ok(Self {
            empty: true,
            ..Self::new(queue.lane(Need::Nothing)?.marker()?, queue)
        })
    }

    /// Waits for the command, and returns its error if it failed.
    pub fn wait(&self) -> Result<()> {
        self.raw.wait()
    }

    /// Waits no longer than `timeout`, and returns whether the command has ended.
    ///
    /// After `false` the device counts as overdue until this command ends. Meanwhile no drop waits
    /// for it, its memory is freed later, and the end of the process waits 3 seconds at most.
    pub fn wait_timeout(&self, timeout: Duration) -> Result<bool> {
        let home = self.queue.latest().home()?;
        if !self.is_complete()? {
            let (sender, receiver) = mpsc::channel();
            self.raw
                .on_end(Box::new(move || sender.send(()).unwrap_or(())))?;
            if receiver.recv_timeout(timeout).is_err() && !self.raw.is_complete()? {
                home.mark_overdue(&self.raw);
                return Ok(false);
            }
            self.wait()?;
        }
        home.catch_up();
        Ok(true)
    }

    /// Whether the command has ended, or its error if it failed. This sends it to the device, and does not wait.
    pub fn is_complete(&self) -> Result<bool> {
        self.queue.flush()?;
        self.raw.is_complete()
    }

    /// Waits for the command, and returns the time that the device spent on it.
    pub fn duration(&self) -> Result<Duration> {
        self.queue.require_timing()?;
        self.wait()?;
        let nanoseconds = if self.empty { 0 } else { self.raw.span()?.1 };
        Ok(Duration::from_nanos(nanoseconds))
    }

    /// Holds back the later commands of `queue`, which has this event's context, until this one has ended.
    pub(crate) fn hold_back(&self, queue: &Queue) -> Result<()> {
        if self.queue.id() == queue.id() {
            return Ok(());
        }
        self.queue.flush()?;
        queue.lane(Need::Nothing)?.wait_for(&self.raw)
    }
}

/// What awaiting an [`Event`] polls. The driver wakes it when the command ends.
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
    signal: Option<Arc<Mutex<Signal>>>,
}

#[derive(Debug)]
enum Signal {
    Waiting(Waker),
    Ended,
}

impl EventFuture {
    pub(crate) fn event(&self) -> &Event {
        &self.event
    }
}

impl Future for EventFuture {
    type Output = Result<()>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<()>> {
        if let Some(signal) = &self.signal {
            if let Signal::Waiting(waker) = &mut *lock(signal) {
                waker.clone_from(context.waker());
                return Poll::Pending;
            }
            return Poll::Ready(self.event.raw.is_complete().map(drop));
        }
        if self.event.is_complete()? {
            return Poll::Ready(Ok(()));
        }
        let signal = Arc::new(Mutex::new(Signal::Waiting(context.waker().clone())));
        let shared = signal.clone();
        self.event.raw.on_end(Box::new(move || {
            let before = std::mem::replace(&mut *lock(&shared), Signal::Ended);
            if let Signal::Waiting(waker) = before {
                waker.wake();
            }
        }))?;
        self.signal = Some(signal);
        Poll::Pending
    }
}

impl IntoFuture for Event {
    type Output = Result<()>;
    type IntoFuture = EventFuture;

    fn into_future(self) -> EventFuture {
        EventFuture {
            event: self,
            signal: None,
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
