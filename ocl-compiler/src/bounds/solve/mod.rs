//! Bounds of a polynomial under a path condition, in terms of what the launch fixes.
//!
//! The varying atoms are eliminated from the latest to the earliest, each by what limits it. Every
//! answer may be too wide, and holds only for launches in which some item meets the condition.

mod alignment;
mod answers;
mod induction;
mod knowledge;
mod limits;
mod solver;
#[cfg(test)]
mod tests;

pub use solver::Solver;
