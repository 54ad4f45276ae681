//! What the typed tree tells of a program without running it, for both the proof and the passes.
//!
//! | File | Finds |
//! |---|---|
//! | `places` | the variable or the pointer that an expression's memory belongs to |
//! | `uses` | addresses that are taken, values that may hold padding, and calls that lead to a barrier |
//! | `variation` | the barriers that only some items may reach, and the loops that data decides |
//! | `rounds` | the other loops that must end at a fault |
//! | `lifetimes` | pointers that may outlast their variable |
//! | `samplers` | how far a sampler confines coordinates |
//! | `stack` | how much private memory an item needs |
//! | `coverage`, `jumps`, `formats` | what still needs `unsafe` |

mod coverage;
mod formats;
mod jumps;
mod lifetimes;
mod places;
mod rounds;
mod samplers;
mod stack;
mod uses;
mod variation;

pub(crate) use coverage::{Coverage, uncovered};
pub(crate) use lifetimes::escapes;
pub(crate) use places::{addressed_by, alignment_of, can_be_aligned, root_variable, whole_of};
pub(crate) use samplers::{confinement, sampler_parameter};
pub(crate) use stack::Stack;
pub(crate) use uses::Uses;
pub(crate) use variation::Variation;
