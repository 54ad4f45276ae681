//! Device memory without a type: what buffers, images and matrices have in common.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

use super::access::HostAccess;
use super::order::Order;
use crate::device::{Queue, lock};
use crate::driver::{DeviceKind, Error, ErrorKind, Grid, Mem, MemFlags, Quirk, Result};

/// How many sub-buffers an allocation keeps for the next slice of the same range.
const KEPT_PARTS: usize = 64;

/// A memory object and its place in the order of commands.
///
/// A clone keeps it alive past any borrow, so the memory cannot be mapped while there is one.
#[derive(Debug)]
pub struct Region {
    allocation: Arc<Allocation>,
    /// The sub-buffer or the image over the allocation that this region is, if it is one.
    part: Option<Arc<Mem>>,
    start: usize,
    bytes: usize,
    queue: Queue,
    is_clone: bool,
    /// If a matrix has it: the start, slice step, step, slices, rows and width of that, in bytes where that applies.
    pub(crate) window: [usize; 6],
}

#[derive(Debug)]
struct Allocation {
    /// The latest sub-buffers with their ranges. NVIDIA's driver leaks 128 bytes for each that is made.
    parts: Mutex<VecDeque<(Range<usize>, Arc<Mem>)>>,
    raw: Mem,
    flags: MemFlags,
    order: Order,
    clones: AtomicUsize,
}

impl Allocation {
    fn part(&self, range: Range<usize>) -> Result<Arc<Mem>> {
        let mut parts = lock(&self.parts);
        if let Some((_, part)) = parts.iter().find(|(known, _)| *known == range) {
            return Ok(part.clone());
        }
        let part = Arc::new(self.raw.part(range.start, range.len())?);
        parts.truncate(KEPT_PARTS - 1);
        parts.push_front((range, part.clone()));
        Ok(part)
    }
}

impl Region {
    /// Allocates `len` elements of `size` bytes, which hold `data` or else are undefined.
    pub(super) fn allocate(
        queue: &Queue,
        flags: MemFlags,
        len: usize,
        size: usize,
        data: Option<&[u8]>,
    ) -> Result<Self> {
        let bytes = Self::size(queue, len, size)?;
        // OpenCL has no empty buffer.
        let raw = Mem::buffer(
            queue.context(),
            Self::driver_flags(queue, flags),
            bytes.max(1),
            data,
        )?;
        Ok(Self::new(queue, raw, flags, bytes))
    }

    /// The flags that the driver gets for memory with these. Where it would allocate at the first
    /// use and abort if that fails, asking for host memory makes it allocate at once and report.
    pub(super) fn driver_flags(queue: &Queue, flags: MemFlags) -> MemFlags {
        let device = queue.device().info();
        let adds = device.quirks.has(Quirk::AbortsWhenOutOfMemory)
            && device.kind == DeviceKind::Cpu
            && !flags.contains(MemFlags::USE_HOST_PTR);
        if adds {
            flags | MemFlags::ALLOC_HOST_PTR
        } else {
            flags
        }
    }

    /// The bytes of `len` elements of `size` bytes, if one allocation can have them.
    pub(super) fn size(queue: &Queue, len: usize, size: usize) -> Result<usize> {
        let device = queue.device();
        let limit = device.info().max_allocation;
        len.checked_mul(size).filter(|&bytes| bytes as u64 <= limit).ok_or_else(|| {
            let message = format!(
                "{len} elements of {size} bytes are more than the {limit} bytes that a buffer on {} can have",
                device.name()
            );
            Error::new(ErrorKind::OutOfMemory, message)
        })
    }

    pub(super) fn new(queue: &Queue, raw: Mem, flags: MemFlags, bytes: usize) -> Self {
        let allocation = Allocation {
            parts: Mutex::default(),
            raw,
            flags,
            order: Order::new(queue),
            clones: AtomicUsize::new(0),
        };
        Self {
            allocation: Arc::new(allocation),
            part: None,
            start: 0,
            bytes,
            queue: queue.clone(),
            is_clone: false,
            window: [0; 6],
        }
    }

    /// The same memory, for a type whose lifetime keeps this region borrowed.
    #[inline]
    pub(super) fn lend(&self) -> Self {
        Self {
            allocation: self.allocation.clone(),
            part: self.part.clone(),
            queue: self.queue.clone(),
            is_clone: false,
            ..*self
        }
    }

    /// As [`lend`](Self::lend), with transfers on another queue.
    pub(super) fn lend_to(&self, queue: &Queue, what: &str) -> Result<Self> {
        queue.require_context(&self.queue, what)?;
        let mut region = self.lend();
        region.queue = queue.clone();
        Ok(region)
    }

    /// As [`lend`](Self::lend), for a range of a buffer's elements that lies within it.
    pub(super) fn lend_part(&self, range: Range<usize>, size: usize) -> Result<Self> {
        let mut region = self.lend();
        (region.start, region.bytes) = (self.start + range.start * size, range.len() * size);
        if region.bytes == 0 || region.bytes == self.bytes {
            return Ok(region);
        }
        let device = self.queue.device();
        let alignment = device.info().base_alignment;
        if !region.start.is_multiple_of(alignment) {
            return Err(Error::invalid(format_args!(
                "a slice cannot start at element {}, which is byte {} of its buffer: {} needs an alignment of {alignment} bytes",
                range.start,
                region.start,
                device.name()
            )));
        }
        region.part = Some(
            self.allocation
                .part(region.start..region.start + region.bytes)?,
        );
        Ok(region)
    }

    /// A clone that stands for an image over this buffer.
    pub(super) fn under(&self, image: Mem) -> Self {
        let mut region = self.clone();
        region.part = Some(Arc::new(image));
        region
    }

    /// The object that is exactly this region, unless the region is empty.
    #[inline]
    pub(crate) fn raw(&self) -> &Mem {
        self.part.as_deref().unwrap_or(&self.allocation.raw)
    }

    /// The whole allocation, and where in it the region's byte `offset` is.
    #[inline]
    pub(super) fn locate(&self, offset: usize) -> (&Mem, usize) {
        (&self.allocation.raw, self.start + offset)
    }

    /// As [`locate`](Self::locate), for a box. PoCL crashes on a rectangle of a sub-buffer.
    pub(super) fn locate_grid(&self, grid: Grid) -> (&Mem, Grid) {
        (&self.allocation.raw, grid.shifted(self.start))
    }

    #[inline]
    pub(crate) fn bytes(&self) -> usize {
        self.bytes
    }

    pub(crate) fn flags(&self) -> MemFlags {
        self.allocation.flags
    }

    /// The queue that its transfers use.
    #[inline]
    pub(crate) fn queue(&self) -> &Queue {
        &self.queue
    }

    #[inline]
    pub(super) fn order(&self) -> &Order {
        &self.allocation.order
    }

    pub(super) fn is_part(&self) -> bool {
        self.part.is_some()
    }

    pub(super) fn shares_allocation(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.allocation, &other.allocation)
    }

    /// Whether something that no borrow covers can still enqueue commands on it.
    pub(super) fn is_retained(&self) -> bool {
        self.allocation.clones.load(SeqCst) > 0
    }

    /// Refuses a read or a write by the host that the buffer's flags forbid.
    #[inline]
    pub(super) fn require_host(&self, writes: bool) -> Result<()> {
        match (HostAccess::of(self.flags()), writes) {
            (HostAccess::ReadWrite, _)
            | (HostAccess::ReadOnly, false)
            | (HostAccess::WriteOnly, true) => Ok(()),
            (access, _) => Err(Error::invalid(format_args!(
                "the host cannot {} a buffer that was built with `HostAccess::{access:?}`",
                if writes { "write" } else { "read" }
            ))),
        }
    }
}

impl Clone for Region {
    fn clone(&self) -> Self {
        self.allocation.clones.fetch_add(1, SeqCst);
        let mut region = self.lend();
        region.is_clone = true;
        region
    }
}

impl Drop for Region {
    #[inline]
    fn drop(&mut self) {
        if self.is_clone {
            self.allocation.clones.fetch_sub(1, SeqCst);
        }
    }
}
