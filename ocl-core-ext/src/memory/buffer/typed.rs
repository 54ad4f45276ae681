//! The buffer type, with its transfers of whole ranges.

use std::ffi::c_void;
use std::marker::PhantomData;
use std::{fmt, ptr, slice};

use crate::device::Queue;
use crate::driver::{Error, MemFlags, Result, Span};
use crate::memory::access::{Access, ReadWrite};
use crate::memory::info::MemoryInfo;
use crate::memory::ownership::{Marker, Mutable, Owned};
use crate::memory::region::Region;
use crate::memory::transfer::copy;
use crate::memory::transfer::host;
use crate::memory::transfer::{Refused, Transfer};
use crate::types::{Element, bytes_of, bytes_of_mut, zeroed_vec};

/// An array of `T` on a device. Offsets and lengths count elements.
///
/// `A` is what kernels may do with it. `H` is [`Owned`], or a [`View`](crate::View) or a
/// [`ViewMut`](crate::ViewMut) of another buffer, which has the same methods.
///
/// ```
/// use ocl_core_ext::{Buffer, Device, Queue, ReadOnly};
///
/// let queue = Queue::new(&Device::best()?)?;
/// let mut table: Buffer<u32, ReadOnly> = Buffer::read_only(&queue, &[1, 2, 3])?;
/// table.write(1, &[20])?;
/// assert_eq!(table.to_vec()?, [1, 20, 3]);
/// # Ok::<(), ocl_core_ext::Error>(())
/// ```
pub struct Buffer<T, A = ReadWrite, H = Owned> {
    pub(crate) region: Region,
    marker: Marker<(T, A, H)>,
}

impl<T: Element, A, H> Buffer<T, A, H> {
    #[inline]
    pub(in crate::memory) fn new(region: Region) -> Self {
        const { assert!(size_of::<T>() > 0, "an element cannot have size 0") };
        Self {
            region,
            marker: PhantomData,
        }
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.region.bytes() / size_of::<T>()
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The size of an element in bytes.
    pub fn element_size(&self) -> usize {
        size_of::<T>()
    }

    /// The size of all elements in bytes.
    pub fn size_in_bytes(&self) -> usize {
        self.region.bytes()
    }

    /// The flags of its access and its placement.
    pub fn flags(&self) -> MemFlags {
        self.region.flags()
    }

    /// What the driver says of it.
    ///
    /// # Errors
    /// The driver fails.
    pub fn info(&self) -> Result<MemoryInfo> {
        MemoryInfo::query(&self.region)
    }

    /// The driver's handle, which lives as long as this buffer. The order of commands given through it is yours.
    ///
    /// It is null for a [slice](Self::slice) that starts where the driver can have no sub-buffer.
    pub fn as_ptr(&self) -> *mut c_void {
        match self.region.needs_offset() {
            true => ptr::null_mut(),
            false => self.region.raw().as_ptr(),
        }
    }

    /// The queue that its transfers use.
    pub fn queue(&self) -> &Queue {
        self.region.queue()
    }

    /// Waits for earlier commands, and returns all elements.
    ///
    /// # Errors
    /// The host has no room, or as for [`read`](Self::read).
    pub fn to_vec(&self) -> Result<Vec<T>> {
        let mut out = zeroed_vec(self.len())?;
        self.read(0, &mut out)?;
        Ok(out)
    }

    /// Waits for earlier commands, and returns one element.
    ///
    /// ```
    /// use ocl_core_ext::{Buffer, Device, Queue};
    ///
    /// let queue = Queue::new(&Device::best()?)?;
    /// let primes = Buffer::from_slice(&queue, &[2, 3, 5])?;
    /// assert_eq!(primes.get(2)?, 5);
    /// assert!(primes.get(3).is_err());
    /// # Ok::<(), ocl_core_ext::Error>(())
    /// ```
    ///
    /// # Errors
    /// There is no such element, or as for [`read`](Self::read).
    pub fn get(&self, index: usize) -> Result<T> {
        if index >= self.len() {
            return Err(Error::invalid(format_args!(
                "cannot read element {index} of a buffer of {}",
                self.len()
            )));
        }
        let mut one = zeroed_vec(1)?;
        self.read(index, &mut one)?;
        Ok(one.swap_remove(0))
    }

    /// Waits for earlier commands, and fills `out` with the elements from `offset` on.
    ///
    /// # Errors
    /// The range leaves the buffer, the buffer's [`HostAccess`](crate::HostAccess) forbids reading, or an earlier
    /// launch had a [`Fault`](crate::Fault).
    pub fn read(&self, offset: usize, out: &mut [T]) -> Result<()> {
        let offset = self.byte_offset("read", offset, out.len())?;
        host::download(&self.region, offset, bytes_of_mut(out))
    }

    /// As [`read`](Self::read) without waiting. The transfer owns `out`, such as a `Vec`, until it ends.
    ///
    /// # Errors
    /// The range leaves the buffer, or the buffer's [`HostAccess`](crate::HostAccess) forbids reading. The memory comes
    /// back with the error.
    pub fn read_async<D: AsMut<[T]> + 'static>(
        &self,
        offset: usize,
        out: D,
    ) -> Result<Transfer<D>, Refused<D>> {
        // SAFETY: the span is as long as the slice.
        unsafe { Transfer::read(&self.region, out, &|len| self.span("read", offset, len)) }
    }

    /// Replaces the elements from `offset` on with `data`.
    ///
    /// # Errors
    /// The range leaves the buffer, the buffer's [`HostAccess`](crate::HostAccess) forbids writing, or an earlier
    /// launch had a [`Fault`](crate::Fault).
    pub fn write(&mut self, offset: usize, data: &[T]) -> Result<()>
    where
        H: Mutable,
    {
        let offset = self.byte_offset("write", offset, data.len())?;
        host::upload(&self.region, offset, bytes_of(data))
    }

    /// As [`write`](Self::write) without waiting. The transfer owns `data`, such as a `Vec` or an `Arc<[T]>`, until it ends.
    ///
    /// # Errors
    /// The range leaves the buffer, or the buffer's [`HostAccess`](crate::HostAccess) forbids writing. The memory comes
    /// back with the error.
    pub fn write_async<D: AsRef<[T]> + 'static>(
        &mut self,
        offset: usize,
        data: D,
    ) -> Result<Transfer<D>, Refused<D>>
    where
        H: Mutable,
    {
        // SAFETY: the span is as long as the slice.
        unsafe { Transfer::write(&self.region, data, &|len| self.span("write", offset, len)) }
    }

    /// Sets every element to `value`, without waiting.
    ///
    /// # Errors
    /// The driver fails.
    pub fn fill(&mut self, value: T) -> Result<()>
    where
        H: Mutable,
    {
        self.fill_at(0, self.len(), value)
    }

    /// Sets `len` elements from `offset` on to `value`, without waiting.
    ///
    /// # Errors
    /// The range leaves the buffer.
    pub fn fill_at(&mut self, offset: usize, len: usize, value: T) -> Result<()>
    where
        H: Mutable,
    {
        let offset = self.byte_offset("fill", offset, len)?;
        copy::fill(
            &self.region,
            offset,
            len * size_of::<T>(),
            bytes_of(slice::from_ref(&value)),
        )
    }

    /// Copies `len` elements on the device, without waiting. To copy within a buffer, pass its
    /// [`shared`](Self::shared) view; the two ranges cannot overlap.
    ///
    /// # Errors
    /// A range leaves its buffer, the two overlap in one allocation, or `dst` is of another context.
    pub fn copy_to<B>(
        &self,
        dst: &mut Buffer<T, B, impl Mutable>,
        src_offset: usize,
        dst_offset: usize,
        len: usize,
    ) -> Result<()> {
        self.byte_offset("copy", src_offset, len)?;
        dst.byte_offset("copy to", dst_offset, len)?;
        copy::range(
            (&self.region, src_offset),
            (&dst.region, dst_offset),
            len,
            size_of::<T>(),
        )
    }

    /// A new buffer with the same elements, flags and queue. It copies on the device, without waiting.
    ///
    /// ```
    /// use ocl_core_ext::{Buffer, Device, Queue};
    ///
    /// let queue = Queue::new(&Device::best()?)?;
    /// let mut x = Buffer::from_slice(&queue, &[1, 2, 3])?;
    /// let before = x.try_clone()?;
    /// x.fill(0)?;
    /// assert_eq!(before.to_vec()?, [1, 2, 3]);
    /// # Ok::<(), ocl_core_ext::Error>(())
    /// ```
    ///
    /// # Errors
    /// The device has no room.
    pub fn try_clone(&self) -> Result<Buffer<T, A>> {
        let mut clone = self.allocate_like(self.len())?;
        self.copy_to(&mut clone, 0, 0, self.len())?;
        Ok(clone)
    }

    /// A buffer with the same flags and queue, whose elements are undefined.
    pub(in crate::memory) fn allocate_like(&self, len: usize) -> Result<Buffer<T, A>> {
        Region::allocate(self.queue(), self.flags(), len, size_of::<T>(), None).map(Buffer::new)
    }

    fn span(&self, verb: &str, offset: usize, len: usize) -> Result<Span> {
        let offset = self.byte_offset(verb, offset, len)?;
        Ok(Span::Bytes {
            offset,
            len: len * size_of::<T>(),
        })
    }

    #[inline]
    pub(in crate::memory) fn byte_offset(
        &self,
        verb: &str,
        offset: usize,
        len: usize,
    ) -> Result<usize> {
        require_range(verb, offset, len, self.len()).map(|()| offset * size_of::<T>())
    }
}

#[inline]
fn require_range(verb: &str, offset: usize, len: usize, all: usize) -> Result<()> {
    match offset.checked_add(len) {
        Some(end) if end <= all => Ok(()),
        _ => Err(Error::invalid(format_args!(
            "cannot {verb} {len} elements at offset {offset} of a buffer of {all}"
        ))),
    }
}

impl<T: Element, A: Access, H> fmt::Debug for Buffer<T, A, H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Buffer<{}>[{}]", T::CL_NAME, self.len())
    }
}
