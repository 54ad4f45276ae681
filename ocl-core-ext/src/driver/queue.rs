//! Command queues, and the commands that only order others.

use std::ffi::c_void;
use std::ptr;

use ocl::ffi;

use super::error::{Result, check};
use super::event::EventSlot;
use super::object::{self, Context, Event, query};
use super::platform::DeviceId;
use super::silence::{self, Home};

/// A command queue. It wraps `ocl`'s, since there is no way back to that type from a raw handle.
#[derive(Debug)]
pub struct Queue(pub(crate) ocl::Queue);

impl Queue {
    /// Makes an in-order queue.
    pub(crate) fn new(context: &Context, device: DeviceId, allows_timing: bool) -> Result<Self> {
        // SAFETY: the context is alive, and `ocl` takes a reference of its own.
        let context = unsafe { ocl::core::Context::from_raw_copied_ptr(context.as_ptr()) };
        let timing = allows_timing.then_some(ocl::flags::QUEUE_PROFILING_ENABLE);
        Ok(Self(ocl::Queue::new(
            &context.into(),
            device.to_ocl(),
            timing,
        )?))
    }

    #[inline]
    pub(crate) fn as_ptr(&self) -> *mut c_void {
        self.0.as_core().as_ptr()
    }

    pub(crate) fn to_ocl(&self) -> ocl::Queue {
        self.0.clone()
    }

    fn value<T: bytemuck::Pod>(&self, name: u32) -> Result<T> {
        object::value(
            "clGetCommandQueueInfo",
            query!(clGetCommandQueueInfo(self.as_ptr(), name)),
        )
    }

    pub(crate) fn is_in_order(&self) -> Result<bool> {
        let properties: u64 = self.value(ffi::CL_QUEUE_PROPERTIES)?;
        Ok(properties & ffi::CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0)
    }

    pub(crate) fn allows_timing(&self) -> Result<bool> {
        let properties: u64 = self.value(ffi::CL_QUEUE_PROPERTIES)?;
        Ok(properties & ffi::CL_QUEUE_PROFILING_ENABLE != 0)
    }

    pub(crate) fn device(&self) -> Result<DeviceId> {
        let address = self.value(ffi::CL_QUEUE_DEVICE)?;
        Ok(DeviceId(ptr::with_exposed_provenance_mut(address)))
    }

    pub(crate) fn context(&self) -> Result<Context> {
        let context = ptr::with_exposed_provenance_mut(self.value(ffi::CL_QUEUE_CONTEXT)?);
        // SAFETY: the queue keeps its context alive, and the reference that is added here is ours.
        unsafe {
            Context::create("clRetainContext", |status| {
                *status = ffi::clRetainContext(context);
                context
            })
        }
    }

    pub(crate) fn home(&self) -> Result<Home> {
        self.value(ffi::CL_QUEUE_CONTEXT).map(Home)
    }

    pub(crate) fn flush(&self) -> Result<()> {
        // SAFETY: the queue is alive.
        check("clFlush", unsafe { ffi::clFlush(self.as_ptr()) })
    }

    pub(crate) fn finish(&self) -> Result<()> {
        // SAFETY: the queue is alive.
        check("clFinish", unsafe { ffi::clFinish(self.as_ptr()) })?;
        self.confirm()
    }

    /// Fails if the device is gone, so that a call that waited may have returned without its result.
    pub(crate) fn confirm(&self) -> Result<()> {
        silence::confirm(self.as_ptr())
    }

    /// An event that ends when all that is enqueued so far has.
    pub(crate) fn marker(&self) -> Result<Event> {
        let mut slot = EventSlot::new(true);
        // SAFETY: the queue is alive, and the wait list is empty.
        check("clEnqueueMarkerWithWaitList", unsafe {
            ffi::clEnqueueMarkerWithWaitList(self.as_ptr(), 0, ptr::null(), slot.place())
        })?;
        slot.take()
    }

    /// Holds back later commands until the event has ended.
    pub(crate) fn wait_for(&self, event: &Event) -> Result<()> {
        // SAFETY: the queue and the one event of the list are alive.
        check("clEnqueueBarrierWithWaitList", unsafe {
            ffi::clEnqueueBarrierWithWaitList(self.as_ptr(), 1, &event.as_ptr(), ptr::null_mut())
        })
    }
}
