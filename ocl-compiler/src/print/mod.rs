//! The printer: a tree in, OpenCL C out.
//!
//! A checked binding gives the driver this text, and never the user's, since preprocessors and parsers
//! differ. Each token stays on its line and keeps its spelling, so logs name the user's lines and
//! literals have their exact value.

mod declarations;
mod expressions;
mod names;
mod program;
mod statements;
mod writer;

pub(crate) use names::shield_names;
pub(crate) use program::{Selected, prelude, print};
