//! The preprocessor: files in; tokens, the driver's text and questions for the device out.

mod condition;
mod conditional;
mod expand;
mod include;
mod library;
mod macros;
mod position;
mod pragma;
mod preprocessor;
mod substitute;
mod traces;

pub(crate) use self::expand::{escape, escape_file_name};
pub(crate) use self::macros::Macros;
pub(crate) use self::preprocessor::Preprocessor;
pub(crate) use self::traces::{Pragma, Traces};
