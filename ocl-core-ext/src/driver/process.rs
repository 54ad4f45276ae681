//! Keeps calls away from the driver in a forked child, and while the process ends.
//!
//! A child has the driver's memory but none of its threads. And `exit` destroys the driver's
//! compiler under any thread that still uses it, so the end of the process first lets the calls in
//! progress return, and holds back new ones.

use std::cell::Cell;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::*};
use std::thread;
use std::time::{Duration, Instant};

use super::error::{Error, ErrorKind, Result};
use super::lock::lock;

/// The flags below, and above them the number of calls in progress.
static STATE: AtomicUsize = AtomicUsize::new(0);
const FORKED: usize = 1;
/// No other thread gives the driver work.
const ENDING: usize = 2;
/// No other thread calls the driver at all.
const CLOSED: usize = 4;
const ONE_CALL: usize = 8;

/// When the end of the process last got on, once the work in flight had ended.
static PROGRESS: Mutex<Option<Instant>> = Mutex::new(None);
/// How long after that a call is held back. A process that lives on may be waiting for its thread.
const TEARDOWN: Duration = Duration::from_secs(2);
/// The longest that a call and the end of the process wait for each other.
const LONGEST_WAIT: Duration = Duration::from_secs(30);

thread_local!(static ENDS_PROCESS: Cell<bool> = const { Cell::new(false) });

/// A call in progress, which the end of the process waits for.
pub(super) struct Call(());

impl Drop for Call {
    #[inline]
    fn drop(&mut self) {
        STATE.fetch_sub(ONE_CALL, Release);
    }
}

/// Precedes a call that only asks or waits.
#[inline]
pub(crate) fn admit() -> Result<()> {
    match STATE.load(Relaxed) & (FORKED | CLOSED) {
        0 => Ok(()),
        _ => refuse_or_hold_back(),
    }
}

/// Precedes a call that may give the driver work. A thread makes no other call while it has the result.
#[inline]
pub(super) fn enter() -> Result<Call> {
    match try_enter() {
        Some(call) => Ok(call),
        None => refuse_or_hold_back().map(|()| count_call().0),
    }
}

/// As [`enter`], for a call that a child or an ending process can do without.
#[inline]
pub(super) fn try_enter() -> Option<Call> {
    let (call, state) = count_call();
    (state & (FORKED | ENDING) == 0).then_some(call)
}

#[inline]
fn count_call() -> (Call, usize) {
    (Call(()), STATE.fetch_add(ONE_CALL, Acquire))
}

#[cold]
fn refuse_or_hold_back() -> Result<()> {
    if is_forked() {
        return Err(Error::new(
            ErrorKind::Unsupported,
            "this process is a fork of one that had used OpenCL, and drivers do not survive a fork; \
             fork before the first use, or start the child with `exec`",
        ));
    }
    if !ENDS_PROCESS.get() {
        let lives_on = || lock(&PROGRESS).is_some_and(|at| at.elapsed() > TEARDOWN);
        sleep_until(LONGEST_WAIT, lives_on);
    }
    Ok(())
}

pub(super) fn sleep_until(limit: Duration, is_done: impl Fn() -> bool) {
    let since = Instant::now();
    while !is_done() && since.elapsed() < limit {
        thread::sleep(Duration::from_millis(1));
    }
}

#[inline]
pub(super) fn is_forked() -> bool {
    STATE.load(Relaxed) & FORKED != 0
}

/// Marks the children that are forked from now on.
pub(super) fn watch_forks() {
    #[cfg(unix)]
    {
        extern "C" fn in_child() {
            STATE.fetch_or(FORKED, Relaxed);
        }
        // SAFETY: the handler only sets a flag, which a child may do.
        unsafe { libc::pthread_atfork(None, None, Some(in_child)) };
    }
}

/// Has a forked child end without the exit handlers that are registered so far.
pub(super) fn skip_exit_handlers_in_children() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        use std::ffi::c_void;
        use std::ptr;

        unsafe extern "C" {
            fn on_exit(handler: extern "C" fn(i32, *mut c_void), data: *mut c_void) -> i32;
        }
        extern "C" fn leave(status: i32, _: *mut c_void) {
            if is_forked() {
                // SAFETY: null stands for all streams, and the process is ending anyway.
                unsafe {
                    libc::fflush(ptr::null_mut());
                    libc::_exit(status);
                }
            }
        }
        // SAFETY: the handler is a function of this program that ignores its data.
        unsafe { on_exit(leave, ptr::null_mut()) };
    }
}

/// Holds back the calls of all other threads. Once those in progress have returned or `gives_up`
/// holds, it runs `drain` and then `conclude`. In a child, and when called again, it does nothing.
pub(crate) fn end(gives_up: impl Fn() -> bool, drain: impl FnOnce(), conclude: impl FnOnce()) {
    if STATE.fetch_or(ENDING, AcqRel) & (FORKED | ENDING) != 0 {
        return;
    }
    ENDS_PROCESS.set(true);
    sleep_until(LONGEST_WAIT, || {
        STATE.load(Acquire) < ONE_CALL || gives_up()
    });
    drain();
    *lock(&PROGRESS) = Some(Instant::now());
    // Queries still pass, since their threads may hold locks that this needs.
    conclude();
    *lock(&PROGRESS) = Some(Instant::now());
    STATE.fetch_or(CLOSED, Relaxed);
}
