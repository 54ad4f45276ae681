//! Devices that have stopped answering, and the releases that are kept away from them.
//!
//! On NVIDIA's driver a release waits for the device, and on a remote one for the server. So dropping
//! a buffer would hang a program before it could report its timeout. A context is unresponsive while
//! one of its devices is gone, or while a command that outlasted a timed wait has still not ended.

use std::collections::HashMap;
use std::ffi::c_void;
use std::ptr;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{LazyLock, Mutex};
use std::time::{Duration, Instant};

use ocl::ffi;

use super::call::{self, query};
use super::error::{Error, ErrorKind, Result};
use super::lock::lock;
use super::process;

/// How long the end of the process waits for overdue commands, which may only be slow.
const GRACE: Duration = Duration::from_secs(3);
/// The most bytes that stay put off in a program that goes on making objects.
const MAX_DEFERRED: usize = 32 << 20;
/// What the smallest object counts as.
const LEAST_BYTES: usize = 32 << 10;

/// The contexts that have overdue commands or deferred releases.
static BACKLOGS: LazyLock<Mutex<HashMap<ContextId, Backlog>>> = LazyLock::new(Mutex::default);
static HAS_BACKLOGS: AtomicBool = AtomicBool::new(false);
/// The addresses of the remote devices that have had a queue. Other drivers report a lost device themselves.
static REMOTE_DEVICES: Mutex<Vec<usize>> = Mutex::new(Vec::new());
static HAS_REMOTE_DEVICES: AtomicBool = AtomicBool::new(false);
/// Whether the end of the process has given up on a context.
static ABANDONED: AtomicBool = AtomicBool::new(false);

#[derive(Default)]
struct Backlog {
    overdue: usize,
    deferred: Vec<Release>,
    bytes: usize,
}

/// A reference to one of the driver's objects that is to be given up.
pub(super) struct Release {
    function: unsafe extern "system" fn(*mut c_void) -> i32,
    address: usize,
}

impl Release {
    /// # Safety
    /// The reference is the caller's, which does not use it again, and `function` releases its type.
    #[inline]
    pub unsafe fn new(
        function: unsafe extern "system" fn(*mut c_void) -> i32,
        object: *mut c_void,
    ) -> Self {
        let address = object.expose_provenance();
        Self { function, address }
    }

    /// Releases now. A forked child and an ending process leave the object to the system.
    #[inline]
    pub fn run(self) {
        if let Some(_call) = process::try_enter() {
            // SAFETY: the promise of `new`.
            unsafe { (self.function)(ptr::with_exposed_provenance_mut(self.address)) };
        }
    }

    /// Releases now, unless the context is unresponsive. `describe` gives that and the object's bytes.
    #[inline]
    pub fn run_or_defer(self, describe: impl FnOnce() -> Result<(ContextId, usize)>) {
        match is_possible().then(describe) {
            Some(Ok((context, bytes))) if !context.answers() => context.change(|backlog| {
                backlog.deferred.push(self);
                backlog.bytes = backlog.bytes.saturating_add(bytes.max(LEAST_BYTES));
            }),
            Some(Ok((context, _))) => {
                context.catch_up();
                self.run();
            }
            _ => self.run(),
        }
    }
}

/// Whether any context can be unresponsive, or have releases to catch up on.
#[inline]
pub(super) fn is_possible() -> bool {
    HAS_BACKLOGS.load(Relaxed) || has_remote_devices()
}

/// The address of a live context, for as long as the object that it was asked of lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ContextId(pub(super) usize);

/// Keeps a context unresponsive until it is dropped, which calls nothing of the driver.
pub(super) struct Overdue(ContextId);

impl Overdue {
    pub fn new(context: ContextId) -> Self {
        context.change(|backlog| backlog.overdue += 1);
        Self(context)
    }
}

impl Drop for Overdue {
    fn drop(&mut self) {
        self.0.change(|backlog| backlog.overdue -= 1);
    }
}

impl ContextId {
    fn change<T>(self, change: impl FnOnce(&mut Backlog) -> T) -> T {
        let mut backlogs = lock(&BACKLOGS);
        let backlog = backlogs.entry(self).or_default();
        let result = change(backlog);
        if backlog.overdue == 0 && backlog.deferred.is_empty() {
            backlogs.remove(&self);
        }
        HAS_BACKLOGS.store(!backlogs.is_empty(), Relaxed);
        result
    }

    /// Whether a call that waits for the context's devices can be expected to return.
    pub(crate) fn answers(self) -> bool {
        !self.is_overdue() && self.is_available()
    }

    fn is_overdue(self) -> bool {
        let is_overdue = |backlog: &Backlog| backlog.overdue > 0;
        HAS_BACKLOGS.load(Relaxed) && lock(&BACKLOGS).get(&self).is_some_and(is_overdue)
    }

    fn is_available(self) -> bool {
        let context: *mut c_void = ptr::with_exposed_provenance_mut(self.0);
        let query = query!(clGetContextInfo(context, ffi::CL_CONTEXT_DEVICES));
        !has_remote_devices()
            || call::list("clGetContextInfo", query)
                .and_then(|devices| devices.into_iter().try_for_each(require_available))
                .is_ok()
    }

    /// Makes the deferred releases if no command is overdue any more.
    pub(crate) fn catch_up(self) {
        self.release_deferred_if(|backlog| backlog.overdue == 0);
    }

    /// Follows the making of an object. A program that goes on like that would run out of memory, so
    /// past the bound the deferred releases are made although they may wait.
    pub(super) fn make_room(self) {
        self.release_deferred_if(|backlog| backlog.overdue == 0 || backlog.bytes > MAX_DEFERRED);
    }

    fn release_deferred_if(self, is_due: impl FnOnce(&Backlog) -> bool) {
        if HAS_BACKLOGS.load(Relaxed) && self.is_available() {
            let due = self.change(|backlog| match is_due(backlog) {
                true => {
                    backlog.bytes = 0;
                    std::mem::take(&mut backlog.deferred)
                }
                false => Vec::new(),
            });
            due.into_iter().for_each(Release::run);
        }
    }

    /// Whether a process that began to end at `since` can wait for the context. One that stays
    /// unresponsive is given up, and from then on no event is waited for.
    pub(crate) fn answers_at_exit(self, since: Instant) -> bool {
        process::sleep_until(GRACE.saturating_sub(since.elapsed()), || !self.is_overdue());
        let answers = self.answers();
        ABANDONED.fetch_or(!answers, Relaxed);
        answers
    }
}

/// Whether a process that began to end at `since` stops waiting for the calls of other threads,
/// which may be stuck on such a device.
pub(crate) fn grace_is_over(since: Instant) -> bool {
    is_possible() && since.elapsed() > GRACE
}

pub(super) fn is_abandoned() -> bool {
    ABANDONED.load(Relaxed)
}

pub(super) fn add_remote_device(device: *mut c_void) {
    let mut devices = lock(&REMOTE_DEVICES);
    if !devices.contains(&device.addr()) {
        devices.push(device.expose_provenance());
    }
    HAS_REMOTE_DEVICES.store(true, Relaxed);
}

#[inline]
pub(super) fn has_remote_devices() -> bool {
    HAS_REMOTE_DEVICES.load(Relaxed)
}

pub(super) fn gone() -> Error {
    Error::from_status("the command", ffi::CL_DEVICE_NOT_AVAILABLE)
        .explain(ErrorKind::NoDevice, "the device is gone")
}

fn require_available(device: usize) -> Result<()> {
    if !lock(&REMOTE_DEVICES).contains(&device) {
        return Ok(());
    }
    let device: *mut c_void = ptr::with_exposed_provenance_mut(device);
    let query = query!(clGetDeviceInfo(device, ffi::CL_DEVICE_AVAILABLE));
    match call::value::<u32>("clGetDeviceInfo", query)? {
        0 => Err(gone()),
        _ => Ok(()),
    }
}

/// Fails if the device of a live queue is remote and gone. Every wait ends with this, because PoCL-Remote
/// reports the commands that died with a server as complete, a read that brought no data included.
pub(super) fn confirm(queue: *mut c_void) -> Result<()> {
    let query = query!(clGetCommandQueueInfo(queue, ffi::CL_QUEUE_DEVICE));
    require_available(call::value("clGetCommandQueueInfo", query)?)
}
