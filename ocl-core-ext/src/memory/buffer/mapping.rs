//! A buffer's elements as a slice of the host.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut, Range, RangeBounds};
use std::ptr::NonNull;
use std::{fmt, slice};

use super::typed::Buffer;
use super::view::within;
use crate::driver::{Error, ErrorKind, MapFlags, Result};
use crate::memory::access::HostAccess;
use crate::memory::command::{self, command};
use crate::memory::ownership::{Mappable, View, ViewMut};
use crate::memory::region::Region;
use crate::types::Element;

/// Mapped elements of a buffer. It dereferences to a slice, and unmaps them when it is dropped.
///
/// ```
/// use ocl_core_ext::{Buffer, Device, Queue};
///
/// let queue = Queue::new(&Device::best()?)?;
/// let mut buffer = Buffer::from_slice(&queue, &[1, 2, 3, 4])?;
/// buffer.map_mut(1..)?.reverse();
/// assert_eq!(*buffer.map(..)?, [1, 4, 3, 2]);
/// # Ok::<(), ocl_core_ext::Error>(())
/// ```
pub struct Mapping<T, H> {
    mapped: Mapped,
    marker: PhantomData<(T, H)>,
}

struct Mapped {
    region: Region,
    /// None if there are no bytes, or no longer.
    start: Option<NonNull<u8>>,
    bytes: usize,
}

// SAFETY: it stands for a slice of elements, which any thread may use and unmap.
unsafe impl Send for Mapped {}
// SAFETY: as for `Send`.
unsafe impl Sync for Mapped {}

impl<T: Element, A, H> Buffer<T, A, H> {
    /// Waits for earlier commands, and maps a range for reading.
    ///
    /// So that nothing writes under the slice, this borrows the buffer mutably, and the buffer is
    /// [`Owned`](crate::Owned).
    ///
    /// # Errors
    /// - The range leaves the buffer, or its [`HostAccess`] forbids reading.
    /// - Something else can reach the allocation, in any range: another owner from
    ///   [`sub_buffer`](Self::sub_buffer), a kernel that keeps it as a static argument, or an image over it.
    /// - An earlier launch had a [`Fault`](crate::Fault).
    pub fn map(&mut self, range: impl RangeBounds<usize>) -> Result<Mapping<T, View<'_>>>
    where
        H: Mappable,
    {
        self.mapping(within(range, self.len(), "elements")?, false)
    }

    /// As [`map`](Self::map), for reading and writing.
    ///
    /// # Errors
    /// As for `map`, with a [`HostAccess`] that forbids writing.
    pub fn map_mut(&mut self, range: impl RangeBounds<usize>) -> Result<Mapping<T, ViewMut<'_>>>
    where
        H: Mappable,
    {
        self.mapping(within(range, self.len(), "elements")?, true)
    }

    fn mapping<G>(&self, range: Range<usize>, writes: bool) -> Result<Mapping<T, G>> {
        let (offset, bytes) = (range.start * size_of::<T>(), range.len() * size_of::<T>());
        let mapped = Mapped::new(&self.region, offset, bytes, align_of::<T>(), writes)?;
        Ok(Mapping {
            mapped,
            marker: PhantomData,
        })
    }
}

impl Mapped {
    fn new(
        region: &Region,
        offset: usize,
        bytes: usize,
        alignment: usize,
        writes: bool,
    ) -> Result<Self> {
        region.require_host(writes)?;
        region.require_sole_use()?;
        let flags = match HostAccess::of(region.flags()) {
            HostAccess::WriteOnly => MapFlags::WRITE,
            _ if writes => MapFlags::READ | MapFlags::WRITE,
            _ => MapFlags::READ,
        };
        let mut mapped = Self {
            region: region.lend(),
            start: None,
            bytes,
        };
        if bytes > 0 {
            let map = || command::map(region, flags, offset, bytes, &mut mapped.start);
            region.queue().waiting(None, map)?;
        }
        match mapped.start {
            Some(start) if !start.addr().get().is_multiple_of(alignment) => Err(Error::new(
                ErrorKind::Unsupported,
                format_args!(
                    "the driver mapped the buffer at {start:p}, but its elements need an alignment of {alignment} bytes"
                ),
            )),
            _ => Ok(mapped),
        }
    }

    fn unmap(&mut self) -> Result<()> {
        let (region, Some(start)) = (&self.region, self.start.take()) else {
            return Ok(());
        };
        command(
            "unmap",
            region.queue(),
            &[region],
            self.bytes,
            &mut |queue, event| {
                // SAFETY: `new` mapped it, and no slice of it is left.
                unsafe { queue.unmap(region.locate(0).0, start, event) }
            },
        )
    }
}

impl<T, H> Mapping<T, H> {
    /// Unmaps as dropping does, and says how that went.
    ///
    /// # Errors
    /// The driver fails.
    pub fn unmap(mut self) -> Result<()> {
        self.mapped.unmap()
    }

    fn parts(&self) -> (*mut T, usize) {
        let start = self.mapped.start.map_or(NonNull::dangling(), NonNull::cast);
        (start.as_ptr(), self.mapped.bytes / size_of::<T>())
    }
}

impl Drop for Mapped {
    fn drop(&mut self) {
        let _ = self.unmap();
    }
}

// This keeps the buffer borrowed until it is unmapped, and not only until the slice's last use.
impl<T, H> Drop for Mapping<T, H> {
    fn drop(&mut self) {}
}

impl<T: Element, H> Deref for Mapping<T, H> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        let (start, len) = self.parts();
        // SAFETY: they are mapped and aligned, any bits are elements, and nothing else can reach the buffer.
        unsafe { slice::from_raw_parts(start, len) }
    }
}

impl<T: Element> DerefMut for Mapping<T, ViewMut<'_>> {
    fn deref_mut(&mut self) -> &mut [T] {
        let (start, len) = self.parts();
        // SAFETY: as in `deref`, and they are mapped for writing.
        unsafe { slice::from_raw_parts_mut(start, len) }
    }
}

impl<T: Element + fmt::Debug, H> fmt::Debug for Mapping<T, H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}
