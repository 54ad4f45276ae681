//! Tells timed waits and futures that a command has ended.
//!
//! A callback runs on the thread that the driver's queues need, so it only sets a flag. Wakers are
//! the user's code, which may wait for a queue, and run on threads of the library.

use std::collections::HashMap;
use std::ffi::c_void;
use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Condvar, LazyLock, Mutex, OnceLock, PoisonError};
use std::task::Waker;
use std::time::Duration;

use rayon_core::{ThreadPool, ThreadPoolBuilder};

use super::call;
use super::error::{Error, ErrorKind, Result};
use super::lock::lock;
use super::object::Event;
use super::polling::{self, Polled};
use super::quirks::{Quirk, Quirks};
use super::unresponsive::{self, ContextId, Overdue};

/// So many wakers may block before the others are held up.
const WAKING_THREADS: usize = 4;

/// The commands that have a callback, by the address of their event. A driver keeps each callback
/// until its command ends, so however often a command is polled, it gets one.
static WATCHED: LazyLock<Mutex<HashMap<usize, Arc<Completion>>>> = LazyLock::new(Mutex::default);

/// The end of one command.
pub(crate) struct Completion {
    /// Keeps its address from being used for another event.
    event: Event,
    threads: &'static ThreadPool,
    /// None once the command has ended or failed.
    waiting: Mutex<Option<Waiting>>,
    ended: Condvar,
}

#[derive(Default)]
struct Waiting {
    wakers: HashMap<u64, Waker>,
    overdue: Option<Overdue>,
}

fn waking_threads() -> Result<&'static ThreadPool> {
    static THREADS: OnceLock<ThreadPool> = OnceLock::new();
    if let Some(threads) = THREADS.get() {
        return Ok(threads);
    }
    let threads = ThreadPoolBuilder::new()
        .num_threads(WAKING_THREADS)
        .thread_name(|index| format!("ocl-waker-{index}"))
        // The hook has reported the panic, and the other futures are still to be woken.
        .panic_handler(drop)
        .build()
        .map_err(|error| {
            let message = format_args!("cannot start the threads that wake futures: {error}");
            Error::new(ErrorKind::OutOfMemory, message)
        })?;
    Ok(THREADS.get_or_init(|| threads))
}

impl Completion {
    pub fn of(event: &Event, quirks: Quirks) -> Result<Arc<Self>> {
        extern "system" fn on_end(_: *mut c_void, _: i32, completion: *mut c_void) {
            // SAFETY: this is the reference that is given up below, and the driver calls once.
            unsafe { Arc::from_raw(completion.cast::<Completion>()) }.end();
        }
        let address = event.as_ptr().addr();
        if let Some(known) = lock(&WATCHED).get(&address) {
            return Ok(known.clone());
        }
        let completion = Arc::new(Self {
            event: event.clone(),
            threads: waking_threads()?,
            waiting: Mutex::new(Some(Waiting::default())),
            ended: Condvar::new(),
        });
        // Threads that race to here each get a callback, and all but one of the entries are replaced.
        let _replaced = lock(&WATCHED).insert(address, completion.clone());
        if quirks.has(Quirk::DeadlocksWithCallbacks) {
            return polling::poll(Box::new(completion.clone()))
                .inspect_err(|_| completion.clone().end())
                .map(|()| completion);
        }
        let given = Arc::into_raw(completion.clone());
        // SAFETY: the event is alive, and so is the completion until `on_end` takes its reference.
        let outcome =
            unsafe { call::on_event_end(event.as_ptr(), on_end, given.cast_mut().cast()) };
        if outcome.is_err() {
            // SAFETY: the driver has no callback, so the reference is still ours.
            unsafe { Arc::from_raw(given) }.end();
        }
        outcome.map(|()| completion)
    }

    fn end(self: Arc<Self>) {
        let wakers = lock(&self.waiting).take().map(|waiting| waiting.wakers);
        self.ended.notify_all();
        for waker in wakers.unwrap_or_default().into_values() {
            self.threads.spawn(|| waker.wake());
        }
        // This may release the event, which a callback is no place for either.
        self.threads.spawn(move || {
            let _entry = lock(&WATCHED).remove(&self.event.as_ptr().addr());
        });
    }

    /// Returns whether the command ended in time. If not, `context` is overdue until it does.
    pub fn wait(&self, timeout: Duration, context: ContextId) -> bool {
        let (mut waiting, _) = (self.ended)
            .wait_timeout_while(lock(&self.waiting), timeout, |waiting| waiting.is_some())
            .unwrap_or_else(PoisonError::into_inner);
        if let Some(waiting) = &mut *waiting {
            waiting.overdue.get_or_insert_with(|| Overdue::new(context));
        }
        waiting.is_none()
    }
}

impl Polled for Arc<Completion> {
    fn event(&self) -> &Event {
        &self.event
    }

    fn on_end(self: Box<Self>) {
        (*self).end();
    }
}

impl Event {
    /// Follows a wait for this command, which may return before the driver has called back.
    pub(crate) fn end_overdue(&self) {
        if unresponsive::is_possible()
            && let Some(completion) = lock(&WATCHED).get(&self.as_ptr().addr())
            && let Some(waiting) = &mut *lock(&completion.waiting)
        {
            waiting.overdue = None;
        }
    }
}

/// One future's place among those that a [`Completion`] wakes.
pub(crate) struct Subscription {
    completion: Arc<Completion>,
    key: u64,
}

impl Subscription {
    pub fn new(event: &Event, quirks: Quirks) -> Result<Self> {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        Ok(Self {
            completion: Completion::of(event, quirks)?,
            key: COUNT.fetch_add(1, Ordering::Relaxed),
        })
    }

    /// Has `waker` woken in place of the last one. Returns `false` if the command has already ended.
    pub fn set(&self, waker: &Waker) -> bool {
        // Wakers are cloned and dropped outside the lock, which the callback takes.
        let waker = waker.clone();
        let mut waiting = lock(&self.completion.waiting);
        let Some(Waiting { wakers, .. }) = &mut *waiting else {
            return false;
        };
        let last = wakers.insert(self.key, waker);
        drop((waiting, last));
        true
    }
}

impl Drop for Subscription {
    fn drop(&mut self) {
        let mut waiting = lock(&self.completion.waiting);
        let last = (waiting.as_mut()).and_then(|waiting| waiting.wakers.remove(&self.key));
        drop((waiting, last));
    }
}

impl fmt::Debug for Subscription {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Subscription").finish_non_exhaustive()
    }
}
