//! The thread that builds variants, one at a time, while launches go on.

use std::collections::VecDeque;
use std::sync::{Condvar, Mutex, PoisonError};
use std::thread;

use crate::device::lock;

/// As much as a main thread has, for the front end and for the driver's compiler.
const STACK: usize = 8 << 20;

type Task = Box<dyn FnOnce() + Send>;

/// The tasks that have not begun. It is `None` while there is no thread.
static WAITING: Mutex<Option<VecDeque<Task>>> = Mutex::new(None);
static IDLE: Condvar = Condvar::new();

/// Has a task that does not panic run after the earlier ones. False if no thread can be started.
pub(super) fn submit(task: impl FnOnce() + Send + 'static) -> bool {
    let waiting = &mut *lock(&WAITING);
    let thread = thread::Builder::new().name("ocl-core-ext builds".into());
    if waiting.is_none() && thread.stack_size(STACK).spawn(work).is_err() {
        return false;
    }
    waiting.get_or_insert_default().push_back(Box::new(task));
    true
}

fn work() {
    loop {
        let mut waiting = lock(&WAITING);
        let Some(task) = waiting.as_mut().and_then(VecDeque::pop_front) else {
            *waiting = None;
            return IDLE.notify_all();
        };
        drop(waiting);
        task();
    }
}

/// Whether a build is under way.
pub(crate) fn is_busy() -> bool {
    lock(&WAITING).is_some()
}

/// Waits until none is.
pub(crate) fn wait() {
    let idle = IDLE.wait_while(lock(&WAITING), |waiting| waiting.is_some());
    drop(idle.unwrap_or_else(PoisonError::into_inner));
}
