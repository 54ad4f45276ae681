//! Typed buffers.

use std::fmt;
use std::marker::PhantomData;

use super::access::{Access, ReadOnly, ReadWrite, WriteOnly};
use super::region::Region;
use super::transfer;
use crate::device::Queue;
use crate::driver::{Error, Result};
use crate::types::{Element, bytes_of, bytes_of_mut, zeroed_vec};

/// An array of `T` on a device. Offsets and lengths count elements.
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
pub struct Buffer<T, A = ReadWrite> {
    pub(crate) region: Region,
    marker: PhantomData<fn() -> (T, A)>,
}

impl<T: Element> Buffer<T> {
    /// A buffer with a copy of `data`.
    pub fn from_slice(queue: &Queue, data: &[T]) -> Result<Self> {
        Self::allocate(queue, data.len(), Some(data))
    }

    /// A buffer of `len` elements whose bits are all zero.
    pub fn zeros(queue: &Queue, len: usize) -> Result<Self> {
        Self::allocate(queue, len, None)
    }
}

impl<T: Element> Buffer<T, ReadOnly> {
    /// A buffer with a copy of `data`, which kernels only read.
    pub fn read_only(queue: &Queue, data: &[T]) -> Result<Self> {
        Self::allocate(queue, data.len(), Some(data))
    }
}

impl<T: Element> Buffer<T, WriteOnly> {
    /// A buffer of `len` zeros, which kernels only write.
    pub fn write_only(queue: &Queue, len: usize) -> Result<Self> {
        Self::allocate(queue, len, None)
    }
}

impl<T: Element, A: Access> Buffer<T, A> {
    fn allocate(queue: &Queue, len: usize, data: Option<&[T]>) -> Result<Self> {
        const { assert!(size_of::<T>() > 0, "an element cannot have size 0") };
        let region = Region::allocate(queue, A::FLAGS, len, size_of::<T>(), data.map(bytes_of))?;
        if data.is_none() {
            transfer::clear(queue, &region)?;
        }
        Ok(Self {
            region,
            marker: PhantomData,
        })
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.region.bytes() / size_of::<T>()
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The queue that its transfers use.
    pub fn queue(&self) -> &Queue {
        self.region.queue()
    }

    /// Waits for earlier commands, and returns all elements.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        let mut out = zeroed_vec(self.len())?;
        self.read(0, &mut out)?;
        Ok(out)
    }

    /// Waits for earlier commands, and fills `out` with the elements from `offset` on.
    pub fn read(&self, offset: usize, out: &mut [T]) -> Result<()> {
        let offset = self.byte_offset("read", offset, out.len())?;
        transfer::download(self.queue(), &self.region, offset, bytes_of_mut(out))
    }

    /// Replaces the elements from `offset` on with `data`.
    pub fn write(&mut self, offset: usize, data: &[T]) -> Result<()> {
        let offset = self.byte_offset("write", offset, data.len())?;
        transfer::upload(self.queue(), &self.region, offset, bytes_of(data))
    }

    fn byte_offset(&self, verb: &str, offset: usize, len: usize) -> Result<usize> {
        match offset.checked_add(len) {
            Some(end) if end <= self.len() => Ok(offset * size_of::<T>()),
            _ => Err(Error::invalid(format_args!(
                "cannot {verb} {len} elements at offset {offset} of a buffer of {}",
                self.len()
            ))),
        }
    }
}

impl<T: Element, A: Access> fmt::Debug for Buffer<T, A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Buffer<{}>[{}]", T::CL_NAME, self.len())
    }
}
