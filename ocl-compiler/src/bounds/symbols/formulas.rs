//! Numbers that the launch fixes, as steps that a launch can evaluate.

use super::{Atom, Interval, Map, Poly, range_over};
use crate::contract::{Calc, Operation, Slot, Step};

/// Every step made so far, each once. Polynomials that are passed in and out have only fixed atoms.
#[derive(Default)]
pub struct Formulas {
    steps: Vec<Step>,
    infos: Vec<StepInfo>,
    slots: Map<Step, Slot>,
    /// The step that each fixed atom stands for.
    atoms: Vec<Slot>,
}

#[derive(Clone, Copy)]
struct StepInfo {
    range: Interval,
    /// Whether no launch evaluates it to [`Step::UNKNOWN`].
    always_known: bool,
    atom: Option<Atom>,
}

impl Formulas {
    /// Whether no more atoms can be made.
    pub fn is_full(&self) -> bool {
        self.atoms.len() == Atom::LIMIT
    }

    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    /// A property of an argument or a work size, which every launch keeps within `range`.
    pub fn input(&mut self, step: Step, range: Interval) -> Poly {
        let slot = self.intern(step, range, true);
        self.poly(slot)
    }

    pub fn step_of(&self, atom: Atom) -> Step {
        self.steps[self.atoms[atom.index()] as usize]
    }

    pub fn range_of(&self, atom: Atom) -> Interval {
        self.infos[self.atoms[atom.index()] as usize].range
    }

    pub fn range(&self, poly: &Poly) -> Interval {
        range_over(poly, &|atom| self.range_of(atom))
    }

    /// The step that evaluates `poly`.
    pub fn slot(&mut self, poly: &Poly) -> Slot {
        if poly.is_unknown() || !poly.is_fixed() {
            return self.int(Step::UNKNOWN);
        }
        let (added, taken): (Vec<_>, Vec<_>) = poly.terms().iter().partition(|term| term.1 > 0);
        let mut sum = None;
        for (monomial, coefficient) in added.into_iter().chain(taken) {
            let mut product = None;
            for atom in monomial {
                product = Some(self.extend(product, Calc::Mul, self.atoms[atom.index()]));
            }
            let subtract = coefficient < 0 && sum.is_some();
            let scale = if subtract { -coefficient } else { coefficient };
            let term = match product {
                Some(product) if scale == 1 => product,
                _ => {
                    let scale = self.int(scale);
                    self.extend(product, Calc::Mul, scale)
                }
            };
            sum = Some(self.extend(sum, if subtract { Calc::Sub } else { Calc::Add }, term));
        }
        sum.unwrap_or_else(|| self.int(0))
    }

    /// `calc` of two numbers, as simply as it can be put.
    pub fn apply(&mut self, calc: Calc, a: &Poly, b: &Poly) -> Poly {
        match (a.is_unknown(), b.is_unknown()) {
            (true, _) if calc == Calc::Least => return b.clone(),
            (_, true) if calc == Calc::Least => return a.clone(),
            (false, false) => {}
            _ => return Poly::UNKNOWN,
        }
        match (calc, a.as_int(), b.as_int()) {
            (_, Some(a), Some(b)) => Poly::int(calc.apply(a, b)),
            (Calc::Quot | Calc::Floor, _, Some(1)) | (Calc::Or, _, Some(0)) => a.clone(),
            (Calc::Or, Some(0), _) => b.clone(),
            (Calc::Floor, _, Some(divisor @ 2..)) => {
                let (whole, rest) = a.multiples_of(divisor);
                whole + self.applied(calc, &rest, b)
            }
            (Calc::Min | Calc::Max | Calc::Least, ..) => {
                let excess = self.range(&(a - b));
                if excess.high <= 0 || excess.low >= 0 {
                    return if (excess.high <= 0) != (calc == Calc::Max) {
                        a
                    } else {
                        b
                    }
                    .clone();
                }
                let common = a.common_terms(b);
                self.applied(calc, &(a - &common), &(b - &common)) + common
            }
            _ => self.applied(calc, a, b),
        }
    }

    /// The better of two upper bounds.
    pub fn least(&mut self, a: &Poly, b: &Poly) -> Poly {
        self.apply(Calc::Least, a, b)
    }

    pub fn max(&mut self, a: &Poly, b: &Poly) -> Poly {
        self.apply(Calc::Max, a, b)
    }

    /// `then` if `test` is known to be negative. So `otherwise` must be right in either case.
    pub fn if_negative(&mut self, test: &Poly, then: &Poly, otherwise: &Poly) -> Poly {
        let range = self.range(test);
        if range.high < 0 {
            return then.clone();
        }
        if range.low >= 0 || test.is_unknown() || then == otherwise {
            return otherwise.clone();
        }
        let common = then.common_terms(otherwise);
        let [test, a, b] =
            [test, &(then - &common), &(otherwise - &common)].map(|poly| self.slot(poly));
        let (first, second) = (self.infos[a as usize], self.infos[b as usize]);
        let range = first.range.hull(second.range);
        let slot = self.intern(
            Step::Operation(Operation::IfNegative(test, a, b)),
            range,
            first.always_known && second.always_known,
        );
        self.poly(slot) + common
    }

    /// The upper bound `bound` if `number` is known not to be negative, and else no bound.
    pub fn provided(&mut self, number: &Poly, bound: &Poly) -> Poly {
        self.if_negative(&(-number - 1), bound, &Poly::UNKNOWN)
    }

    fn applied(&mut self, calc: Calc, a: &Poly, b: &Poly) -> Poly {
        let (a, b) = (self.slot(a), self.slot(b));
        let slot = self.extend(Some(a), calc, b);
        self.poly(slot)
    }

    fn int(&mut self, value: i128) -> Slot {
        self.intern(
            Step::Int(value),
            Interval::point(value),
            value != Step::UNKNOWN,
        )
    }

    /// `calc` of `a` and `b`, or `b` alone.
    fn extend(&mut self, a: Option<Slot>, calc: Calc, b: Slot) -> Slot {
        let Some(a) = a else { return b };
        let (first, second) = (self.infos[a as usize], self.infos[b as usize]);
        let mut range = first.range.apply(calc, second.range);
        let mut always_known = first.always_known && second.always_known && range.is_finite();
        if calc == Calc::Least {
            // Where one side turns out unknown, the other is the result however large it is.
            always_known = first.always_known || second.always_known;
            for (side, other) in [(first, second), (second, first)] {
                if !side.always_known {
                    range = range.hull(other.range);
                }
            }
        }
        let symmetric = !matches!(
            calc,
            Calc::Sub
                | Calc::Quot
                | Calc::Floor
                | Calc::Rem
                | Calc::Shl
                | Calc::Less
                | Calc::AtMost
        );
        let (a, b) = if symmetric && a > b { (b, a) } else { (a, b) };
        self.intern(
            Step::Operation(Operation::Apply(calc, a, b)),
            range,
            always_known,
        )
    }

    fn intern(&mut self, step: Step, range: Interval, always_known: bool) -> Slot {
        *self.slots.entry(step).or_insert_with(|| {
            self.steps.push(step);
            self.infos.push(StepInfo {
                range,
                always_known,
                atom: None,
            });
            self.steps.len() as Slot - 1
        })
    }

    fn poly(&mut self, slot: Slot) -> Poly {
        let info = &mut self.infos[slot as usize];
        if info.range.low == info.range.high {
            return Poly::int(info.range.low);
        }
        if info.atom.is_none() && self.atoms.len() != Atom::LIMIT {
            info.atom = Some(Atom::fixed(self.atoms.len()));
            self.atoms.push(slot);
        }
        info.atom.map_or(Poly::UNKNOWN, Poly::atom)
    }
}
