//! What the typed tree tells of a program without running it, for both the proof and the passes.
//!
//! | File | Finds |
//! |---|---|
//! | `negations` | where an integer that may be a negation is looked at |
//! | `places` | the variable or the pointer that an expression's memory belongs to |
//! | `truncations` | conversions from floats that nest too deeply in a constant |
//! | `uses` | addresses that are taken, values that may hold padding, and calls that lead to a barrier |
//! | `address_bits` | pointers that become numbers, where their alignment may be overstated |
//! | `bytes`, `choices`, `copies`, `loads`, `masks`, `slots` | the vectors of bytes, choices of private memory, copies, loads and loops that drivers miscompile |
//! | `variation` | the barriers that only some items may reach, and the loops that data decides |
//! | `heads` | the counter of a loop, with its start, step and limit |
//! | `rounds` | the other loops that must end at a fault |
//! | `branches` | the tests and loops that a driver's optimiser must not see through |
//! | `exits`, `counters` | the tests from which a driver may miscount the rounds of a loop |
//! | `lifetimes` | pointers that may outlast their variable |
//! | `samplers` | how far a sampler confines coordinates, and where drivers misread one |
//! | `stack` | how much private memory an item needs |
//! | `sharing` | whether items talk through memory, and which buffers they only read |
//! | `knowledge` | the values that a compiler may come to know, once it is told which way the tests go |
//! | `folding`, `trips` | the integers that may become constants, and the loops that are then short |
//! | `coverage`, `jumps`, `formats`, `statics` | what still needs `unsafe` |

mod address_bits;
mod branches;
mod bytes;
mod choices;
mod copies;
mod counters;
mod coverage;
mod exits;
mod factors;
mod folding;
mod formats;
mod heads;
mod jumps;
mod knowledge;
mod lifetimes;
mod loads;
mod masks;
mod moves;
mod negations;
mod places;
mod rounds;
mod samplers;
mod sharing;
mod slots;
mod stack;
mod statics;
mod torn;
mod trips;
mod truncations;
mod uses;
mod variation;

pub(crate) use branches::Branches;
pub(crate) use bytes::made_bytes;
pub(crate) use choices::{
    loads_shared_pointer, may_choose_loaded_pointer, may_choose_private_address,
    may_merge_private_addresses, private_addresses,
};
pub(crate) use copies::volatile_copies;
pub(crate) use coverage::{Coverage, uncovered};
pub(crate) use exits::{Exits, exits};
pub(crate) use factors::narrow_factors;
pub(crate) use folding::Folding;
pub(crate) use jumps::entered_loops;
pub(crate) use lifetimes::escapes;
pub(crate) use loads::{changing_what_they_load, has_volatile_cells, lasting_loads};
pub(crate) use masks::has_loops_apart;
pub(crate) use negations::Negations;
pub(crate) use places::{
    addressed_by, alignment_of, can_be_aligned, has_excess_alignment, root_variable, whole_of,
};
pub(crate) use samplers::{confinement, misread_samplers, sampler_parameter};
pub(crate) use sharing::{bodies, lasting_variable, may_write_through, parameters, talk};
pub(crate) use slots::{kept_alignment, overaligned_slots, volatile_temporary};
pub(crate) use stack::Stack;
pub(crate) use statics::{excess_local, oversized_statics};
pub(crate) use torn::torn_by_a_call;
pub(crate) use trips::{Trips, is_straight, straight_body};
pub(crate) use truncations::nested_truncation;
pub(crate) use uses::{Hidden, Uses};
pub(crate) use variation::Variation;
