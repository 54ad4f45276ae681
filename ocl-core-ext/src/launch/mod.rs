//! Kernels, and the one path by which each is launched: validate, then submit.

mod builder;
mod call;
mod choice;
mod dispatch;
mod far;
pub(crate) mod handle;
mod instance;
mod kernel;
mod leeway;
mod plan;
mod planner;
mod request;
mod state;
mod submit;
mod validate;
mod variants;
mod workarounds;

pub use builder::{Annotated, Arguments, Launch};
pub use call::Call;
pub use dispatch::Dispatch;
pub use handle::{Handle, TypedKernel};
pub use kernel::Kernel;
pub use request::LocalSize;
