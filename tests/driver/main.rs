//! The library on real drivers, through its public interface.
//!
//! The tests use `Device::best()`. Those with `oclgrind` in their name run others again under that tool.

mod launching;
mod rig;
mod rounding;
mod tuning;
