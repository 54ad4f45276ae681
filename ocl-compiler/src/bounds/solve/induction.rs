//! The limits of a loop's variables, and of the number of its rounds.

use std::rc::Rc;

use super::Solver;
use super::answers::{Drift, Limits};
use crate::bounds::symbols::{Atom, Carried, Loop, Path, Pattern, Poly, Term, Test};

/// How many variables without a pattern may wait on one another's bounds.
const MAX_UNSETTLED: usize = 2;

impl Solver<'_> {
    fn pattern<'c>(&self, carried: &'c Carried) -> Option<&'c Pattern> {
        let (pattern, deps) = carried.pattern.as_ref()?;
        self.invalidated[deps.index()].is_none().then_some(pattern)
    }

    /// The value of a variable that goes up or down by a constant, in terms of the rounds.
    pub(super) fn counter(&self, atom: Atom) -> Option<Poly> {
        let Term::Carried(carried) = self.symbols.term(atom) else {
            return None;
        };
        let Pattern::Stride(stride) = self.pattern(carried)? else {
            return None;
        };
        Some(Poly::atom(carried.rounds) * stride.as_int()? + &carried.first)
    }

    pub(super) fn without_counters(&self, poly: &Poly) -> Poly {
        let mut poly = poly.clone();
        loop {
            let counter = |atom: Atom| Some((atom, self.counter(atom)?));
            let Some((atom, value)) = poly
                .atoms()
                .filter(|atom| !atom.is_fixed())
                .find_map(counter)
            else {
                return poly;
            };
            poly = poly.substitute(atom, &value);
        }
    }

    /// Unless this is the first round, the one before passed every test on the way to this one.
    pub(super) fn of_rounds(&mut self, rounds: Atom, looped: &Loop, path: Path) -> Limits {
        let mut inequalities = Vec::new();
        for node in self.symbols.paths.since(looped.start, looped.again) {
            let (test, deps) = self.symbols.paths.test(node);
            let (Test::NotNegative(tested) | Test::NotZero(tested)) = test else {
                continue;
            };
            let is_inequality = matches!(test, Test::NotNegative(_));
            let (stride, start) = self.in_rounds(tested, looped).factor(rounds);
            let Some(stride) = stride.as_int() else {
                continue;
            };
            if self.invalidated[deps.index()].is_some() || !start.precedes(rounds) {
                continue;
            }
            if is_inequality && stride < 0 {
                let room = start - stride;
                let inequality = Poly::atom(rounds) * stride + &room;
                if !self.knowledge(path).limits(&inequality) {
                    let lacking = self.upper(&-room, path);
                    inequalities
                        .push(inequality + self.symbols.formulas.max(&lacking, &Poly::ZERO));
                }
            } else if !is_inequality && stride.abs() == 1 {
                // Steps of one cannot pass over the value that ends the loop.
                let room = start * -stride;
                let least = self.lower(&room, path);
                inequalities.push(
                    room - Poly::atom(rounds) + self.symbols.formulas.provided(&least, &Poly::ZERO),
                );
            }
        }
        Limits::new(Limits::NONE, inequalities)
    }

    /// `poly`, in a round after which another starts, with the counters of the loop written out.
    fn in_rounds(&self, poly: &Poly, looped: &Loop) -> Poly {
        let mut poly = poly.clone();
        for &variable in &looped.variables {
            let Term::Carried(carried) = self.symbols.term(variable) else {
                continue;
            };
            if let (Some(Pattern::Stride(stride)), Some(Term::Wrapped(..)), Some(next)) = (
                self.pattern(carried),
                self.symbols.as_term(&carried.next),
                carried.next.as_atom(),
            ) {
                poly = poly.substitute(next, &(Poly::atom(variable) + stride));
            }
        }
        self.without_counters(&poly)
    }

    pub(super) fn of_carried(&mut self, atom: Atom, carried: &Carried, path: Path) -> Limits {
        let (own, first, rounds) = (Poly::atom(atom), &carried.first, Poly::atom(carried.rounds));
        let gain = &own - first;
        match self.pattern(carried) {
            Some(Pattern::Stride(stride)) => {
                let excess = gain - stride * rounds;
                Limits::new(Limits::NONE, vec![-&excess, excess])
            }
            Some(Pattern::Flip(sum)) => {
                let ends = [-1, 1].map(|sign| {
                    let [a, b] =
                        [first.clone(), sum - first].map(|value| self.upper(&(value * sign), path));
                    self.symbols.formulas.max(&a, &b) * sign
                });
                Limits::new(ends, Vec::new())
            }
            Some(Pattern::Shrink) => {
                let below = self.upper(&-first, path);
                let below = self.symbols.formulas.max(&below, &Poly::ZERO);
                Limits::new([-&below, Poly::UNKNOWN], vec![below - gain])
            }
            Some(Pattern::Grow) => {
                let least = self.lower(first, path);
                Limits::new(
                    Limits::NONE,
                    vec![gain + self.symbols.formulas.provided(&least, &Poly::ZERO)],
                )
            }
            None if self.unsettled.contains(&atom) || self.unsettled.len() == MAX_UNSETTLED => {
                Limits::new(Limits::NONE, Vec::new())
            }
            None => {
                let drift = self.drift(atom, carried);
                let inequalities = vec![
                    &gain - &drift.change[0] * &rounds,
                    &drift.change[1] * &rounds - &gain,
                ];
                Limits::new(drift.ends.clone(), inequalities)
            }
        }
    }

    fn drift(&mut self, atom: Atom, carried: &Carried) -> Rc<Drift> {
        if let Some(known) = self.answers.drifts.get(&atom) {
            return known.clone();
        }
        // Answers given while the variable counts as unbounded are too wide to keep.
        let settled = std::mem::take(&mut self.answers);
        self.unsettled.push(atom);
        let change = self.range(&(&carried.next - Poly::atom(atom)), carried.again);
        let start = match self.symbols.term(carried.rounds) {
            Term::Rounds(looped) => looped.start,
            _ => Path::START,
        };
        let mut values = vec![(start, carried.first.clone())];
        self.new_values(atom, &carried.next, carried.again, &mut values);
        let ends = [-1, 1].map(|sign| {
            let bound = |(path, value): &(Path, Poly)| {
                (self.reach(*path), self.upper(&(value * sign), *path))
            };
            let bounds = values.iter().map(bound).collect();
            self.greatest_reached(bounds) * sign
        });
        self.unsettled.pop();
        self.answers = settled;
        let drift = Rc::new(Drift { change, ends });
        self.answers.drifts.insert(atom, drift.clone());
        drift
    }

    /// Lists what `next` can be, other than the variable's own value.
    fn new_values(&mut self, atom: Atom, next: &Poly, path: Path, values: &mut Vec<(Path, Poly)>) {
        let mut pending = vec![(path, next.clone())];
        while let Some((path, value)) = pending.pop() {
            let may_split =
                value.as_atom() > Some(atom) && values.len() < 8 && self.symbols.spend(1);
            match self.symbols.as_term(&value).cloned() {
                _ if value.as_atom() == Some(atom) => {}
                Some(Term::Choice(arms)) if may_split => {
                    pending.extend(
                        arms.into_iter()
                            .map(|(arm, value)| (self.symbols.paths.graft(path, arm), value)),
                    );
                }
                _ => values.push((path, value)),
            }
        }
    }
}
