//! In-order command queues.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use ocl::ffi;

use super::context::Context;
use super::discovery::Device;
use super::exit;
use crate::driver::{self, Error, ErrorKind, Result};

/// An in-order queue of commands for one device. Clones are the same queue.
///
/// Queues made for one device share its context, so buffers and kernels work on any of them. When the
/// last clone is gone, and with it every buffer and kernel made on it, the queue waits for its commands,
/// unless the device is gone or is overdue after [`Event::wait_timeout`](crate::Event::wait_timeout).
///
/// ```
/// use ocl_core_ext::{Device, Queue, ocl};
///
/// let queue = Queue::new(&Device::best()?)?;
/// let theirs = ocl::Queue::from(&queue);
/// assert_eq!(Queue::try_from(theirs)?.device(), queue.device());
/// # Ok::<(), ocl_core_ext::Error>(())
/// ```
#[derive(Clone)]
pub struct Queue(Arc<Shared>);

struct Shared {
    raw: Arc<driver::Queue>,
    context: Arc<Context>,
    device: Device,
    timed: bool,
    id: u64,
}

impl Queue {
    /// Makes a queue, which allows timing.
    pub fn new(device: &Device) -> Result<Self> {
        Self::adopt(driver::Queue::new(&device.context()?.raw, device.id())?)
    }

    /// Another queue for this one's device and context.
    pub(crate) fn sibling(&self) -> Result<Self> {
        Self::adopt(driver::Queue::new(self.context(), self.device().id())?)
    }

    fn adopt(raw: driver::Queue) -> Result<Self> {
        static COUNT: AtomicU64 = AtomicU64::new(1);
        let properties = raw.properties()?;
        if properties & ffi::CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE != 0 {
            let message = "this `ocl::Queue` runs out of order; only an in-order queue converts";
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        let raw = Arc::new(raw);
        exit::finish_at_exit(&raw);
        Ok(Self(Arc::new(Shared {
            context: Context::of(raw.context()?),
            device: Device::from_id(raw.device()?)?,
            timed: properties & ffi::CL_QUEUE_PROFILING_ENABLE != 0,
            id: COUNT.fetch_add(1, Ordering::Relaxed),
            raw,
        })))
    }

    /// Its device.
    #[inline]
    pub fn device(&self) -> &Device {
        &self.0.device
    }

    /// Sends the enqueued commands to the device, without waiting for them.
    pub fn flush(&self) -> Result<()> {
        self.raw().flush()
    }

    /// Waits for every enqueued command.
    pub fn finish(&self) -> Result<()> {
        self.raw().finish()
    }

    #[inline]
    pub(crate) fn raw(&self) -> &driver::Queue {
        &self.0.raw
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

    #[inline]
    pub(crate) fn is_timed(&self) -> bool {
        self.0.timed
    }

    pub(crate) fn require_timing(&self) -> Result<()> {
        let message =
            "this queue does not allow timing; make the `ocl::Queue` with `PROFILING_ENABLE`";
        self.0
            .timed
            .then_some(())
            .ok_or_else(|| Error::new(ErrorKind::Unsupported, message))
    }

    /// Refuses something that was made on a queue of another context.
    #[inline]
    pub(crate) fn require_context(&self, owner: &Queue, what: impl fmt::Display) -> Result<()> {
        if self.context() == owner.context() {
            return Ok(());
        }
        Err(Error::invalid(format_args!(
            "{what} belongs to another context (on {}) than the queue (on {})",
            owner.device().name(),
            self.device().name(),
        )))
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        // A driver's threads can crash a process that ends while they work. No one is left to take an error.
        let (raw, home) = (self.raw.clone(), self.raw.home());
        if let Ok(home) = home {
            home.release(move || drop(raw.finish()));
        }
    }
}

impl fmt::Debug for Queue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "queue {} on {}", self.id(), self.device().name())
    }
}

impl TryFrom<ocl::Queue> for Queue {
    type Error = Error;

    fn try_from(queue: ocl::Queue) -> Result<Self> {
        Self::adopt(driver::Queue(queue))
    }
}

impl TryFrom<&ocl::Queue> for Queue {
    type Error = Error;

    fn try_from(queue: &ocl::Queue) -> Result<Self> {
        queue.clone().try_into()
    }
}

impl From<&Queue> for ocl::Queue {
    fn from(queue: &Queue) -> Self {
        queue.raw().0.clone()
    }
}

impl From<Queue> for ocl::Queue {
    fn from(queue: Queue) -> Self {
        Self::from(&queue)
    }
}
