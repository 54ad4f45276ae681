//! Ending a process cleanly: work in flight is finished before the driver is torn down.

use std::sync::{Arc, Mutex, Once, Weak};
use std::time::Instant;

use super::lanes::Lanes;
use crate::driver::{self, lock, process};

static QUEUES: Mutex<Vec<Weak<Lanes>>> = Mutex::new(Vec::new());
static RETIRED: Mutex<Vec<Retired>> = Mutex::new(Vec::new());
static TASKS: Mutex<Vec<fn()>> = Mutex::new(Vec::new());

/// Covers a queue that is never dropped: one in a static, a leaked one, or any under `process::exit`.
pub(super) fn finish_at_exit(queue: &Arc<Lanes>) {
    guard_thread();
    static HANDLER: Once = Once::new();
    HANDLER.call_once(register);

    let mut queues = lock(&QUEUES);
    queues.retain(|queue| queue.strong_count() > 0);
    queues.push(Arc::downgrade(queue));
}

/// A queue that was dropped without waiting for it, and the end of its commands.
struct Retired(Arc<Lanes>, Option<driver::Event>);

impl Retired {
    fn is_busy(&mut self) -> bool {
        let queue = self.0.latest();
        if queue.is_remote() && !queue.context().id().answers() {
            return true;
        }
        if self.1.is_none() {
            self.1 = queue.marker().ok().filter(|_| queue.flush().is_ok());
        }
        (self.1.as_ref()).is_some_and(|end| matches!(end.is_complete(), Ok(false)))
    }
}

/// Keeps a queue that no one waits for, until its commands have ended or the process does.
pub(super) fn retire(queue: Arc<Lanes>) {
    lock(&RETIRED).push(Retired(queue, None));
    release_retired();
}

/// Lets go of the retired queues whose commands have ended.
pub(super) fn release_retired() {
    let mut retired = std::mem::take(&mut *lock(&RETIRED));
    retired.retain_mut(Retired::is_busy);
    lock(&RETIRED).append(&mut retired);
}

extern "C" fn guard_thread() {
    // Exit handlers run last to first, so a compiler that the driver starts later is torn down
    // before ours runs. The locals of the thread that exits go before any of them, and put ours in
    // front again. A thread that only ends cannot be told from that one, so it must not wait here.
    struct Guard;
    impl Drop for Guard {
        fn drop(&mut self) {
            register();
        }
    }
    thread_local!(static GUARD: Guard = const { Guard });
    let _ = GUARD.try_with(|_| ());
}

/// The main thread ends most processes, also where only other threads make queues.
#[cfg(target_os = "linux")]
#[used]
#[unsafe(link_section = ".init_array")]
static BEFORE_MAIN: extern "C" fn() = guard_thread;

/// Has `task` called once at the end of the process, after all work has finished.
pub(crate) fn at_exit(task: fn()) {
    lock(&TASKS).push(task);
}

fn register() {
    // SAFETY: the handler is a function of this program that takes nothing.
    unsafe { libc::atexit(finish_all) };
}

extern "C" fn finish_all() {
    let since = Instant::now();
    let drain = || {
        let queues: Vec<_> = lock(&QUEUES).iter().filter_map(Weak::upgrade).collect();
        for lanes in &queues {
            let queue = lanes.latest();
            if queue.context().id().answers_at_exit(since) {
                let _ = lanes.faults.collect(queue);
                let _ = queue.finish();
                lanes.faults.print();
            }
        }
    };
    let conclude = || {
        let tasks = lock(&TASKS).clone();
        tasks.into_iter().for_each(|task| task());
    };
    process::end(|| driver::grace_is_over(since), drain, conclude);
}
