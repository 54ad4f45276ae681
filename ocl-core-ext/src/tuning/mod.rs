//! Proposes local sizes by a rule of thumb, and sizes and variants by the times of a program's own launches. It launches nothing.

mod file;
pub(crate) mod heuristic;
mod recipe;
mod registry;
mod results;
mod search;
mod space;
mod tuner;

pub(crate) use recipe::{Circumstances, Recipe, has_constants};
pub use results::Tuned;
pub(crate) use tuner::{Pick, Proposal, Subject, Tuner};
