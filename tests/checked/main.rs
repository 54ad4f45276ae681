//! Bindings without `unsafe`: what they accept, what they refuse, and that what they accept is safe.

mod addresses;
mod barriers;
mod bindings;
mod by_value;
mod canaries;
mod conditions;
mod corners;
mod generator;
mod images;
mod mutation;
mod optimised;
mod printed;
mod private;
mod ranges;
mod refusals;
mod rewritten;
mod rig;
mod samplers;
mod sequences;
mod soundness;
mod stack;
mod strings;
mod tested;
mod undefined;
mod unset;
mod variants;
