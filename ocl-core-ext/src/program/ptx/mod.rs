//! Faults of NVIDIA's compiler that its binaries show.
//!
//! Its optimiser makes the instructions at fault of many other things, so the source cannot show them all. The binary is
//! PTX, which the assembler reads again at each build.

mod fusions;
mod instruction;
mod sums;

pub(super) use fusions::unfused;
pub(super) use sums::may_narrow_a_sum;
