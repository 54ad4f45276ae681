//! The library on real drivers, through its public interface.
//!
//! The tests use `Device::best()`. Those with `oclgrind` in their name run others again under that tool.

mod cache;
mod lanes;
mod launching;
mod memory;
mod overdue;
mod parameters;
mod programs;
mod refusals;
mod rig;
mod rounding;
mod settings;
mod statistics;
mod structs;
mod transfers;
mod tuning;
