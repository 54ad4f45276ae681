//! Typed device memory, and the transfers to and from it.

mod access;
mod buffer;
mod command;
mod order;
mod region;
mod transfer;

pub use access::{Access, ReadOnly, ReadWrite, Readable, Writable, WriteOnly};
pub use buffer::Buffer;
pub(crate) use command::submit;
pub(crate) use region::Region;
