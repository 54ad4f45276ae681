//! Keeps the commands on one allocation in the order of their calls, also across queues.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

use crate::device::{Event, Queue, lock};
use crate::driver::Result;

/// No queue has this id.
const SEVERAL: u64 = 0;

static MOVES: AtomicU64 = AtomicU64::new(0);

/// How often any allocation has changed its queue. A command that sees the same count before
/// [`Order::before`] and after it was enqueued can leave out [`Order::after`].
#[inline]
pub(super) fn moves() -> u64 {
    MOVES.load(SeqCst)
}

/// The queues on which an allocation may have commands that a later one must wait for.
///
/// While one queue is used, a command costs a load. A change of queue makes the new one wait
/// for all that the old one holds.
#[derive(Debug)]
pub(super) struct Order {
    /// The id of the only entry of `queues`, or `SEVERAL`.
    sole: AtomicU64,
    queues: Mutex<Vec<Queue>>,
}

impl Order {
    pub fn new(queue: &Queue) -> Self {
        Self {
            sole: AtomicU64::new(queue.id()),
            queues: Mutex::new(vec![queue.clone()]),
        }
    }

    /// Call before a command is enqueued.
    #[inline]
    pub fn before(&self, queue: &Queue) -> Result<()> {
        if self.sole.load(SeqCst) == queue.id() {
            Ok(())
        } else {
            self.move_to(queue)
        }
    }

    /// Call after a command was enqueued. Another thread may have moved the allocation meanwhile,
    /// with a marker that came too early to cover this command.
    #[inline]
    pub fn after(&self, queue: &Queue) {
        if self.sole.load(SeqCst) != queue.id() {
            self.rejoin(queue);
        }
    }

    #[cold]
    fn move_to(&self, queue: &Queue) -> Result<()> {
        let mut queues = lock(&self.queues);
        // From here on, a command that the markers below miss is caught by `after`.
        self.sole.store(SEVERAL, SeqCst);
        MOVES.fetch_add(1, SeqCst);
        for earlier in queues.iter().filter(|earlier| earlier.id() != queue.id()) {
            Event::empty(earlier)?.hold_back(queue)?;
        }
        // The new queue now covers their commands, so the call that moves it need not wait for them.
        queues.drain(..).for_each(Queue::drop_without_waiting);
        queues.push(queue.clone());
        self.sole.store(queue.id(), SeqCst);
        Ok(())
    }

    #[cold]
    fn rejoin(&self, queue: &Queue) {
        let mut queues = lock(&self.queues);
        if queues.iter().all(|known| known.id() != queue.id()) {
            queues.push(queue.clone());
            self.sole.store(SEVERAL, SeqCst);
        }
    }
}
