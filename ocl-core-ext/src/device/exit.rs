//! Ending a process cleanly: work in flight is finished before the driver is torn down.

use std::sync::{Arc, Mutex, Once, Weak};
use std::time::Instant;

use super::lanes::Lanes;
use crate::driver::lock;

static QUEUES: Mutex<Vec<Weak<Lanes>>> = Mutex::new(Vec::new());
static LAST_WORDS: Mutex<Vec<fn()>> = Mutex::new(Vec::new());

/// Covers a queue that is never dropped: one in a static, a leaked one, or any under `process::exit`.
pub(super) fn finish_at_exit(queue: &Arc<Lanes>) {
    guard_thread();
    static HANDLER: Once = Once::new();
    HANDLER.call_once(register);

    let mut queues = lock(&QUEUES);
    queues.retain(|queue| queue.strong_count() > 0);
    queues.push(Arc::downgrade(queue));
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
    lock(&LAST_WORDS).push(task);
}

fn register() {
    // SAFETY: the handler is a function of this program that takes nothing.
    unsafe { libc::atexit(finish_all) };
}

extern "C" fn finish_all() {
    static DONE: Once = Once::new();
    DONE.call_once(|| {
        let queues: Vec<_> = lock(&QUEUES).iter().filter_map(Weak::upgrade).collect();
        let since = Instant::now();
        for queue in queues.iter().map(|lanes| lanes.latest()) {
            if queue.home().is_ok_and(|home| home.answers_at_exit(since)) {
                let _ = queue.finish();
            }
        }
        let tasks = lock(&LAST_WORDS).clone();
        for task in tasks {
            task();
        }
    });
}
