//! Devices, their queues, and the events of commands.

mod context;
mod discovery;
mod event;
pub(crate) mod exit;
mod faults;
mod lanes;
mod queue;
mod records;

pub(crate) use crate::driver::{DeviceInfo, DeviceKind, lock};
pub use discovery::Device;
pub use event::{Event, EventFuture};
pub(crate) use lanes::Need;
pub use queue::Queue;
pub(crate) use records::{Launched, Record};
