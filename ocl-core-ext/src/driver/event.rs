//! Events: getting one from a command, waiting for it, and reading its times.

use std::ffi::c_void;
use std::{mem, ptr};

use ocl::ffi;

use super::call::{self, query};
use super::error::{Error, Result, check};
use super::hint::cold_path;
use super::object::{Event, Mem, Sampler};
use super::{process, unresponsive};

/// Where a command leaves its event, if one is wanted.
pub struct EventOutput {
    pub(super) wanted: bool,
    raw: *mut c_void,
}

impl EventOutput {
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
        cold_path();
        if !self.raw.is_null() {
            drop(self.take());
        }
        &mut self.raw
    }

    /// Waits for the command that was given this output, which wanted its event.
    pub(super) fn wait(&mut self) -> Result<()> {
        let event = self.take()?;
        let outcome = event.wait_regardless();
        self.raw = mem::ManuallyDrop::new(event).as_ptr();
        outcome
    }

    /// The event of the command that was given this output.
    pub(crate) fn take(&mut self) -> Result<Event> {
        let raw = mem::replace(&mut self.raw, ptr::null_mut());
        // SAFETY: only a command writes to the output, and its reference has just left it.
        unsafe { Event::from_raw("a command's event", raw) }
    }
}

impl Drop for EventOutput {
    #[inline]
    fn drop(&mut self) {
        if !self.raw.is_null() {
            cold_path();
            drop(self.take());
        }
    }
}

impl Event {
    pub(crate) fn wait(&self) -> Result<()> {
        process::admit()?;
        // Such a wait would keep the process from ending.
        if unresponsive::is_abandoned() && matches!(self.is_complete(), Ok(false)) {
            return Err(unresponsive::gone());
        }
        self.wait_regardless()
    }

    /// Waits also where the device was given up, as a command that uses borrowed memory needs.
    pub(super) fn wait_regardless(&self) -> Result<()> {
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
        if !unresponsive::has_remote_devices() {
            return Ok(());
        }
        let query = query!(clGetEventInfo(self.as_ptr(), ffi::CL_EVENT_COMMAND_QUEUE));
        let queue = call::value("clGetEventInfo", query)?;
        unresponsive::confirm(ptr::with_exposed_provenance_mut(queue))
    }

    /// Whether the command has ended, or its error if it failed. Only a wait makes its results visible.
    pub(crate) fn is_complete(&self) -> Result<bool> {
        let name = ffi::CL_EVENT_COMMAND_EXECUTION_STATUS;
        match call::value(
            "clGetEventInfo",
            query!(clGetEventInfo(self.as_ptr(), name)),
        )? {
            failure @ ..0 => Err(Error::from_status("the command", failure)),
            ffi::CL_COMPLETE => self.confirm().map(|()| true),
            _ => Ok(false),
        }
    }

    fn time(&self, name: u32) -> Result<u64> {
        call::value(
            "clGetEventProfilingInfo",
            query!(clGetEventProfilingInfo(self.as_ptr(), name)),
        )
    }

    /// When the host enqueued the command, by the device's clock.
    pub(crate) fn queued(&self) -> Result<u64> {
        self.time(ffi::CL_PROFILING_COMMAND_QUEUED)
    }

    /// When the command started and how long it took, by the device's clock.
    pub(crate) fn span(&self) -> Result<(u64, u64)> {
        let start = self.time(ffi::CL_PROFILING_COMMAND_START)?;
        let end = self.time(ffi::CL_PROFILING_COMMAND_END)?;
        Ok((start, end.saturating_sub(start)))
    }
}

macro_rules! released_later {
    ($($name:ident: $release:ident;)*) => {$(
        impl $name {
            /// Gives up this reference once `end` has ended. With no event, or if the driver
            /// refuses, it is leaked.
            pub(crate) fn release_after(self, end: Option<Event>) {
                // It is no drop, which may wait for a queue, since it runs on the driver's thread.
                extern "system" fn release(_: *mut c_void, _: i32, object: *mut c_void) {
                    // SAFETY: the reference was left to this function, and the driver calls once.
                    unsafe { ffi::$release(object) };
                }
                let object = mem::ManuallyDrop::new(self).as_ptr();
                if let Some(end) = end {
                    // SAFETY: the event is alive, and so is the object until `release`.
                    let _ = unsafe { call::on_event_end(end.as_ptr(), release, object) };
                }
            }
        }
    )*};
}

released_later! {
    Mem: clReleaseMemObject;
    Sampler: clReleaseSampler;
}
