//! Kernels: their limits, their arguments, and enqueueing them.

use std::ffi::{CString, c_void};
use std::ptr;

use ocl::ffi;

use super::call::{self, enqueue, query};
use super::error::{Error, Result, check};
use super::event::EventOutput;
use super::object::{Kernel, Program};
use super::platform::DeviceId;
use super::process;
use super::queue::Queue;

/// The work items of one launch. Unused axes have offset 0 and sizes 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub rank: usize,
    pub offset: [usize; 3],
    pub global: [usize; 3],
    pub local: [usize; 3],
}

impl Kernel {
    pub(crate) fn new(program: &Program, name: &str) -> Result<Self> {
        let name = CString::new(name)
            .map_err(|_| Error::invalid("a kernel's name holds a NUL character"))?;
        // SAFETY: the name ends in NUL, and the new kernel is ours.
        unsafe {
            Self::create("clCreateKernel", |status| {
                ffi::clCreateKernel(program.as_ptr(), name.as_ptr(), status)
            })
        }
    }

    fn group_value<T: bytemuck::Pod>(&self, device: DeviceId, name: u32) -> Result<T> {
        call::value(
            "clGetKernelWorkGroupInfo",
            query!(clGetKernelWorkGroupInfo(self.as_ptr(), device.0, name)),
        )
    }

    /// The most items that a group is sure to be launched with.
    pub(crate) fn max_group(&self, device: DeviceId) -> Result<usize> {
        self.group_value(device, ffi::CL_KERNEL_WORK_GROUP_SIZE)
    }

    /// What the size of a group is best a multiple of.
    pub(crate) fn preferred_multiple(&self, device: DeviceId) -> Result<usize> {
        let multiple: usize =
            self.group_value(device, ffi::CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE)?;
        // PoCL-Remote says 0.
        Ok(multiple.max(1))
    }

    /// The bytes of local memory that it needs, with those of the arguments that are set.
    pub(crate) fn local_memory(&self, device: DeviceId) -> Result<u64> {
        self.group_value(device, ffi::CL_KERNEL_LOCAL_MEM_SIZE)
    }

    /// Its `reqd_work_group_size`, or zeros.
    pub(crate) fn required_group(&self, device: DeviceId) -> Result<[usize; 3]> {
        self.group_value(device, ffi::CL_KERNEL_COMPILE_WORK_GROUP_SIZE)
    }

    /// Sets an argument: a value's bytes, a handle's, or with a null `value` a size of local memory.
    ///
    /// # Safety
    /// - No other thread uses this kernel until it has been enqueued.
    /// - `value` is null or has `size` bytes, and they are what the parameter's type asks for.
    #[inline(always)]
    pub(crate) unsafe fn set(&self, index: usize, size: usize, value: *const c_void) -> Result<()> {
        process::admit()?;
        // SAFETY: the caller's promise.
        check("clSetKernelArg", unsafe {
            ffi::clSetKernelArg(self.as_ptr(), index as u32, size, value)
        })
    }

    /// # Safety
    /// - Every argument has been set under the lock that is still held, and its object is alive.
    /// - The range has a rank from 1 to 3, no size of 0, and the kernel stays in bounds on it.
    #[inline(always)]
    pub(crate) unsafe fn enqueue(
        &self,
        queue: &Queue,
        range: &Range,
        event: &mut EventOutput,
    ) -> Result<()> {
        let offset = if range.offset == [0; 3] {
            ptr::null()
        } else {
            range.offset.as_ptr()
        };
        let (rank, global, local) = (
            range.rank as u32,
            range.global.as_ptr(),
            range.local.as_ptr(),
        );
        // SAFETY: the caller's promise, and each array has three entries.
        unsafe {
            enqueue!(clEnqueueNDRangeKernel(queue, self.as_ptr(), rank, offset, global, local; event))
        }
    }
}
