//! Devices that have stopped answering, and the calls that are kept away from them.
//!
//! On a remote device even a release waits for the server, so dropping a buffer after the server
//! has died would hang a program before it could report the error. A context is silent while one of
//! its devices is unavailable, or while a command that outlasted a timed wait has still not ended.

use std::ffi::c_void;
use std::ptr;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use ocl::ffi;

use super::error::{Error, ErrorKind, Result};
use super::object::{self, Event, query};
use super::platform::DeviceId;

/// How long the end of the process waits for overdue commands, which may only be slow.
const GRACE: Duration = Duration::from_secs(3);

/// What is held for contexts, by their addresses. Each entry keeps its context alive.
struct Held {
    overdue: Vec<(usize, Event)>,
    releases: Vec<(usize, Box<dyn FnOnce() + Send>)>,
}

static HELD: Mutex<Held> = Mutex::new(Held {
    overdue: Vec::new(),
    releases: Vec::new(),
});
static ABANDONED: AtomicBool = AtomicBool::new(false);
static REMOTE: AtomicBool = AtomicBool::new(false);
static TIMED_OUT: AtomicBool = AtomicBool::new(false);

/// Notes whether a device may be remote. Other drivers report a lost device themselves, and are
/// spared the questions of this module.
pub(super) fn consider(device: DeviceId) {
    let version = device.platform_text(ffi::CL_PLATFORM_VERSION);
    let remote = version.is_ok_and(|version| version.contains("REMOTE"));
    REMOTE.fetch_or(remote, Ordering::Relaxed);
}

#[inline]
pub(super) fn has_remote_devices() -> bool {
    REMOTE.load(Ordering::Relaxed)
}

/// Whether any context can be silent.
#[inline]
pub(super) fn is_possible() -> bool {
    has_remote_devices() || TIMED_OUT.load(Ordering::Relaxed)
}

fn held() -> MutexGuard<'static, Held> {
    HELD.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The address of a live context, for as long as the object that it was asked of lives.
#[derive(Clone, Copy)]
pub struct Home(pub(super) usize);

impl Home {
    /// Makes the context silent until `event` has ended.
    pub(crate) fn mark_overdue(self, event: &Event) {
        TIMED_OUT.store(true, Ordering::Relaxed);
        let overdue = &mut held().overdue;
        overdue.retain(|(_, old)| old != event && is_running(old));
        overdue.push((self.0, event.clone()));
    }

    /// Whether a call that waits for the context's devices can be expected to return.
    fn answers(self) -> bool {
        !self.is_overdue() && (!has_remote_devices() || self.is_available())
    }

    fn is_available(self) -> bool {
        let context: *mut c_void = ptr::with_exposed_provenance_mut(self.0);
        let query = query!(clGetContextInfo(context, ffi::CL_CONTEXT_DEVICES));
        object::list("clGetContextInfo", query)
            .and_then(|devices| devices.into_iter().try_for_each(require_available))
            .is_ok()
    }

    fn is_overdue(self) -> bool {
        let overdue = &mut held().overdue;
        overdue.retain(|(_, event)| is_running(event));
        overdue.iter().any(|(context, _)| *context == self.0)
    }

    /// Calls `release` now, with any that were put off, or else puts it off while the context is silent.
    pub(crate) fn release(self, release: impl FnOnce() + Send + 'static) {
        if self.answers() {
            self.catch_up();
            release();
        } else {
            held().releases.push((self.0, Box::new(release)));
        }
    }

    /// Makes the releases that were put off, if the context answers again.
    pub(crate) fn catch_up(self) {
        let is_ours = |(context, _): &(usize, _)| *context == self.0;
        if held().releases.iter().any(is_ours) && self.answers() {
            let due: Vec<_> = held().releases.extract_if(.., |e| is_ours(e)).collect();
            due.into_iter().for_each(|(_, release)| release());
        }
    }

    /// Whether a process that began to end at `since` can wait for the context. One that stays
    /// silent is given up, and from then on no event is waited for.
    pub(crate) fn answers_at_exit(self, since: Instant) -> bool {
        while self.is_overdue() && since.elapsed() < GRACE {
            std::thread::sleep(Duration::from_millis(10));
        }
        let answers = self.answers();
        ABANDONED.fetch_or(!answers, Ordering::Relaxed);
        answers
    }
}

fn is_running(event: &Event) -> bool {
    matches!(event.is_complete(), Ok(false))
}

/// Fails a wait that would keep the process from ending.
pub(super) fn refuse_if_abandoned(event: &Event) -> Result<()> {
    if ABANDONED.load(Ordering::Relaxed) && is_running(event) {
        return Err(gone());
    }
    Ok(())
}

fn gone() -> Error {
    Error::from_status("the command", ffi::CL_DEVICE_NOT_AVAILABLE)
        .explain(ErrorKind::NoDevice, "the device is gone")
}

fn require_available(device: usize) -> Result<()> {
    let device = DeviceId(ptr::with_exposed_provenance_mut(device));
    match device.value::<u32>(ffi::CL_DEVICE_AVAILABLE)? {
        0 => Err(gone()),
        _ => Ok(()),
    }
}

/// Fails if the device of a live queue is gone. Every wait ends with this, because PoCL-Remote
/// reports the commands that died with a server as complete, a read that brought no data included.
#[inline]
pub(super) fn confirm(queue: *mut c_void) -> Result<()> {
    if !has_remote_devices() {
        return Ok(());
    }
    let query = query!(clGetCommandQueueInfo(queue, ffi::CL_QUEUE_DEVICE));
    require_available(object::value("clGetCommandQueueInfo", query)?)
}
