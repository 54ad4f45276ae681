//! Conversions to and from the `ocl` crate's devices and queues.

use crate::device::{Device, Queue};
use crate::driver::{Error, Result};

impl From<&Device> for ocl::Device {
    fn from(device: &Device) -> Self {
        device.id().to_ocl()
    }
}

impl TryFrom<ocl::Queue> for Queue {
    type Error = Error;

    /// Adopts the queue, with its context.
    ///
    /// # Errors
    /// It runs out of order, or the driver has already ended its context.
    fn try_from(queue: ocl::Queue) -> Result<Self> {
        Self::adopt(queue)
    }
}

impl TryFrom<&ocl::Queue> for Queue {
    type Error = Error;

    /// Adopts a clone of the queue.
    ///
    /// # Errors
    /// As for the queue itself.
    fn try_from(queue: &ocl::Queue) -> Result<Self> {
        queue.clone().try_into()
    }
}

impl From<&Queue> for ocl::Queue {
    fn from(queue: &Queue) -> Self {
        queue.give_away().to_ocl()
    }
}

impl From<Queue> for ocl::Queue {
    fn from(queue: Queue) -> Self {
        Self::from(&queue)
    }
}
