//! The front end of `ocl-core-ext`: OpenCL C in, kernel descriptions out.
//!
//! This crate serves the macros and the library alike. It is an implementation detail of
//! `ocl-core-ext`, and its interface may change in any release.

mod annotations;
mod assemble;
mod bounds;
pub mod contract;
mod device;
mod diagnostic;
mod driver_text;
mod expression;
mod flow;
mod front;
mod input;
mod kernel;
mod limits;
mod number;
mod options;
mod parse;
mod passes;
mod preprocess;
mod print;
mod program;
mod read;
mod rounding;
pub mod rust;
mod safety;
mod survey;
mod text;
mod tree;
mod typecheck;
mod types;
mod unit;
mod variants;

pub use contract::ParamType;
pub use device::{PROBE_ALL, probe_answer, probe_kernel, probe_source};
pub use diagnostic::Diagnostic;
pub use driver_text::locate_log;
pub use input::{Disk, Embedded, Files, Input, Part, Settings, Testing};
pub use read::{preprocess, read};
pub use survey::{Survey, survey};
pub use text::decode;
pub use types::{
    AddressSpace, Enum, Field, ImageAccess, ImageShape, PixelClass, Record, Scalar, Type,
};
pub use unit::{Constant, DriverText, Kernel, Parameter, ReadFile, Refusal, Unit, VariantVerdict};
