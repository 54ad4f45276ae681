//! What a path condition implies: inequalities on each atom, and whether any item of a launch meets it.

use std::rc::Rc;

use super::answers::{Inequality, Knowledge};
use super::solver::{MAX_DEPTH, Solver};
use crate::bounds::symbols::{Atom, Interval, Path, Poly, Term, Test};
use crate::contract::Calc;

/// How many inequalities are drawn from one test. Leaving some out only widens the answers.
const MAX_CONSEQUENCES: usize = 24;

impl Knowledge {
    pub(super) fn inequalities_on(&self, atom: Atom) -> Vec<Poly> {
        let inequalities = self
            .inequalities
            .iter()
            .filter(|inequality| inequality.varying.latest() == Some(atom));
        inequalities
            .map(|inequality| &inequality.varying + &inequality.slack)
            .collect()
    }

    /// Whether a test limits the varying part of `poly` from below.
    pub(super) fn limits(&self, poly: &Poly) -> bool {
        let varying = poly.split().0.primitive().1;
        self.inequalities
            .iter()
            .any(|inequality| inequality.varying == varying)
    }

    /// The part of a fixed atom's range that the conditions leave.
    pub(super) fn narrow(&self, atom: Atom, mut range: Interval) -> Interval {
        for condition in &self.conditions {
            let constant = condition.constant();
            if condition.terms().len() <= 2 && (&**condition - constant).as_atom() == Some(atom) {
                range.low = range.low.max(-constant).min(range.high);
            }
        }
        range
    }

    fn conditions_beyond(&self, base: &Self) -> Vec<Rc<Poly>> {
        self.conditions[base.conditions.len().min(self.conditions.len())..].to_vec()
    }
}

impl Solver<'_> {
    /// A number that is negative if no item of the launch takes the path.
    pub fn reach(&mut self, path: Path) -> Poly {
        self.reach_beyond(Path::START, path)
    }

    /// As `reach`, for launches that take `base`, which `path` begins with.
    pub(super) fn reach_beyond(&mut self, base: Path, path: Path) -> Poly {
        let conditions = self
            .knowledge(path)
            .conditions_beyond(&self.knowledge(base));
        // Only a long list costs more than the tests that made it.
        if !self.symbols.spend(conditions.len().saturating_sub(16)) {
            return Poly::ZERO;
        }
        let least = |all: Poly, next: &Rc<Poly>| self.symbols.formulas.least(&all, next);
        match conditions.split_first() {
            Some((first, rest)) => rest.iter().fold(Poly::clone(first), least),
            None => Poly::ZERO,
        }
    }

    pub(super) fn knowledge(&mut self, path: Path) -> Rc<Knowledge> {
        let (mut node, mut missing) = (path, Vec::new());
        let mut knowledge = loop {
            match self.answers.knowledge.get(&node) {
                Some(known) => break known.clone(),
                None if node == Path::START => break Rc::default(),
                None => missing.push(node),
            }
            node = self.symbols.paths.parent(node);
        };
        for node in missing.into_iter().rev() {
            let (test, deps) = self.symbols.paths.test(node);
            let test = match test {
                Test::Either(..) => test.clone(),
                _ if self.invalidated[deps.index()].is_some() => Test::Other,
                _ => test.clone(),
            };
            if !matches!(test, Test::Other | Test::Passed)
                && self.depth < MAX_DEPTH
                && self
                    .symbols
                    .spend(1 + (knowledge.inequalities.len() + knowledge.conditions.len()) / 8)
            {
                self.depth += 1;
                self.learn(
                    Rc::make_mut(&mut knowledge),
                    test,
                    self.symbols.paths.parent(node),
                );
                self.depth -= 1;
            }
            self.answers.knowledge.insert(node, knowledge.clone());
        }
        knowledge
    }

    /// Adds a test to the knowledge of `before`.
    fn learn(&mut self, knowledge: &mut Knowledge, test: Test, before: Path) {
        let mut pending = match test {
            Test::NotNegative(poly) => vec![poly],
            Test::NotZero(poly) => self.away_from_zero(&poly, before),
            Test::Either(a, b) => self.common_to(a, b, before),
            Test::Other | Test::Passed => Vec::new(),
        };
        let mut done = 0;
        while done < pending.len().min(MAX_CONSEQUENCES) && self.symbols.spend(4) {
            let poly = self.without_counters(&pending[done]);
            done += 1;
            if poly.is_unknown() || self.symbols.range(&poly).low >= 0 {
                continue;
            }
            match poly.latest() {
                None => self.add_condition(knowledge, poly),
                Some(atom) => {
                    if let Some(inequality) = self.add_inequality(knowledge, &poly) {
                        self.project(knowledge, &inequality, atom, before, &mut pending);
                    }
                }
            }
        }
    }

    fn add_condition(&mut self, knowledge: &mut Knowledge, condition: Poly) {
        let implies = |known: &Rc<Poly>| self.symbols.range(&(&condition - &**known)).low >= 0;
        if !knowledge.conditions.iter().rev().take(16).any(implies) {
            knowledge.conditions.push(Rc::new(condition));
        }
    }

    /// Records an inequality, and returns it in its lowest terms unless it is nothing new.
    fn add_inequality(&mut self, knowledge: &mut Knowledge, poly: &Poly) -> Option<Poly> {
        let (varying, fixed) = poly.split();
        let (scale, varying) = varying.primitive();
        let mut slack = self
            .symbols
            .formulas
            .apply(Calc::Floor, &fixed, &Poly::int(scale));
        let reduced = &varying + &slack;
        if let Some(index) = knowledge
            .inequalities
            .iter()
            .position(|inequality| inequality.varying == varying)
        {
            slack = self
                .symbols
                .formulas
                .least(&knowledge.inequalities[index].slack, &slack);
            if slack == knowledge.inequalities[index].slack {
                return None;
            }
            knowledge.inequalities.remove(index);
        }
        knowledge
            .inequalities
            .push(Rc::new(Inequality { varying, slack }));
        Some(reduced)
    }

    /// Pairs an inequality with each limit of its latest atom from the other side, which leaves inequalities on
    /// earlier atoms.
    fn project(
        &mut self,
        knowledge: &Knowledge,
        inequality: &Poly,
        atom: Atom,
        before: Path,
        found: &mut Vec<Poly>,
    ) {
        let (factor, rest) = inequality.factor(atom);
        found.push(self.upper(&(&factor * Poly::atom(atom)), before) + &rest);
        let Some(factor) = factor.as_int() else {
            return;
        };
        // After `(uint)i < n`, the values of `i` that wrap to above the limit are gone.
        if let (Term::Wrapped(inner, range), -1) = (self.symbols.term(atom).clone(), factor)
            && self.symbols.range(&inner).low < range.low
        {
            let (turn, gap) = (
                Poly::int(range.count()),
                self.upper(&rest, before) - self.lower(&inner, before),
            );
            found.push(
                inner - range.low + self.symbols.formulas.apply(Calc::Floor, &gap, &turn) * turn,
            );
        }
        let limits = self.limits(atom, before);
        for other in knowledge
            .inequalities_on(atom)
            .iter()
            .chain(&limits.inequalities)
        {
            let (own, limit) = other.factor(atom);
            if let Some(own) = own.as_int().filter(|own| own.signum() != factor.signum()) {
                let is_parts = limits.ties_ids && limits.inequalities.contains(other);
                if !is_parts || self.symbols.ties(&rest) & self.symbols.ties(&limit) != 0 {
                    found.push(&rest * own.abs() + limit * factor.abs());
                }
            }
        }
    }

    /// A value that is not 0 stays off an end of its range that is 0.
    fn away_from_zero(&mut self, poly: &Poly, before: Path) -> Vec<Poly> {
        if poly.is_fixed() {
            let known_positive = self.symbols.range(poly).low >= 0;
            let size = if known_positive {
                poly.clone()
            } else {
                self.symbols.formulas.max(poly, &-poly)
            };
            return vec![size - 1];
        }
        let sides = [poly.clone(), -poly].map(|side| {
            let low = self.lower(&side, before);
            side + self.symbols.formulas.provided(&low, &Poly::int(-1))
        });
        sides.into()
    }

    /// What holds whichever of two paths is taken.
    fn common_to(&mut self, a: Path, b: Path, before: Path) -> Vec<Poly> {
        let base = self.knowledge(before);
        let arms = [a, b].map(|arm| self.symbols.paths.graft(before, arm));
        let reaches = arms.map(|arm| self.reach_beyond(before, arm));
        let gained = arms.map(|arm| {
            let mut inequalities = self.knowledge(arm).inequalities.clone();
            inequalities.retain(|inequality| {
                !base
                    .inequalities
                    .iter()
                    .any(|old| Rc::ptr_eq(old, inequality))
            });
            inequalities
        });
        let mut common = vec![self.symbols.formulas.max(&reaches[0], &reaches[1])];
        for (own, other) in [(0, 1), (1, 0)] {
            let nodes = self.symbols.paths.since(before, arms[other]);
            let may_be_off = nodes
                .iter()
                .any(|&node| match self.symbols.paths.test(node).0 {
                    Test::NotNegative(poly) | Test::NotZero(poly) => poly.is_fixed(),
                    _ => false,
                });
            for inequality in &gained[own] {
                // The other arm is not asked for a bound, since it may never compute these atoms.
                let alike = gained[other]
                    .iter()
                    .find(|theirs| theirs.varying == inequality.varying);
                if alike.map_or(may_be_off, |_| own == 0) {
                    let theirs = alike.map_or(Poly::UNKNOWN, |alike| alike.slack.clone());
                    let slacks = vec![
                        (reaches[own].clone(), inequality.slack.clone()),
                        (reaches[other].clone(), theirs),
                    ];
                    common.push(&inequality.varying + self.greatest_reached(slacks));
                }
            }
        }
        common
    }
}
