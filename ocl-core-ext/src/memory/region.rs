//! Device memory without a type: what buffers, images and matrices have in common.

use std::sync::Arc;

use super::order::Order;
use crate::device::Queue;
use crate::driver::{Error, ErrorKind, Mem, Result};

/// A memory object and its place in the order of commands. A clone keeps it alive.
#[derive(Clone, Debug)]
pub struct Region {
    allocation: Arc<Allocation>,
    bytes: usize,
}

#[derive(Debug)]
struct Allocation {
    raw: Mem,
    queue: Queue,
    order: Order,
}

impl Region {
    /// Allocates `len` elements of `size` bytes, which hold `data` or else are undefined.
    pub(super) fn allocate(
        queue: &Queue,
        flags: u64,
        len: usize,
        size: usize,
        data: Option<&[u8]>,
    ) -> Result<Self> {
        let device = queue.device();
        let limit = device.info().max_allocation;
        let bytes = len.checked_mul(size).filter(|&bytes| bytes as u64 <= limit).ok_or_else(|| {
            let message = format!(
                "{len} elements of {size} bytes are more than the {limit} bytes that a buffer on {} can have",
                device.name()
            );
            Error::new(ErrorKind::OutOfMemory, message)
        })?;
        // OpenCL has no empty buffer.
        let raw = Mem::buffer(queue.context(), flags, bytes.max(1), data)?;
        let allocation = Allocation {
            raw,
            queue: queue.clone(),
            order: Order::new(queue),
        };
        Ok(Self {
            allocation: Arc::new(allocation),
            bytes,
        })
    }

    #[inline]
    pub(crate) fn raw(&self) -> &Mem {
        &self.allocation.raw
    }

    #[inline]
    pub(crate) fn bytes(&self) -> usize {
        self.bytes
    }

    /// The queue that it was made on.
    #[inline]
    pub(crate) fn queue(&self) -> &Queue {
        &self.allocation.queue
    }

    #[inline]
    pub(super) fn order(&self) -> &Order {
        &self.allocation.order
    }
}
