//! The library on real drivers, through its public interface.
//!
//! The tests use `Device::best()`. Those with `oclgrind` in their name run others again under that tool.

mod cache;
mod faults;
mod launching;
mod load;
mod loops;
mod machine;
mod memory;
mod offsets;
mod parameters;
mod programs;
mod refusals;
mod resizing;
mod rig;
mod rounding;
mod settings;
mod stack;
mod statistics;
mod structs;
mod transfers;
mod tuning;
mod variants;
