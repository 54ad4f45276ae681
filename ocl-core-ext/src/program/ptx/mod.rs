//! Faults of NVIDIA's compiler that its binaries show.
//!
//! Its optimiser makes the instructions at fault of many other things, so the source cannot show them all. The binary is
//! PTX, which the assembler reads again at each build.

mod accesses;
mod alignment;
mod fusions;
mod idioms;
mod instruction;
mod low_bits;
mod used_bits;
mod values;

pub(super) use idioms::may_be_misoptimised;

/// The text that is safe to assemble, if this one is not.
pub(super) fn mended(ptx: &str) -> Option<String> {
    let aligned = alignment::aligned(ptx);
    fusions::unfused(aligned.as_deref().unwrap_or(ptx)).or(aligned)
}
