//! The only code that calls OpenCL. Status codes become [`Error`]s here.

mod call;
mod completion;
mod error;
mod event;
mod fault;
mod format;
mod hint;
mod image;
mod info;
mod kernel;
#[cfg(loader_in_crate)]
mod loader;
mod lock;
mod memory;
mod object;
mod platform;
mod polling;
pub(crate) mod process;
mod program;
mod queue;
mod quirks;
mod sampler;
mod transfer;
mod unresponsive;

pub(crate) use completion::{Completion, Subscription};
pub use error::{Error, ErrorKind, Result};
pub(crate) use event::EventOutput;
pub use fault::Fault;
pub use format::{ChannelOrder, ChannelType, ImageFormat};
pub(crate) use hint::cold_path;
pub(crate) use image::ImageMeasure;
pub use info::{DeviceInfo, DeviceKind};
pub(crate) use kernel::Range;
pub(crate) use lock::lock;
pub(crate) use object::{Context, Event, Kernel, Mem, Program, Sampler};
pub(crate) use ocl::flags::{MapFlags, MemFlags};
pub(crate) use platform::{DeviceId, devices};
pub(crate) use queue::Queue;
pub(crate) use quirks::{Quirk, Quirks};
pub use sampler::{Addressing, Filter};
pub(crate) use transfer::{Grid, Host, Span};
pub(crate) use unresponsive::grace_is_over;
