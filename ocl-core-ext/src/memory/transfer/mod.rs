//! Moves the bytes of untyped memory: to and from the host, and on the device.

pub(super) mod copy;
pub(super) mod host;
mod pending;
mod pinned;
pub(super) mod staging;

pub use pending::{Refused, Transfer};
pub use pinned::PinnedVec;
