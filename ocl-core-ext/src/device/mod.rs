//! Devices, their queues, and the events of commands.

mod context;
mod discovery;
mod event;
pub(crate) mod exit;
mod lanes;
mod queue;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub(crate) use crate::driver::{DeviceInfo, DeviceKind};
pub use discovery::Device;
pub use event::{Event, EventFuture};
pub(crate) use lanes::Need;
pub use queue::Queue;

/// Locks a mutex whose data stays valid if a holder panics.
#[inline]
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
