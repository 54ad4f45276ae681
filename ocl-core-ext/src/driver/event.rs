//! Events: getting one from a command, waiting for it, and reading its times.

use std::ffi::c_void;
use std::{mem, ptr};

use ocl::ffi;

use super::error::{Error, Result, check};
use super::object::{self, Event, Mem, Sampler, query};
use super::silence;

/// Where a command leaves its event, if one is wanted.
pub struct EventSlot {
    wanted: bool,
    raw: *mut c_void,
}

impl EventSlot {
    #[inline]
    pub(crate) fn new(wanted: bool) -> Self {
        Self {
            wanted,
            raw: ptr::null_mut(),
        }
    }

    /// The last argument of a `clEnqueue…` call. Of several calls, the last one's event is kept.
    #[inline]
    pub(super) fn place(&mut self) -> *mut *mut c_void {
        if !self.wanted {
            return ptr::null_mut();
        }
        if !self.raw.is_null() {
            drop(self.take());
        }
        &mut self.raw
    }

    /// The event of the command that was given this slot.
    pub(crate) fn take(&mut self) -> Result<Event> {
        let raw = mem::replace(&mut self.raw, ptr::null_mut());
        // SAFETY: only a command writes to the slot, and its reference has just left it.
        unsafe { Event::create("a command's event", |_| raw) }
    }
}

impl Drop for EventSlot {
    #[inline]
    fn drop(&mut self) {
        if !self.raw.is_null() {
            drop(self.take());
        }
    }
}

type Callback = Box<dyn FnOnce() + Send>;

impl Event {
    pub(crate) fn wait(&self) -> Result<()> {
        silence::refuse_if_abandoned(self)?;
        // SAFETY: the one event of the list is alive.
        let status = unsafe { ffi::clWaitForEvents(1, &self.as_ptr()) };
        if status == ffi::CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST {
            // The event holds the cause.
            self.is_complete()?;
        }
        check("clWaitForEvents", status)?;
        self.confirm()
    }

    fn confirm(&self) -> Result<()> {
        if !silence::has_remote_devices() {
            return Ok(());
        }
        let query = query!(clGetEventInfo(self.as_ptr(), ffi::CL_EVENT_COMMAND_QUEUE));
        let queue = object::value("clGetEventInfo", query)?;
        silence::confirm(ptr::with_exposed_provenance_mut(queue))
    }

    /// Whether the command has ended, or its error if it failed.
    pub(crate) fn is_complete(&self) -> Result<bool> {
        let name = ffi::CL_EVENT_COMMAND_EXECUTION_STATUS;
        match object::value(
            "clGetEventInfo",
            query!(clGetEventInfo(self.as_ptr(), name)),
        )? {
            failure @ ..0 => Err(Error::from_status("the command", failure)),
            ffi::CL_COMPLETE => self.confirm().map(|()| true),
            _ => Ok(false),
        }
    }

    fn time(&self, name: u32) -> Result<u64> {
        object::value(
            "clGetEventProfilingInfo",
            query!(clGetEventProfilingInfo(self.as_ptr(), name)),
        )
    }

    /// When the host enqueued the command, in nanoseconds of the device's clock.
    pub(crate) fn queued(&self) -> Result<u64> {
        self.time(ffi::CL_PROFILING_COMMAND_QUEUED)
    }

    /// When the command started and how long it took, in nanoseconds of the device's clock.
    pub(crate) fn span(&self) -> Result<(u64, u64)> {
        let start = self.time(ffi::CL_PROFILING_COMMAND_START)?;
        let end = self.time(ffi::CL_PROFILING_COMMAND_END)?;
        Ok((start, end.saturating_sub(start)))
    }

    /// Has the driver call `callback`, on any thread, once the command has ended or failed.
    pub(crate) fn on_end(&self, callback: Callback) -> Result<()> {
        extern "C" fn call(_: *mut c_void, _: i32, callback: *mut c_void) {
            // SAFETY: the pointer is the box made below, and the driver calls once.
            let callback = unsafe { Box::from_raw(callback.cast::<Callback>()) };
            callback();
        }
        let callback = Box::into_raw(Box::new(callback));
        // SAFETY: the event is alive, and the box stays until `call` takes it.
        let status = unsafe {
            ffi::clSetEventCallback(self.as_ptr(), ffi::CL_COMPLETE, Some(call), callback.cast())
        };
        if status != ffi::CL_SUCCESS {
            // SAFETY: the driver refused the callback, so the box is still ours.
            drop(unsafe { Box::from_raw(callback) });
        }
        check("clSetEventCallback", status)
    }
}

macro_rules! released_later {
    ($($name:ident: $release:ident;)*) => {$(
        impl $name {
            /// Gives up this reference once `end` has ended. With no event, or if the driver
            /// refuses, it is leaked.
            pub(crate) fn release_after(self, end: Option<Event>) {
                // It is no drop, which may wait for a queue, since it runs on the driver's thread.
                extern "C" fn release(_: *mut c_void, _: i32, object: *mut c_void) {
                    // SAFETY: the reference was left to this function, and the driver calls once.
                    unsafe { ffi::$release(object) };
                }
                let object = mem::ManuallyDrop::new(self).as_ptr();
                if let Some(end) = end {
                    // SAFETY: the event is alive, and so is the object until `release`.
                    unsafe { ffi::clSetEventCallback(end.as_ptr(), ffi::CL_COMPLETE, Some(release), object) };
                }
            }
        }
    )*};
}

released_later! {
    Mem: clReleaseMemObject;
    Sampler: clReleaseSampler;
}
