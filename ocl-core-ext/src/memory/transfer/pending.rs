//! Transfers that do not block, and own the host's memory while the driver uses it.

use std::pin::Pin;
use std::ptr::NonNull;
use std::task::{Context, Poll};
use std::{error, fmt};

use super::host;
use crate::device::{Event, EventFuture};
use crate::driver::{Error, Host, Result, Span};
use crate::memory::region::Region;
use crate::types::Element;

/// A read or a write in flight. Waiting for it, or awaiting it, gives its host memory `D` back.
///
/// Dropping it waits too. If it is leaked, so is the memory, which stays valid for the driver.
///
/// ```
/// use ocl_core_ext::{Buffer, Device, Queue};
///
/// let queue = Queue::new(&Device::best()?)?;
/// let mut buffer = Buffer::<u8>::zeros(&queue, 4)?;
/// let write = buffer.write_async(1, vec![7, 8])?;
/// let read = buffer.read_async(0, vec![0; 4])?;
/// assert_eq!(read.wait()?, [0, 7, 8, 0]);
/// assert_eq!(write.wait()?, [7, 8]);
/// # Ok::<(), ocl_core_ext::Error>(())
/// ```
#[must_use = "dropping a transfer waits for it"]
pub struct Transfer<D> {
    end: EventFuture,
    /// From a `Box`, which would claim that nothing else points into it whenever it moves.
    data: Option<NonNull<D>>,
}

// SAFETY: it owns a `D`.
unsafe impl<D: Send> Send for Transfer<D> {}
// SAFETY: no method that takes `&self` reaches the `D`.
unsafe impl<D> Sync for Transfer<D> {}
impl<D> Unpin for Transfer<D> {}

/// The error of a call that takes memory by value, such as a [`Transfer`], with that memory. `?` turns it into its error.
///
/// ```
/// use ocl_core_ext::{Buffer, Device, Queue};
///
/// let queue = Queue::new(&Device::best()?)?;
/// let mut buffer = Buffer::<u8>::zeros(&queue, 1)?;
/// let refused = buffer.write_async(0, vec![7, 8]).unwrap_err();
/// assert_eq!(refused.data, [7, 8]);
/// # Ok::<(), ocl_core_ext::Error>(())
/// ```
#[non_exhaustive]
pub struct Refused<D> {
    /// Why the call failed.
    pub error: Error,
    /// What it was given.
    pub data: D,
}

/// Checks a transfer against the length of the host's slice.
type Check<'a> = &'a dyn Fn(usize) -> Result<Span>;

impl<D: 'static> Transfer<D> {
    /// # Safety
    /// A slice of the length that `span` is given holds the span that it returns.
    pub(in crate::memory) unsafe fn read<T: Element>(
        region: &Region,
        out: D,
        span: Check<'_>,
    ) -> Result<Self, Refused<D>>
    where
        D: AsMut<[T]>,
    {
        Self::start(out, |out| {
            let out = out.as_mut();
            // SAFETY: the caller's promise, and `start` leaves the borrow to the command.
            unsafe {
                host::start(
                    region,
                    span(out.len())?,
                    Host::Target(out.as_mut_ptr().cast()),
                )
            }
        })
    }

    /// # Safety
    /// As for [`read`](Self::read).
    pub(in crate::memory) unsafe fn write<T: Element>(
        region: &Region,
        data: D,
        span: Check<'_>,
    ) -> Result<Self, Refused<D>>
    where
        D: AsRef<[T]>,
    {
        Self::start(data, |data| {
            let data = D::as_ref(data);
            // SAFETY: the caller's promise, and `start` leaves the borrow to the command.
            unsafe {
                host::start(
                    region,
                    span(data.len())?,
                    Host::Source(data.as_ptr().cast()),
                )
            }
        })
    }

    /// `data` is neither moved nor touched from the call of `enqueue` until its event has ended.
    fn start(data: D, enqueue: impl FnOnce(&mut D) -> Result<Event>) -> Result<Self, Refused<D>> {
        let mut data = NonNull::from(Box::leak(Box::new(data)));
        // SAFETY: the box is alive, and this is the only pointer to it.
        match enqueue(unsafe { data.as_mut() }) {
            Ok(event) => Ok(Self {
                end: event.into_future(),
                data: Some(data),
            }),
            Err(error) => Err(Refused {
                error,
                // SAFETY: nothing was left in flight, so the box is ours again.
                data: *unsafe { Box::from_raw(data.as_ptr()) },
            }),
        }
    }
}

impl<D> Transfer<D> {
    /// Its event, to time it, to ask whether it has ended, or to order other work after it.
    pub fn event(&self) -> &Event {
        self.end.event()
    }

    /// Waits for it, and returns its host memory.
    ///
    /// # Errors
    /// The transfer failed, or an earlier launch had a [`Fault`](crate::Fault).
    pub fn wait(mut self) -> Result<D> {
        let outcome = self.event().wait();
        self.finish(outcome)
    }

    /// After a failure the memory is leaked, since a driver that is lost may still be using it.
    fn finish(&mut self, outcome: Result<()>) -> Result<D> {
        let data = self
            .data
            .take()
            .ok_or_else(|| Error::invalid("this transfer has already given its memory back"));
        match outcome {
            Err(error) if error.fault().is_none() => Err(error),
            // SAFETY: the command has ended, so the box is ours again.
            outcome => outcome.and(data.map(|data| *unsafe { Box::from_raw(data.as_ptr()) })),
        }
    }
}

impl<D> Future for Transfer<D> {
    type Output = Result<D>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<D>> {
        Pin::new(&mut self.end)
            .poll(context)
            .map(|outcome| self.finish(outcome))
    }
}

impl<D> Drop for Transfer<D> {
    fn drop(&mut self) {
        if self.data.is_some() {
            let outcome = self.event().wait_without_faults();
            drop(self.finish(outcome));
        }
    }
}

impl<D> fmt::Debug for Transfer<D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a transfer on {:?}", self.event().queue)
    }
}

impl<D> From<Refused<D>> for Error {
    fn from(refused: Refused<D>) -> Self {
        refused.error
    }
}

impl<D> fmt::Display for Refused<D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.error, f)
    }
}

impl<D> fmt::Debug for Refused<D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.error, f)
    }
}

impl<D> error::Error for Refused<D> {}
