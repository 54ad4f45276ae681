//! The only code that calls OpenCL. Status codes become [`Error`]s here.

mod error;
mod event;
mod image;
mod kernel;
mod memory;
mod object;
mod platform;
mod program;
mod queue;
mod silence;
mod transfer;

pub use error::{Error, ErrorKind, Result};
pub(crate) use event::EventSlot;
pub(crate) use kernel::Range;
pub(crate) use object::{Context, Event, Kernel, Mem, Program, Sampler};
pub(crate) use platform::{DeviceId, devices};
pub(crate) use queue::Queue;
pub(crate) use silence::has_remote_devices;
pub(crate) use transfer::{Grid, Host, Span};
