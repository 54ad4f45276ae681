//! Device memory without a type: what buffers, images and matrices have in common.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

use super::access::HostAccess;
use super::order::Order;
use crate::device::{Need, Queue, lock};
use crate::driver::{DeviceKind, Error, ErrorKind, Grid, Mem, MemFlags, Quirk, Result};
use crate::types::Element;

/// How many sub-buffers an allocation keeps for the next slice of the same range.
const KEPT_PARTS: usize = 64;

/// A range of an allocation, and its place in the order of commands.
///
/// A clone keeps it alive past any borrow, so the memory cannot be mapped while there is one.
#[derive(Debug)]
pub struct Region {
    allocation: Arc<Allocation>,
    object: Object,
    start: usize,
    bytes: usize,
    queue: Queue,
    hold: Hold,
    /// If a matrix has it: the start, slice step, step, slices, rows and width of that, in bytes where that applies.
    pub(crate) window: [usize; 6],
}

/// What the driver knows a region as.
#[derive(Clone, Debug)]
enum Object {
    Allocation,
    Part(Arc<Part>),
    /// Nothing: it is a slice from this element of its buffer on, where no sub-buffer can start.
    Missing {
        element: usize,
    },
}

/// A sub-buffer, or an image over a buffer.
#[derive(Debug)]
struct Part {
    raw: Mem,
    /// The sub-buffer under an image, which not every driver keeps alive.
    _under: Option<Arc<Part>>,
}

/// Why a region may use its allocation.
#[derive(Clone, Copy, Debug)]
enum Hold {
    /// It is in a type whose lifetime keeps another region borrowed.
    Borrowed,
    /// It is in a buffer, an image or a matrix that is `Owned`.
    Owner,
    /// It is a static argument, or an image over a buffer.
    Kept,
}

#[derive(Debug)]
struct Allocation {
    /// The latest sub-buffers with their ranges. NVIDIA's driver leaks 128 bytes for each that is made.
    parts: Mutex<VecDeque<(Range<usize>, Arc<Part>)>>,
    raw: Mem,
    flags: MemFlags,
    order: Order,
    owners: AtomicUsize,
    kept: AtomicUsize,
}

impl Allocation {
    fn part(&self, range: Range<usize>, queue: &Queue) -> Result<Arc<Part>> {
        let mut parts = lock(&self.parts);
        if let Some((_, part)) = parts.iter().find(|(known, _)| *known == range) {
            return Ok(part.clone());
        }
        if parts.is_empty()
            && queue
                .device()
                .info()
                .quirks
                .has(Quirk::CopiesEarlySubBuffers)
        {
            self.order.before(queue)?;
            let moved = queue.lane(Need::Nothing)?.make_resident(&self.raw);
            self.order.after(queue);
            moved?;
        }
        let part = Arc::new(Part {
            raw: self.raw.part(range.start, range.len())?,
            _under: None,
        });
        parts.truncate(KEPT_PARTS - 1);
        parts.push_front((range, part.clone()));
        Ok(part)
    }

    /// How many regions have such a hold, if they are counted.
    #[inline]
    fn count(&self, hold: Hold) -> Option<&AtomicUsize> {
        match hold {
            Hold::Borrowed => None,
            Hold::Owner => Some(&self.owners),
            Hold::Kept => Some(&self.kept),
        }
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
            owners: AtomicUsize::new(1),
            kept: AtomicUsize::new(0),
        };
        Self {
            allocation: Arc::new(allocation),
            object: Object::Allocation,
            start: 0,
            bytes,
            queue: queue.clone(),
            hold: Hold::Owner,
            window: [0; 6],
        }
    }

    /// The same memory, for a type whose lifetime keeps this region borrowed.
    #[inline]
    pub(super) fn lend(&self) -> Self {
        Self {
            allocation: self.allocation.clone(),
            object: self.object.clone(),
            queue: self.queue.clone(),
            hold: Hold::Borrowed,
            ..*self
        }
    }

    /// The same memory, as one more owner of its allocation.
    pub(super) fn own(&self) -> Self {
        self.held(Hold::Owner)
    }

    fn held(&self, hold: Hold) -> Self {
        let mut region = self.lend();
        if let Some(count) = self.allocation.count(hold) {
            count.fetch_add(1, SeqCst);
        }
        region.hold = hold;
        region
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
        region.object = match region.bytes {
            // OpenCL has no empty sub-buffer, and any object serves where nothing is reached.
            0 if self.needs_offset() => Object::Allocation,
            bytes if bytes == 0 || bytes == self.bytes => return Ok(region),
            bytes if region.start.is_multiple_of(self.base_alignment()) => Object::Part(
                self.allocation
                    .part(region.start..region.start + bytes, &self.queue)?,
            ),
            _ => Object::Missing {
                element: range.start,
            },
        };
        Ok(region)
    }

    /// A clone that stands for an image over this buffer.
    pub(super) fn under(&self, image: Mem) -> Self {
        let mut region = self.clone();
        region.object = Object::Part(Arc::new(Part {
            raw: image,
            _under: self.part().cloned(),
        }));
        region
    }

    #[inline]
    fn part(&self) -> Option<&Arc<Part>> {
        match &self.object {
            Object::Part(part) => Some(part),
            _ => None,
        }
    }

    /// The object that is exactly this region, unless the region is empty. If it
    /// [needs an offset](Self::needs_offset), this is the whole allocation.
    #[inline]
    pub(crate) fn raw(&self) -> &Mem {
        self.part().map_or(&self.allocation.raw, |part| &part.raw)
    }

    /// Whether it has no object of its own, so that only [`locate`](Self::locate) reaches it. An empty region never does.
    #[inline]
    pub(crate) fn needs_offset(&self) -> bool {
        matches!(self.object, Object::Missing { .. })
    }

    /// Refuses a region that [needs an offset](Self::needs_offset).
    #[inline]
    pub(crate) fn require_object(&self) -> Result<()> {
        match self.object {
            Object::Missing { element } => Err(self.misplaced(element)),
            _ => Ok(()),
        }
    }

    #[cold]
    fn misplaced(&self, element: usize) -> Error {
        Error::invalid(format_args!(
            "a slice cannot start at element {element}, which is byte {} of its buffer: {} needs an alignment of {} bytes",
            self.start,
            self.queue.device().name(),
            self.base_alignment()
        ))
    }

    /// Refuses a start that is not aligned for elements of `U`, as far as the device aligns anything.
    pub(super) fn require_alignment<U: Element>(&self) -> Result<()> {
        let alignment = align_of::<U>();
        if self.needs_offset() && !self.start.is_multiple_of(alignment) {
            return Err(Error::invalid(format_args!(
                "a slice that starts at byte {} of its buffer cannot be cast to `{}`, which needs an alignment of {alignment} bytes",
                self.start,
                U::CL_NAME
            )));
        }
        Ok(())
    }

    fn base_alignment(&self) -> usize {
        self.queue.device().info().base_alignment
    }

    /// The whole allocation, and where in it the region's byte `offset` is.
    #[inline]
    pub(crate) fn locate(&self, offset: usize) -> (&Mem, usize) {
        (&self.allocation.raw, self.start + offset)
    }

    /// What tells its allocation from every other that is alive, and its bytes in that.
    #[inline]
    pub(crate) fn extent(&self) -> (usize, Range<usize>) {
        let identity = Arc::as_ptr(&self.allocation).addr();
        (identity, self.start..self.start + self.bytes)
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
        !matches!(self.object, Object::Allocation)
    }

    pub(super) fn shares_allocation(&self, other: &Self) -> bool {
        self.extent().0 == other.extent().0
    }

    /// Refuses to map an owner, which is borrowed mutably, if anything else can enqueue commands on its allocation.
    pub(super) fn require_sole_use(&self) -> Result<()> {
        // The owners are counted first, since one that is dropped meanwhile may leave a kept region behind.
        if let others @ 1.. = self.allocation.owners.load(SeqCst).saturating_sub(1) {
            return Err(Error::invalid(format_args!(
                "cannot map a buffer while another owner of its allocation lives ({others} more, by way of `sub_buffer`); \
                 drop those first, or use `read` and `write`"
            )));
        }
        if self.allocation.kept.load(SeqCst) > 0 {
            return Err(Error::invalid(
                "cannot map a buffer that a kernel keeps as a static argument, or that an image lies over; \
                 replace or drop that first, or use `read` and `write`",
            ));
        }
        Ok(())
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
        self.held(Hold::Kept)
    }
}

impl Drop for Region {
    #[inline]
    fn drop(&mut self) {
        if let Some(count) = self.allocation.count(self.hold) {
            count.fetch_sub(1, SeqCst);
        }
    }
}
