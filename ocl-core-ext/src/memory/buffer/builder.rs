//! Making buffers.

use std::fmt;
use std::marker::PhantomData;

use super::typed::Buffer;
use crate::device::Queue;
use crate::driver::{MemFlags, Result};
use crate::memory::access::{Access, HostAccess, ReadOnly, ReadWrite, WriteOnly};
use crate::memory::ownership::Marker;
use crate::memory::region::Region;
use crate::memory::transfer::copy;
use crate::memory::transfer::staging::Stage;
use crate::types::{Element, bytes_of};

impl<T: Element> Buffer<T> {
    /// A buffer with a copy of `data`.
    ///
    /// # Errors
    /// As for [`Buffer::zeros`].
    pub fn from_slice(queue: &Queue, data: &[T]) -> Result<Self> {
        Self::builder(queue).from_slice(data)
    }

    /// A buffer of `len` elements whose bits are all zero.
    ///
    /// # Errors
    /// The device has no room, or the size is more than its [`max_allocation`](crate::DeviceInfo::max_allocation).
    pub fn zeros(queue: &Queue, len: usize) -> Result<Self> {
        Self::builder(queue).zeros(len)
    }

    /// A buffer of `len` elements that skips the fill.
    ///
    /// # Errors
    /// As for [`Buffer::zeros`].
    ///
    /// # Safety
    /// No element is mapped, or read by a kernel or the host, before it is written.
    pub unsafe fn uninit(queue: &Queue, len: usize) -> Result<Self> {
        // SAFETY: the caller's promise.
        unsafe { Self::builder(queue).uninit(len) }
    }

    /// Starts a buffer with other memory flags.
    pub fn builder(queue: &Queue) -> BufferBuilder<'_, T> {
        BufferBuilder::new(queue)
    }
}

impl<T: Element> Buffer<T, ReadOnly> {
    /// A buffer with a copy of `data`, which kernels only read.
    ///
    /// # Errors
    /// As for [`Buffer::zeros`].
    pub fn read_only(queue: &Queue, data: &[T]) -> Result<Self> {
        BufferBuilder::new(queue).from_slice(data)
    }
}

impl<T: Element> Buffer<T, WriteOnly> {
    /// A buffer of `len` zeros, which kernels only write.
    ///
    /// # Errors
    /// As for [`Buffer::zeros`].
    pub fn write_only(queue: &Queue, len: usize) -> Result<Self> {
        BufferBuilder::new(queue).zeros(len)
    }
}

/// The flags of a buffer to be made, from [`Buffer::builder`].
///
/// ```
/// use ocl_core_ext::{Buffer, Device, HostAccess, Queue, WriteOnly};
///
/// let queue = Queue::new(&Device::best()?)?;
/// let mut results = Buffer::<f32>::builder(&queue)
///     .access::<WriteOnly>()
///     .host_access(HostAccess::ReadOnly)
///     .alloc_host_memory()
///     .zeros(2)?;
/// assert_eq!(*results.map(..)?, [0.0; 2]);
/// assert!(results.write(0, &[1.0]).is_err());
/// # Ok::<(), ocl_core_ext::Error>(())
/// ```
#[must_use = "no buffer is made until `zeros`, `from_slice` or `uninit` is called"]
pub struct BufferBuilder<'a, T, A = ReadWrite> {
    queue: &'a Queue,
    placement: MemFlags,
    host: HostAccess,
    marker: Marker<(T, A)>,
}

impl<'a, T: Element, A: Access> BufferBuilder<'a, T, A> {
    fn new(queue: &'a Queue) -> Self {
        Self {
            queue,
            placement: MemFlags::empty(),
            host: HostAccess::ReadWrite,
            marker: PhantomData,
        }
    }

    /// Sets what kernels may do with the buffer.
    pub fn access<B: Access>(self) -> BufferBuilder<'a, T, B> {
        BufferBuilder {
            placement: self.placement,
            host: self.host,
            ..BufferBuilder::new(self.queue)
        }
    }

    /// Sets what the host may do with the buffer.
    pub fn host_access(self, host: HostAccess) -> Self {
        Self { host, ..self }
    }

    /// Has the driver allocate memory that the host can reach (`CL_MEM_ALLOC_HOST_PTR`), in place of
    /// [`use_host_memory`](Self::use_host_memory).
    pub fn alloc_host_memory(self) -> Self {
        Self {
            placement: MemFlags::ALLOC_HOST_PTR,
            ..self
        }
    }

    /// Lays the buffer over pages of this process (`CL_MEM_USE_HOST_PTR`), in place of
    /// [`alloc_host_memory`](Self::alloc_host_memory). The buffer owns them until its last command has
    /// ended, and [`Buffer::map`] reaches them.
    pub fn use_host_memory(self) -> Self {
        Self {
            placement: MemFlags::USE_HOST_PTR,
            ..self
        }
    }

    /// Makes a buffer with a copy of `data`.
    ///
    /// # Errors
    /// As for [`Buffer::zeros`].
    pub fn from_slice(&self, data: &[T]) -> Result<Buffer<T, A>> {
        self.allocate(data.len(), Some(bytes_of(data)))
    }

    /// Makes a buffer of `len` elements whose bits are all zero.
    ///
    /// # Errors
    /// As for [`Buffer::zeros`].
    pub fn zeros(&self, len: usize) -> Result<Buffer<T, A>> {
        let buffer = self.allocate(len, None)?;
        copy::clear(&buffer.region)?;
        Ok(buffer)
    }

    /// Makes a buffer of `len` elements, and skips the fill.
    ///
    /// # Errors
    /// As for [`Buffer::zeros`].
    ///
    /// # Safety
    /// As for [`Buffer::uninit`].
    pub unsafe fn uninit(&self, len: usize) -> Result<Buffer<T, A>> {
        self.allocate(len, None)
    }

    fn allocate(&self, len: usize, data: Option<&[u8]>) -> Result<Buffer<T, A>> {
        let flags = A::FLAGS | self.placement | self.host.flags();
        let allocate = |data| Region::allocate(self.queue, flags, len, size_of::<T>(), data);
        // Staging writes as the host does, which other flags may forbid or make needless.
        if let Some(data) = data.filter(|_| flags == A::FLAGS)
            && let Some(stage) = Stage::for_slice(self.queue, data)
        {
            let region = allocate(None)?;
            return stage.upload(&region, 0, data).map(|()| Buffer::new(region));
        }
        allocate(data).map(Buffer::new)
    }
}

impl<T: Element, A> fmt::Debug for BufferBuilder<'_, T, A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "a builder of `Buffer<{}>` on {:?}",
            T::CL_NAME,
            self.queue
        )
    }
}
