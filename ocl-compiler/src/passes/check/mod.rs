//! Tests on the device for the accesses that were not proved.
//!
//! A kernel that needs any gets a copy, and so does each function that it calls. In a copy every pointer
//! is a struct that also holds the memory that it came from. An access that fails its test goes to the
//! edge of that memory instead, and is noted in a private variable, which the item reports at its end.
//! So on a GPU a test adds no branch.

mod accesses;
mod builtins;
mod converge;
mod entry;
mod expressions;
mod functions;
mod images;
mod instrumenter;
mod library;
mod sinks;
mod statements;
mod type_names;

pub(crate) use instrumenter::{Checks, Instrumenter};
pub(super) use library::SIZES_IN_STATE;
