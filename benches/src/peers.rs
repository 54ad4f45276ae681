//! The peers that are written in C and C++, as `peers/` declares them.

use std::ffi::{CStr, CString, c_char, c_void};
use std::ptr;

use anyhow::{Result, ensure};
use ocl_core_ext::ocl;

pub type Handle = *mut c_void;

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Launches {
    pub queue: Handle,
    pub kernel: Handle,
    pub y: Handle,
    pub x: [Handle; 2],
    pub arguments: u32,
    pub count: u32,
    pub items: u32,
    pub group: u32,
    pub varies: u32,
}

impl Launches {
    pub fn each(&self) -> impl Iterator<Item = Values> + use<> {
        let Self { items, varies, .. } = *self;
        let values = move |odd: u32| Values {
            x: odd as usize,
            n: items - odd,
            factors: [1 + odd, 2 + odd, 3 - 2 * odd],
            terms: [4 + odd as i32, 5 - odd as i32],
            reals: [2.0 + odd as f32, 3.0 - odd as f32],
        };
        (0..self.count).map(move |launch| values(launch & varies))
    }
}

/// What `values_of` in `peers.h` gives.
pub struct Values {
    pub x: usize,
    pub n: u32,
    pub factors: [u32; 3],
    pub terms: [i32; 2],
    pub reals: [f32; 2],
}

unsafe extern "C" {
    pub fn plain_launches(job: &Launches) -> i32;
    pub fn plain_enqueues(job: &Launches) -> i32;
    pub fn plain_launches_with_events(job: &Launches) -> i32;
    pub fn plain_launches_with_times(job: &Launches, events: *mut Handle, total: &mut u64) -> i32;
    pub fn plain_rounded(
        queue: Handle,
        kernel: Handle,
        rank: u32,
        items: &[usize; 3],
        local: &[usize; 3],
    ) -> i32;
    pub fn plain_pin(
        context: Handle,
        queue: Handle,
        bytes: usize,
        owner: &mut Handle,
        host: &mut *mut u32,
    ) -> i32;
    pub fn plain_unpin(queue: Handle, owner: Handle, host: *mut u32) -> i32;
    pub fn plain_write(queue: Handle, buffer: Handle, bytes: usize, host: *const u32) -> i32;
    pub fn plain_read(queue: Handle, buffer: Handle, bytes: usize, host: *mut u32) -> i32;
    pub fn plain_build(
        context: Handle,
        device: Handle,
        text: *const c_char,
        name: *const c_char,
        kernel: &mut Handle,
    ) -> i32;

    pub fn khronos_functor(job: &Launches) -> i32;
    pub fn khronos_set_arg(job: &Launches) -> i32;

    fn opencv_attach(platform: *const c_char, context: Handle, device: Handle) -> i32;
    fn opencv_open(
        text: *const c_char,
        options: *const c_char,
        buffers: *const Handle,
        count: usize,
        made: &mut Handle,
    ) -> i32;
    fn opencv_close(work: Handle);
    safe fn opencv_finish() -> i32;
    fn opencv_launches(work: Handle, job: &Launches) -> i32;
    fn opencv_variant(work: Handle, options: *const c_char, n: u32, local: usize) -> i32;
    fn opencv_suite(work: Handle, name: *const c_char, rank: u32, sizes: &[usize; 3]) -> i32;
}

pub fn check(status: i32) -> Result<()> {
    ensure!(status == 0, "a peer failed with status {status}");
    Ok(())
}

/// A program in `cv::ocl`, with the buffers that its kernels work on.
pub struct OpenCv(Handle);

impl OpenCv {
    /// Has OpenCV use the queue's device and context, and fails if it then uses another.
    pub fn attach(platform: &str, queue: &ocl::Queue) -> Result<()> {
        let (platform, context) = (CString::new(platform)?, queue.context());
        // SAFETY: the string ends in NUL, and the handles are alive.
        check(unsafe {
            opencv_attach(platform.as_ptr(), context.as_ptr(), queue.device().as_raw())
        })
    }

    /// The output comes first.
    pub fn new<T: ocl::OclPrm>(
        text: &str,
        options: &CStr,
        buffers: &[&ocl::Buffer<T>],
    ) -> Result<Self> {
        let (text, mut made) = (CString::new(text)?, Self(ptr::null_mut()));
        let handles: Vec<_> = buffers.iter().map(|buffer| buffer.as_ptr()).collect();
        let (first, count) = (handles.as_ptr(), handles.len());
        // SAFETY: the strings end in NUL, and OpenCV retains the buffers.
        check(unsafe { opencv_open(text.as_ptr(), options.as_ptr(), first, count, &mut made.0) })?;
        Ok(made)
    }

    pub fn finish() -> Result<()> {
        check(opencv_finish())
    }

    /// # Safety
    /// This is `launch.cl`, on three buffers of the job's items.
    pub unsafe fn launches(&self, job: &Launches) -> Result<()> {
        // SAFETY: the caller's promise.
        check(unsafe { opencv_launches(self.0, job) })
    }

    /// # Safety
    /// This is `variant.cl`, on two buffers of `items`.
    pub unsafe fn variant(&self, options: &CStr, items: u32, local: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        check(unsafe { opencv_variant(self.0, options.as_ptr(), items, local) })
    }

    /// # Safety
    /// This is `suite.cl` with its guards, on three buffers that the kernel stays in at these sizes.
    pub unsafe fn suite(&self, name: &CStr, rank: usize, sizes: [usize; 3]) -> Result<()> {
        // SAFETY: the caller's promise.
        check(unsafe { opencv_suite(self.0, name.as_ptr(), rank as u32, &sizes) })
    }
}

impl Drop for OpenCv {
    fn drop(&mut self) {
        // SAFETY: the pointer is null or came from `opencv_open`, and is not used again.
        unsafe { opencv_close(self.0) }
    }
}
