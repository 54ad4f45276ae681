//! What symbolic execution computes with: polynomials over atoms, path conditions, and dependencies.

mod dependencies;
mod formulas;
mod interval;
mod map;
mod paths;
mod poly;
mod terms;

pub use dependencies::{Dependencies, DependencyGraph};
pub use formulas::Formulas;
pub use interval::Interval;
pub use map::Map;
pub use paths::{Path, Paths, Test};
pub use poly::{Atom, Poly};
pub use terms::{Carried, Loop, Pattern, Term};

/// How many steps the analysis of one kernel may take.
pub const WORK_LIMIT: usize = 200_000;

/// All the symbols of one kernel.
pub struct Symbols {
    pub formulas: Formulas,
    pub paths: Paths,
    pub graph: DependencyGraph,
    definitions: Vec<terms::Definition>,
    atoms: Map<Term, Atom>,
    work_left: usize,
}

impl Symbols {
    pub fn new() -> Self {
        Self {
            formulas: Formulas::default(),
            paths: Paths::default(),
            graph: DependencyGraph::default(),
            definitions: Vec::new(),
            atoms: Map::default(),
            work_left: WORK_LIMIT,
        }
    }

    /// Counts steps against the limit, and says whether they were within it.
    pub fn spend(&mut self, steps: usize) -> bool {
        self.work_left = self.work_left.saturating_sub(steps);
        let implicit = self.formulas.steps().len() * 4 + self.paths.walked() / 8;
        self.work_left > implicit && !self.formulas.is_full()
    }

    /// What holds of `poly` in every launch and on every path.
    pub fn range(&self, poly: &Poly) -> Interval {
        range_over(poly, &|atom| self.range_of(atom))
    }

    /// The same for one atom.
    pub fn range_of(&self, atom: Atom) -> Interval {
        if atom.is_fixed() {
            self.formulas.range_of(atom)
        } else {
            self.definitions[atom.index()].range
        }
    }
}

/// The range of a polynomial, given those of its atoms.
pub fn range_over(poly: &Poly, range_of: &dyn Fn(Atom) -> Interval) -> Interval {
    let mut sum = if poly.is_unknown() {
        Interval::ALL
    } else {
        Interval::point(0)
    };
    for &(monomial, coefficient) in poly.terms() {
        let mut product = Interval::point(coefficient);
        for atom in monomial {
            product = product.times(range_of(atom));
        }
        sum = sum.plus(product);
    }
    sum
}
