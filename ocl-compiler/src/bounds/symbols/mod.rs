//! What symbolic execution computes with: polynomials over atoms, path conditions, and dependencies.

mod dependencies;
mod formulas;
mod interval;
mod map;
mod paths;
mod poly;
mod table;
mod terms;

pub use dependencies::{Dependencies, DependencyGraph};
pub use formulas::Formulas;
pub use interval::Interval;
pub use map::Map;
pub use paths::{Path, Paths, Test};
pub use poly::{Atom, Poly, range_over};
pub use table::{Symbols, WORK_LIMIT};
pub use terms::{Carried, Loop, Pattern, Term};
