//! Memory objects, and the commands that move a buffer's bytes.

use std::ffi::c_void;
use std::ptr;

use ocl::ffi;

use super::error::{Result, check};
use super::event::EventSlot;
use super::object::{self, Context, Mem, query};
use super::queue::Queue;

impl Mem {
    /// Makes a buffer that holds a copy of `data`, or else has undefined contents.
    pub(crate) fn buffer(
        context: &Context,
        flags: u64,
        bytes: usize,
        data: Option<&[u8]>,
    ) -> Result<Self> {
        let (flags, host) = match data.filter(|data| data.len() >= bytes) {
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

    pub(crate) fn value<T: bytemuck::Pod>(&self, name: u32) -> Result<T> {
        object::value(
            "clGetMemObjectInfo",
            query!(clGetMemObjectInfo(self.as_ptr(), name)),
        )
    }
}

impl Queue {
    /// Copies from the device and waits for it.
    pub(crate) fn read(
        &self,
        mem: &Mem,
        offset: usize,
        out: &mut [u8],
        event: &mut EventSlot,
    ) -> Result<()> {
        let (bytes, host) = (out.len(), out.as_mut_ptr().cast::<c_void>());
        // SAFETY: the call blocks, so `out` outlives it, and the driver checks the buffer's range.
        check("clEnqueueReadBuffer", unsafe {
            ffi::clEnqueueReadBuffer(
                self.as_ptr(),
                mem.as_ptr(),
                ffi::CL_TRUE,
                offset,
                bytes,
                host,
                0,
                ptr::null(),
                event.place(),
            )
        })
    }

    /// Copies to the device, and waits until `data` is no longer needed.
    pub(crate) fn write(
        &self,
        mem: &Mem,
        offset: usize,
        data: &[u8],
        event: &mut EventSlot,
    ) -> Result<()> {
        let (bytes, host) = (data.len(), data.as_ptr().cast::<c_void>());
        // SAFETY: the call blocks, so `data` outlives it, and the driver checks the buffer's range.
        check("clEnqueueWriteBuffer", unsafe {
            ffi::clEnqueueWriteBuffer(
                self.as_ptr(),
                mem.as_ptr(),
                ffi::CL_TRUE,
                offset,
                bytes,
                host,
                0,
                ptr::null(),
                event.place(),
            )
        })
    }

    /// Repeats a pattern whose length is a power of two up to 128.
    pub(crate) fn fill(
        &self,
        mem: &Mem,
        offset: usize,
        bytes: usize,
        pattern: &[u8],
        event: &mut EventSlot,
    ) -> Result<()> {
        let (len, pattern) = (pattern.len(), pattern.as_ptr().cast::<c_void>());
        // SAFETY: the driver copies the pattern before it returns, and checks the buffer's range.
        check("clEnqueueFillBuffer", unsafe {
            ffi::clEnqueueFillBuffer(
                self.as_ptr(),
                mem.as_ptr(),
                pattern,
                len,
                offset,
                bytes,
                0,
                ptr::null(),
                event.place(),
            )
        })
    }
}
