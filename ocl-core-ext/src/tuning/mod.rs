//! Proposes local sizes: by a rule of thumb, or by the times of a program's own launches. It launches nothing.

mod file;
pub(crate) mod heuristic;
mod registry;
mod results;
mod search;
mod space;
mod tuner;

pub use results::Tuned;
pub(crate) use tuner::{Proposal, Subject, Tuner};
