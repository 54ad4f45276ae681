//! Faults of NVIDIA's compiler that its binaries show.
//!
//! Its optimiser makes the instructions at fault of many other things, so the source cannot show them all. The binary is
//! PTX, which the assembler reads again at each build.

mod fusions;
mod idioms;
mod instruction;

pub(super) use fusions::unfused;
pub(super) use idioms::may_be_misoptimised;
