//! Where the device's time goes: repeated launches, a kernel's statistics, and a whole program's trace.

mod profiler;
mod recorder;
mod repeated;
mod statistics;
mod table;
mod trace;

pub use profiler::{Profiler, Report};
pub(crate) use profiler::{is_watching, record};
pub(crate) use recorder::{Label, Recorder, Work};
pub use repeated::{Profile, ProfileTable};
pub use statistics::{Counter, Detail, Statistics};
