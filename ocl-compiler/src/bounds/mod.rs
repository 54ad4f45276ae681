//! The proof that a kernel stays inside its memory: bodies in, ranges and the accesses left in doubt out.
//!
//! | Stage | Makes |
//! |---|---|
//! | `execute` | the proof obligations of every access, by symbolic execution of the typed tree |
//! | `solve` | the range of a polynomial, in terms of what a launch fixes |
//! | `verdict` | the table that launches check, and the accesses that it leaves to the device |

mod coverage;
mod definitions;
mod execute;
mod obligation;
mod parts;
mod prover;
mod solve;
mod symbols;
mod verdict;

pub(crate) use prover::Prover;
pub(crate) use verdict::Proof;
