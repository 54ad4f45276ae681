//! Memory objects, and the commands that move a buffer's bytes.

use std::alloc::{self, Layout};
use std::ffi::c_void;
use std::ptr::{self, NonNull};

use ocl::enums::MemObjectType;
use ocl::ffi;
use ocl::flags::{MapFlags, MemFlags};

use super::call::{self, enqueue, query};
use super::error::{Error, ErrorKind, Result, check};
use super::event::EventOutput;
use super::object::{Context, Mem};
use super::process;
use super::queue::Queue;

/// Drivers use host memory in place only where it is whole pages.
const PAGE: usize = 4096;

/// Zeroed pages of the host.
struct Pages(NonNull<u8>, Layout);

impl Pages {
    fn new(bytes: usize) -> Option<Self> {
        let layout = Layout::from_size_align(bytes.max(1), PAGE)
            .ok()?
            .pad_to_align();
        // SAFETY: the size is not 0.
        NonNull::new(unsafe { alloc::alloc_zeroed(layout) }).map(|start| Self(start, layout))
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        // SAFETY: `new` allocated them with this layout.
        unsafe { alloc::dealloc(self.0.as_ptr(), self.1) }
    }
}

impl Mem {
    /// Makes a buffer that holds a copy of `data`, or else has undefined contents.
    pub(crate) fn buffer(
        context: &Context,
        flags: MemFlags,
        bytes: usize,
        data: Option<&[u8]>,
    ) -> Result<Self> {
        let flags = flags.bits();
        let data = data.and_then(|data| data.get(..bytes));
        if flags & ffi::CL_MEM_USE_HOST_PTR != 0 {
            return Self::over_pages(context, flags, bytes, data);
        }
        let (flags, host) = match data {
            Some(data) => (flags | ffi::CL_MEM_COPY_HOST_PTR, data.as_ptr().cast_mut()),
            None => (flags, ptr::null_mut()),
        };
        // SAFETY: the driver only copies `bytes` bytes from `host`, which has them.
        unsafe {
            Self::create("clCreateBuffer", |status| {
                ffi::clCreateBuffer(context.as_ptr(), flags, bytes, host.cast(), status)
            })
        }
    }

    /// Makes a buffer over host memory that is freed when the driver is done with the buffer.
    fn over_pages(
        context: &Context,
        flags: u64,
        bytes: usize,
        data: Option<&[u8]>,
    ) -> Result<Self> {
        extern "system" fn free(_: *mut c_void, pages: *mut c_void) {
            // SAFETY: the pointer is the box made below, and the driver calls once.
            drop(unsafe { Box::from_raw(pages.cast::<Pages>()) });
        }
        let pages = Pages::new(bytes).ok_or_else(|| {
            Error::new(
                ErrorKind::OutOfMemory,
                format_args!("the host has no room for {bytes} bytes"),
            )
        })?;
        let host = pages.0.as_ptr();
        if let Some(data) = data {
            // SAFETY: the new pages have room for `data`, which has `bytes` bytes.
            unsafe { host.copy_from_nonoverlapping(data.as_ptr(), data.len()) };
        }
        // SAFETY: the pages have `bytes` bytes, and stay until the buffer is destroyed.
        let mem = unsafe {
            Self::create("clCreateBuffer", |status| {
                ffi::clCreateBuffer(context.as_ptr(), flags, bytes, host.cast(), status)
            })
        }?;
        let pages = Box::into_raw(Box::new(pages));
        // SAFETY: the buffer is alive, and the box stays until `free` takes it.
        unsafe { call::on_mem_destroyed(mem.as_ptr(), free, pages.cast()) }?;
        Ok(mem)
    }

    /// Makes a sub-buffer with this buffer's flags.
    pub(crate) fn part(&self, origin: usize, size: usize) -> Result<Self> {
        let (kind, region) = (
            ffi::CL_BUFFER_CREATE_TYPE_REGION,
            ffi::cl_buffer_region { origin, size },
        );
        // SAFETY: the description is of the stated kind, and the driver checks its range.
        unsafe {
            Self::create("clCreateSubBuffer", |status| {
                ffi::clCreateSubBuffer(
                    self.as_ptr(),
                    0,
                    kind,
                    ptr::from_ref(&region).cast(),
                    status,
                )
            })
        }
    }

    /// Takes a reference to one of `ocl`'s memory objects.
    pub(crate) fn from_ocl(mem: &ocl::core::Mem) -> Result<Self> {
        // SAFETY: `mem` keeps the object alive, and the reference that is added here is ours.
        unsafe {
            Self::create("clRetainMemObject", |status| {
                *status = ffi::clRetainMemObject(mem.as_ptr());
                mem.as_ptr()
            })
        }
    }

    fn value<T: bytemuck::Pod>(&self, name: u32) -> Result<T> {
        call::value(
            "clGetMemObjectInfo",
            query!(clGetMemObjectInfo(self.as_ptr(), name)),
        )
    }

    /// Its type, unless it is a pipe or an extension's.
    pub(crate) fn kind(&self) -> Result<Option<MemObjectType>> {
        use MemObjectType::*;
        let code: u32 = self.value(ffi::CL_MEM_TYPE)?;
        let known = [
            Buffer,
            Image1d,
            Image1dArray,
            Image1dBuffer,
            Image2d,
            Image2dArray,
            Image3d,
        ];
        Ok(known.into_iter().find(|&kind| kind as u32 == code))
    }

    pub(crate) fn is_buffer(&self) -> Result<bool> {
        Ok(self.kind()? == Some(MemObjectType::Buffer))
    }

    pub(crate) fn flags(&self) -> Result<MemFlags> {
        self.value(ffi::CL_MEM_FLAGS)
            .map(MemFlags::from_bits_truncate)
    }

    /// Its size in bytes.
    pub(crate) fn size(&self) -> Result<usize> {
        self.value(ffi::CL_MEM_SIZE)
    }

    /// Where it starts in its parent.
    pub(crate) fn offset(&self) -> Result<usize> {
        self.value(ffi::CL_MEM_OFFSET)
    }

    /// The address of the host memory that it lies over, or 0.
    pub(crate) fn host_address(&self) -> Result<usize> {
        self.value(ffi::CL_MEM_HOST_PTR)
    }

    /// The address of its context.
    pub(crate) fn context(&self) -> Result<usize> {
        self.value(ffi::CL_MEM_CONTEXT)
    }

    pub(crate) fn map_count(&self) -> Result<u32> {
        self.value(ffi::CL_MEM_MAP_COUNT)
    }

    pub(crate) fn reference_count(&self) -> Result<u32> {
        self.value(ffi::CL_MEM_REFERENCE_COUNT)
    }
}

impl Queue {
    /// Repeats a pattern whose length is a power of two up to 128.
    pub(crate) fn fill(
        &self,
        mem: &Mem,
        offset: usize,
        bytes: usize,
        pattern: &[u8],
        event: &mut EventOutput,
    ) -> Result<()> {
        let (len, pattern) = (pattern.len(), pattern.as_ptr().cast::<c_void>());
        // SAFETY: the driver copies the pattern before it returns, and checks the buffer's range.
        unsafe {
            enqueue!(clEnqueueFillBuffer(self, mem.as_ptr(), pattern, len, offset, bytes; event))
        }
    }

    /// Maps a range that is not empty, and waits until the host can use it.
    pub(crate) fn map(
        &self,
        mem: &Mem,
        flags: MapFlags,
        offset: usize,
        bytes: usize,
        event: &mut EventOutput,
    ) -> Result<NonNull<u8>> {
        let (queue, mem, mut status) = (self.as_ptr(), mem.as_ptr(), ffi::CL_SUCCESS);
        let start = self.blocking(event, |blocks, event| {
            let (event, _call) = (event.place(), process::enter()?);
            // SAFETY: the objects are alive, and the driver checks the buffer's range.
            let start = unsafe {
                ffi::clEnqueueMapBuffer(
                    queue,
                    mem,
                    blocks.into(),
                    flags.bits(),
                    offset,
                    bytes,
                    0,
                    ptr::null(),
                    event,
                    &mut status,
                )
            };
            check("clEnqueueMapBuffer", status).map(|()| start)
        })?;
        NonNull::new(start.cast())
            .ok_or_else(|| Error::new(ErrorKind::Driver, "clEnqueueMapBuffer returned null"))
    }

    /// # Safety
    /// `map` returned `start` for this buffer, and the host does not use it again.
    pub(crate) unsafe fn unmap(
        &self,
        mem: &Mem,
        start: NonNull<u8>,
        event: &mut EventOutput,
    ) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe {
            enqueue!(clEnqueueUnmapMemObject(self, mem.as_ptr(), start.as_ptr().cast(); event))
        }
    }
}
