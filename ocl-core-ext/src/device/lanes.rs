//! The driver's queues behind one of ours: one that does not allow timing, and one that does.
//!
//! NVIDIA's driver adds 7 µs to every transfer on a queue that allows timing, whether or not anyone
//! asks for the time. So commands take the plain lane until one is to be timed. One lane is in use
//! at a time, and at a change the new lane waits for all of the old, so the two act as one queue.
//!
//! A blocking transfer lets go of the lock before it calls the driver, so one that begins during a
//! change may run beside the new lane's first commands, whose calls overlap its own.

use std::ops::Deref;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::*};
use std::sync::{OnceLock, PoisonError, RwLock, RwLockReadGuard};

use super::faults::FaultLog;
use crate::driver::{self, Result, cold_path};

/// So many commands that are not timed pay for the way back to the plain lane, and forth again. On
/// PoCL, timing costs a launch a twentieth.
const PATIENCE: u32 = 256;
/// A transfer counts as so many.
const TRANSFER: u32 = 64;

/// What a command asks of its lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Need {
    Nothing,
    /// It is a transfer, which is faster without timing.
    Speed,
    Timing,
}

pub(super) struct Lanes {
    first: driver::Queue,
    /// The lane that allows timing, once it was needed.
    second: OnceLock<driver::Queue>,
    is_on_second: AtomicBool,
    /// Whether the lane in use stays so for good.
    is_fixed: AtomicBool,
    /// Is shared while a command is enqueued, and exclusive while the lane changes.
    change: RwLock<()>,
    /// The commands since the last that was timed. Threads that race may lose a count.
    untimed: AtomicU32,
    /// It lives as long as the commands that write to it may run.
    pub faults: FaultLog,
}

/// The lane for a command. While it is held, the same thread must not ask for another.
pub(crate) struct Lane<'a> {
    raw: &'a driver::Queue,
    held: Option<RwLockReadGuard<'a, ()>>,
}

impl Lanes {
    /// Unless `first` is to be the only lane, it is the plain one.
    pub fn new(first: driver::Queue, is_only: bool) -> Self {
        Self {
            first,
            second: OnceLock::new(),
            is_on_second: AtomicBool::new(false),
            is_fixed: AtomicBool::new(is_only),
            change: RwLock::new(()),
            untimed: AtomicU32::new(0),
            faults: FaultLog::default(),
        }
    }

    /// The lane whose end is that of all commands so far. It is not for enqueueing.
    #[inline]
    pub fn latest(&self) -> &driver::Queue {
        if self.is_on_second.load(Acquire) {
            cold_path();
            return self.second.get().unwrap_or(&self.first);
        }
        &self.first
    }

    #[inline(always)]
    pub fn take(&self, need: Need) -> Result<Lane<'_>> {
        if self.is_fixed.load(Acquire) {
            cold_path();
            let raw = self.latest();
            return Ok(Lane { raw, held: None });
        }
        let lane = self.hold();
        if need != Need::Timing && !self.is_on_second.load(Relaxed) {
            return Ok(lane);
        }
        cold_path();
        self.suit(lane, need)
    }

    #[inline(always)]
    fn hold(&self) -> Lane<'_> {
        let held = self.change.read().unwrap_or_else(PoisonError::into_inner);
        Lane {
            raw: self.latest(),
            held: Some(held),
        }
    }

    fn suit<'a>(&'a self, mut lane: Lane<'a>, need: Need) -> Result<Lane<'a>> {
        if need == Need::Timing {
            self.untimed.store(0, Relaxed);
            while !self.is_on_second.load(Relaxed) && !self.is_fixed.load(Relaxed) {
                drop(lane);
                self.allow_timing(false)?;
                lane = self.hold();
            }
        } else if let count @ ..PATIENCE = self.untimed.load(Relaxed) {
            let weight = if need == Need::Speed { TRANSFER } else { 1 };
            self.untimed.store(count + weight, Relaxed);
        } else {
            drop(lane);
            if let Ok(_alone) = self.change.try_write() {
                self.change_to(false)?;
            }
            lane = self.hold();
        }
        Ok(lane)
    }

    /// The lane for someone who will enqueue on it without asking, and may want times.
    pub fn give_away(&self) -> &driver::Queue {
        // If the driver cannot make the change, the lane in use is still a queue with the right order.
        if !self.is_fixed.load(Acquire) {
            let _ = self.allow_timing(true);
        }
        self.latest()
    }

    #[cold]
    fn allow_timing(&self, for_good: bool) -> Result<()> {
        let _alone = self.change.write().unwrap_or_else(PoisonError::into_inner);
        let outcome = self.change_to(true);
        self.is_fixed.fetch_or(for_good, Release);
        outcome
    }

    /// The caller holds `change` alone.
    #[cold]
    fn change_to(&self, second: bool) -> Result<()> {
        if self.is_fixed.load(Relaxed) || self.is_on_second.load(Relaxed) == second {
            return Ok(());
        }
        let timed = match self.second.get() {
            Some(timed) => timed,
            None => {
                let timed = driver::Queue::new(self.first.context(), self.first.device(), true)?;
                self.second.get_or_init(|| timed)
            }
        };
        let (old, new) = match second {
            true => (&self.first, timed),
            false => (timed, &self.first),
        };
        let end = old.marker()?;
        old.flush()?;
        new.wait_for(&end)?;
        self.is_on_second.store(second, Release);
        Ok(())
    }
}

impl Lane<'_> {
    /// Lets go of the lock before a transfer that blocks, which is to hold up no other thread.
    pub fn release(&mut self) {
        self.held = None;
    }
}

impl Deref for Lane<'_> {
    type Target = driver::Queue;

    #[inline]
    fn deref(&self) -> &driver::Queue {
        self.raw
    }
}
