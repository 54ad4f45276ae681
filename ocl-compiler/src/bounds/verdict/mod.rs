//! From a kernel's proof obligations to the table that its launches check, and the accesses that are left in doubt.

mod condition;
mod decision;
mod ordinary;
mod table;
mod witness;

pub use decision::{Proof, decide};
