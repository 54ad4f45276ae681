//! Command queues, and the commands that only order others.

use std::ffi::c_void;
use std::mem::ManuallyDrop;
use std::ptr;

use ocl::ffi;
use ocl::flags::MemFlags;

use super::call::{self, call, query};
use super::error::{ErrorKind, Result, check};
use super::event::EventOutput;
use super::object::{Context, Event, Mem};
use super::platform::DeviceId;
use super::process;
use super::quirks::{Quirk, Quirks};
use super::unresponsive::{self, Release};

/// A command queue.
#[derive(Debug)]
pub struct Queue {
    /// There is no way back to this type from a raw handle.
    raw: ManuallyDrop<ocl::Queue>,
    context: Context,
    device: DeviceId,
    quirks: Quirks,
}

fn value<T: bytemuck::Pod>(queue: &ocl::Queue, name: u32) -> Result<T> {
    let query = query!(clGetCommandQueueInfo(queue.as_core().as_ptr(), name));
    call::value("clGetCommandQueueInfo", query)
}

impl Queue {
    /// Makes an in-order queue.
    pub(crate) fn new(context: &Context, device: DeviceId, allows_timing: bool) -> Result<Self> {
        let timing = allows_timing.then_some(ocl::flags::QUEUE_PROFILING_ENABLE);
        let raw = process::enter().map(|_call| {
            // SAFETY: the context is alive, and `ocl` takes a reference of its own.
            let context = unsafe { ocl::core::Context::from_raw_copied_ptr(context.as_ptr()) };
            ocl::Queue::new(&context.into(), device.to_ocl(), timing)
        })?;
        Self::from_ocl(raw?)
    }

    pub(crate) fn from_ocl(raw: ocl::Queue) -> Result<Self> {
        let address = |name| value(&raw, name).map(ptr::with_exposed_provenance_mut);
        let device = DeviceId(address(ffi::CL_QUEUE_DEVICE)?);
        let (context, quirks) = (address(ffi::CL_QUEUE_CONTEXT)?, device.quirks()?);
        // SAFETY: the queue names its context, and the reference that is added here is ours.
        let context = unsafe {
            Context::create("clRetainContext", |status| {
                *status = ffi::clRetainContext(context);
                context
            })
        };
        let context = context.map_err(|error| match quirks.has(Quirk::QueuesDoNotKeepContexts) {
            true => error.explain(
                ErrorKind::Unsupported,
                format_args!(
                    "{} ends a context with its last handle, although it has queues; keep the `ocl::Context` until the queue is converted",
                    quirks.driver()
                ),
            ),
            false => error,
        })?;
        if quirks.has(Quirk::Remote) {
            unresponsive::add_remote_device(device.0);
        }
        Ok(Self {
            raw: ManuallyDrop::new(raw),
            context,
            device,
            quirks,
        })
    }

    pub(crate) fn to_ocl(&self) -> ocl::Queue {
        (*self.raw).clone()
    }

    #[inline]
    pub(crate) fn as_ptr(&self) -> *mut c_void {
        self.raw.as_core().as_ptr()
    }

    pub(crate) fn is_in_order(&self) -> Result<bool> {
        let properties: u64 = value(&self.raw, ffi::CL_QUEUE_PROPERTIES)?;
        Ok(properties & ffi::CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0)
    }

    pub(crate) fn allows_timing(&self) -> Result<bool> {
        let properties: u64 = value(&self.raw, ffi::CL_QUEUE_PROPERTIES)?;
        Ok(properties & ffi::CL_QUEUE_PROFILING_ENABLE != 0)
    }

    pub(crate) fn device(&self) -> DeviceId {
        self.device
    }

    pub(crate) fn context(&self) -> &Context {
        &self.context
    }

    /// Whether the device is on another machine, so that any call may wait for it.
    #[inline]
    pub(crate) fn is_remote(&self) -> bool {
        self.quirks.has(Quirk::Remote)
    }

    pub(crate) fn flush(&self) -> Result<()> {
        process::admit()?;
        // SAFETY: the queue is alive.
        check("clFlush", unsafe { ffi::clFlush(self.as_ptr()) })
    }

    /// Waits for the commands that are enqueued so far, and for no later ones.
    pub(crate) fn finish(&self) -> Result<()> {
        if self.quirks.has(Quirk::WaitsUntilIdle) {
            return self.marker()?.wait_regardless();
        }
        process::admit()?;
        // SAFETY: the queue is alive.
        check("clFinish", unsafe { ffi::clFinish(self.as_ptr()) })?;
        self.confirm()
    }

    /// Enqueues commands and waits for them, but for no later ones. `enqueue` is told whether its calls block.
    pub(super) fn blocking<T>(
        &self,
        event: &mut EventOutput,
        enqueue: impl FnOnce(bool, &mut EventOutput) -> Result<T>,
    ) -> Result<T> {
        // Elsewhere the driver's own wait is the faster one, on NVIDIA's by 7 µs a read.
        if !self.quirks.has(Quirk::WaitsUntilIdle) {
            return enqueue(true, event);
        }
        event.wanted = true;
        match enqueue(false, event) {
            Ok(result) => event.wait().map(|()| result),
            Err(error) => {
                // The commands before the one that failed may still use the host's memory.
                let _ = self.finish();
                Err(error)
            }
        }
    }

    /// Fails if the device is gone, so that a call that waited may have returned without its result.
    #[inline]
    pub(crate) fn confirm(&self) -> Result<()> {
        match self.is_remote() {
            true => unresponsive::confirm(self.as_ptr()),
            false => Ok(()),
        }
    }

    /// An event that ends when all that is enqueued so far has.
    pub(crate) fn marker(&self) -> Result<Event> {
        let mut event = EventOutput::new(true);
        let place = event.place();
        // SAFETY: the queue is alive, and the wait list is empty.
        unsafe {
            call!(clEnqueueMarkerWithWaitList(
                self.as_ptr(),
                0,
                ptr::null(),
                place
            ))
        }?;
        event.take()
    }

    /// Has a buffer move to this queue's device, by reading a byte of it there.
    /// NVIDIA's driver crashes if one is released while its `clEnqueueMigrateMemObjects` waits.
    pub(crate) fn make_resident(&self, mem: &Mem) -> Result<()> {
        let spare = Mem::buffer(&self.context, MemFlags::READ_WRITE, 1, None)?;
        self.copy((mem, 0), (&spare, 0), 1, &mut EventOutput::new(false))
    }

    /// Holds back later commands until the event has ended.
    pub(crate) fn wait_for(&self, event: &Event) -> Result<()> {
        // SAFETY: the queue and the one event of the list are alive.
        unsafe {
            call!(clEnqueueBarrierWithWaitList(
                self.as_ptr(),
                1,
                &event.as_ptr(),
                ptr::null_mut()
            ))
        }
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        // SAFETY: `raw` is never dropped, so its reference is ours.
        let release = unsafe { Release::new(ffi::clReleaseCommandQueue, self.as_ptr()) };
        release.run_or_defer(|| Ok((self.context.id(), 0)));
    }
}
