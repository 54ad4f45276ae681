//! Arguments, work sizes, and the one path by which every kernel is launched.

pub(crate) mod argument;
mod bind;
pub(crate) mod call;
mod choice;
pub(crate) mod dynamic;
pub(crate) mod enqueue;
mod foreign;
mod given;
pub(crate) mod handle;
mod held;
pub(crate) mod images;
mod interned;
mod kernel;
pub(crate) mod matrices;
pub(crate) mod methods;
mod plan;
mod pocl;
mod retained;
mod rules;
pub(crate) mod sizes;
mod state;
mod stored;
mod tuning;

pub use argument::{BufferMut, BufferRef, Local, Void};
pub use call::Call;
pub use dynamic::{Argument, ParamKey};
pub use handle::{Handle, TypedKernel};
pub use images::{ImageMut, ImageRef, SamplerRef};
pub use kernel::Kernel;
pub use matrices::{MatrixMut, MatrixRef};
pub use methods::Launch;
pub use retained::StaticArgs;
pub use sizes::LocalSize;
pub use tuning::Tuned;
