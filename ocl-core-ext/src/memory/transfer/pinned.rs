//! Host memory that a device can reach directly.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut, Range};
use std::ptr::NonNull;
use std::sync::Mutex;
use std::{fmt, slice};

use crate::device::{Need, Queue, lock};
use crate::driver::{EventOutput, MapFlags, Mem, MemFlags, Result};
use crate::memory::region::Region;
use crate::types::{Element, bytes_of, bytes_of_mut};

/// The addresses of each live [`Pinned`].
static RANGES: Mutex<Vec<Range<usize>>> = Mutex::new(Vec::new());

/// Whether a slice lies in pinned memory, and so gains nothing from staging.
pub(in crate::memory) fn is_pinned(bytes: &[u8]) -> bool {
    let start = bytes.as_ptr().addr();
    lock(&RANGES).iter().any(|range| range.contains(&start))
}

/// Zeroed bytes of the driver's own: a buffer that stays mapped and that no command ever names.
pub(in crate::memory) struct Pinned {
    start: NonNull<u8>,
    mem: Mem,
    queue: Queue,
}

// SAFETY: it owns its bytes, as a `Box<[u8]>` does.
unsafe impl Send for Pinned {}
// SAFETY: as for `Send`.
unsafe impl Sync for Pinned {}

impl Pinned {
    /// `len` is not 0.
    pub fn new(queue: &Queue, len: usize) -> Result<Self> {
        let mem = Mem::buffer(
            queue.context(),
            MemFlags::READ_WRITE | MemFlags::ALLOC_HOST_PTR,
            len,
            None,
        )?;
        let access = MapFlags::READ | MapFlags::WRITE;
        let mut lane = queue.lane(Need::Nothing)?;
        lane.release();
        let start = lane.map(&mem, access, 0, len, &mut EventOutput::new(false))?;
        // SAFETY: the mapping has `len` bytes, and nothing else knows of it.
        unsafe { start.write_bytes(0, len) };
        lock(&RANGES).push(start.addr().get()..start.addr().get() + len);
        Ok(Self {
            start,
            mem,
            queue: queue.clone(),
        })
    }

    pub fn start(&self) -> NonNull<u8> {
        self.start
    }

    pub fn queue(&self) -> &Queue {
        &self.queue
    }
}

impl Drop for Pinned {
    fn drop(&mut self) {
        lock(&RANGES).retain(|range| range.start != self.start.addr().get());
        if let Ok(lane) = self.queue.lane(Need::Nothing) {
            // SAFETY: this is the mapping that `new` made, and its last borrow has ended.
            let _ = unsafe { lane.unmap(&self.mem, self.start, &mut EventOutput::new(false)) };
        }
        let _ = self.queue.flush();
    }
}

/// A vector of fixed length in pinned host memory, which a GPU reads and writes at the full speed of its link.
///
/// It dereferences to a slice, so every transfer takes it. Pinning is slow and takes memory from the
/// whole system, so make a few and keep them.
///
/// ```
/// use ocl_core_ext::{Buffer, Device, PinnedVec, Queue};
///
/// let queue = Queue::new(&Device::best()?)?;
/// let mut host = PinnedVec::<f32>::zeros(&queue, 3)?;
/// Buffer::from_slice(&queue, &[1.0, 2.0, 3.0])?.read(0, &mut host)?;
/// assert_eq!(*host, [1.0, 2.0, 3.0]);
/// # Ok::<(), ocl_core_ext::Error>(())
/// ```
pub struct PinnedVec<T> {
    memory: Pinned,
    /// The bytes before the first aligned address.
    skip: usize,
    len: usize,
    marker: PhantomData<T>,
}

impl<T: Element> PinnedVec<T> {
    /// `len` elements whose bits are all zero, for the queue's device. It waits for the queue's earlier commands.
    ///
    /// # Errors
    /// The device has no room, or the size is more than its [`max_allocation`](crate::DeviceInfo::max_allocation).
    pub fn zeros(queue: &Queue, len: usize) -> Result<Self> {
        let bytes = Region::size(queue, len, size_of::<T>())?;
        // No driver promises an alignment for a mapping.
        let memory = Pinned::new(queue, bytes.saturating_add(align_of::<T>()))?;
        let skip = memory.start.align_offset(align_of::<T>());
        Ok(Self {
            memory,
            skip,
            len,
            marker: PhantomData,
        })
    }

    /// A pinned copy of `data`.
    ///
    /// # Errors
    /// As for [`zeros`](Self::zeros).
    pub fn from_slice(queue: &Queue, data: &[T]) -> Result<Self> {
        let mut pinned = Self::zeros(queue, data.len())?;
        bytes_of_mut(&mut pinned).copy_from_slice(bytes_of(data));
        Ok(pinned)
    }

    fn first(&self) -> *mut T {
        self.memory.start.as_ptr().wrapping_add(self.skip).cast()
    }
}

impl<T: Element> Deref for PinnedVec<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: `len` aligned elements follow `first`, and any initialised bytes are elements.
        unsafe { slice::from_raw_parts(self.first(), self.len) }
    }
}

impl<T: Element> DerefMut for PinnedVec<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as in `deref`, and `self` is the only way to them.
        unsafe { slice::from_raw_parts_mut(self.first(), self.len) }
    }
}

impl<T: Element> AsRef<[T]> for PinnedVec<T> {
    fn as_ref(&self) -> &[T] {
        self
    }
}

impl<T: Element> AsMut<[T]> for PinnedVec<T> {
    fn as_mut(&mut self) -> &mut [T] {
        self
    }
}

impl<T: Element + fmt::Debug> fmt::Debug for PinnedVec<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}
