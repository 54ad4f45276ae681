//! The front end of `ocl-core-ext`: OpenCL C in, kernel descriptions out.
//!
//! This crate serves the macros and the library alike. It is an implementation detail of
//! `ocl-core-ext`, and its interface may change in any release.

pub mod contract;
mod diagnostic;
mod input;
mod types;
mod unit;

pub use diagnostic::Diagnostic;
pub use input::{Disk, Embedded, Files, Input, Part, Settings};
pub use types::{
    AddressSpace, Enum, Field, ImageAccess, ImageShape, PixelClass, Record, Scalar, Type,
};
pub use unit::{Constant, DriverText, Kernel, ParamType, Parameter, ReadFile, Unit};

/// Reads one program. Every fault is in [`Unit::errors`]; what could be read is returned beside them.
pub fn read(_input: &Input, _files: &dyn Files) -> Unit {
    Unit::default()
}
