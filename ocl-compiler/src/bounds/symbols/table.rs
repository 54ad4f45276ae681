//! The symbols of one kernel: the definition and range of each atom, and the work that is left.

use super::{Atom, DependencyGraph, Formulas, Interval, Map, Path, Paths, Poly, Term, range_over};
use crate::contract::Calc;

/// How many steps the analysis of one kernel may take.
pub const WORK_LIMIT: usize = 200_000;

/// All the symbols of one kernel.
pub struct Symbols {
    pub formulas: Formulas,
    pub paths: Paths,
    pub graph: DependencyGraph,
    definitions: Vec<Definition>,
    atoms: Map<Term, Atom>,
    work_left: usize,
}

/// What is known of a varying atom.
struct Definition {
    term: Term,
    range: Interval,
    /// A bit for itself and for each atom that it is made from. Atoms may share a bit.
    ties: u128,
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

    pub fn term(&self, atom: Atom) -> &Term {
        &self.definitions[atom.index()].term
    }

    /// The term that `poly` is, if it is a single varying atom.
    pub fn as_term(&self, poly: &Poly) -> Option<&Term> {
        poly.as_atom()
            .filter(|atom| !atom.is_fixed())
            .map(|atom| self.term(atom))
    }

    /// A set of the atoms that `poly` is made from, at any depth. Two polynomials with no bit in common
    /// are independent.
    pub fn ties(&self, poly: &Poly) -> u128 {
        let varying = poly.atoms().filter(|atom| !atom.is_fixed());
        varying.fold(0, |ties, atom| ties | self.definitions[atom.index()].ties)
    }

    /// An atom that is equal to no other. Past the limit it is the last one again, and no work is left.
    pub fn fresh(&mut self, term: Term, range: Interval) -> Atom {
        if self.definitions.len() == Atom::LIMIT {
            self.work_left = 0;
        } else {
            let ties = 1 << (self.definitions.len() % 128);
            self.definitions.push(Definition {
                term: Term::Opaque,
                range,
                ties,
            });
            self.define(Atom::varying(self.definitions.len() - 1), term);
        }
        Atom::varying(self.definitions.len() - 1)
    }

    /// Says what an opaque atom stands for.
    pub fn define(&mut self, atom: Atom, term: Term) {
        let ties = match &term {
            Term::Opaque
            | Term::Loaded
            | Term::Rounds(_)
            | Term::Carried(_)
            | Term::Id { parts: None, .. } => 0,
            Term::Id {
                parts: Some(poly), ..
            }
            | Term::Wrapped(poly, _) => self.ties(poly),
            Term::Applied(_, a, b) => self.ties(a) | self.ties(b),
            Term::Choice(arms) => arms.iter().fold(0, |ties, arm| ties | self.ties(&arm.1)),
        };
        let definition = &mut self.definitions[atom.index()];
        (definition.term, definition.ties) = (term, definition.ties | ties);
    }

    /// Notes that an atom will be defined in terms of `poly`.
    pub fn relate(&mut self, atom: Atom, poly: &Poly) {
        self.definitions[atom.index()].ties |= self.ties(poly);
    }

    pub fn opaque(&mut self, range: Interval) -> Poly {
        Poly::atom(self.fresh(Term::Opaque, range))
    }

    fn intern(&mut self, term: Term, range: Interval) -> Poly {
        if range.low == range.high {
            return Poly::int(range.low);
        }
        if let Some(&atom) = self.atoms.get(&term) {
            return Poly::atom(atom);
        }
        let atom = self.fresh(term.clone(), range);
        self.atoms.insert(term, atom);
        Poly::atom(atom)
    }

    /// `calc` of two values, over the integers.
    pub fn apply(&mut self, calc: Calc, a: &Poly, b: &Poly) -> Poly {
        if a.is_unknown() || b.is_unknown() {
            return Poly::UNKNOWN;
        }
        if a.is_fixed() && b.is_fixed() {
            return self.formulas.apply(calc, a, b);
        }
        let (first, second) = (self.range(a), self.range(b));
        match (calc, a.as_int(), b.as_int()) {
            (Calc::Quot | Calc::Floor, _, Some(1)) | (Calc::Or | Calc::Xor, _, Some(0)) => {
                a.clone()
            }
            (Calc::And | Calc::Or | Calc::Xor, Some(_), _) => self.apply(calc, b, a),
            (Calc::Quot, ..) if first.low >= 0 && second.low >= 0 => self.apply(Calc::Floor, a, b),
            (Calc::And, _, Some(mask)) if rounds_down(mask, first) => {
                self.apply(Calc::Floor, a, &Poly::int(mask & -mask)) * (mask & -mask)
            }
            _ => self.intern(
                Term::Applied(calc, a.clone(), b.clone()),
                first.apply(calc, second),
            ),
        }
    }

    /// The value of the integer type with this range that is congruent to `poly`.
    pub fn wrap(&mut self, poly: &Poly, range: Interval) -> Poly {
        if range.contains(self.range(poly)) {
            poly.clone()
        } else if poly.is_unknown() {
            self.opaque(range)
        } else if poly.is_fixed() {
            let mask = Poly::int(range.count() - 1);
            self.formulas.apply(Calc::And, &(poly - range.low), &mask) + range.low
        } else {
            self.intern(Term::Wrapped(poly.clone(), range), range)
        }
    }

    /// One of several values of a type with this range.
    pub fn choice(&mut self, arms: Vec<(Path, Poly)>, range: Interval) -> Poly {
        let hull = arms
            .iter()
            .map(|arm| self.range(&arm.1))
            .reduce(Interval::hull);
        Poly::atom(self.fresh(
            Term::Choice(arms),
            hull.map_or(range, |hull| hull.within(range)),
        ))
    }
}

/// Whether, of any value in `range`, the mask clears some low bits and keeps all others.
fn rounds_down(mask: i128, range: Interval) -> bool {
    let step = mask & -mask;
    let end = mask + step;
    let keeps_top =
        end == 0 || (end > 0 && end & (end - 1) == 0 && range.low >= 0 && range.high < end);
    step > 0 && keeps_top
}
