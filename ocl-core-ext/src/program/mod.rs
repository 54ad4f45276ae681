//! Source text, builds, and the caches that spare them.

mod avx512;
pub(crate) mod background;
mod binding;
mod built;
mod compile;
pub(crate) mod disk;
mod envelope;
mod general;
mod handles;
mod limits;
mod memo;
mod ptx;
mod questions;
mod reading;
mod runtime;
mod source;
mod specialised;

pub(crate) use binding::Variant;
pub use binding::{KernelTable, ProgramTable};
pub(crate) use built::Built;
pub(crate) use compile::Job;
pub(crate) use general::General;
pub(crate) use handles::{EntryPoint, Handles};
pub(crate) use limits::Limits;
pub(crate) use reading::CHECKS_ALL;
pub use runtime::Program;
pub use source::{HeldFile, Source};
pub(crate) use specialised::Specialised;

/// Reports to `tracing`, if that feature is on.
macro_rules! report {
    ($level:ident, $($fields:tt)*) => {
        #[cfg(feature = "tracing")]
        tracing::$level!(target: "ocl_core_ext", $($fields)*);
    };
}
pub(crate) use report;
