//! What the definition of an atom says about its value.

use std::rc::Rc;

use super::Solver;
use super::answers::Limits;
use crate::bounds::symbols::{Atom, Interval, Path, Poly, Term};
use crate::contract::Calc;

impl Limits {
    pub(super) const NONE: [Poly; 2] = [Poly::UNKNOWN, Poly::UNKNOWN];

    pub(super) fn new(ends: [Poly; 2], mut inequalities: Vec<Poly>) -> Self {
        inequalities.retain(|inequality| !inequality.is_unknown());
        Self {
            ends,
            inequalities,
            ties_ids: false,
        }
    }
}

impl Solver<'_> {
    pub(super) fn limits(&mut self, atom: Atom, path: Path) -> Rc<Limits> {
        let path = match self.symbols.term(atom) {
            Term::Opaque | Term::Loaded | Term::Id { .. } | Term::Choice(_) => Path::START,
            _ => path,
        };
        if let Some(known) = self.answers.limits.get(&(path, atom)) {
            return known.clone();
        }
        let own = Poly::atom(atom);
        let limits = Rc::new(match self.symbols.term(atom).clone() {
            Term::Opaque | Term::Loaded | Term::Choice(_) => Limits::new(Limits::NONE, Vec::new()),
            Term::Id { first, last, parts } => {
                let inequalities =
                    parts.map_or(Vec::new(), |parts| vec![&own - &parts, parts - own]);
                Limits {
                    ends: [first, last],
                    inequalities,
                    ties_ids: true,
                }
            }
            Term::Wrapped(inner, range) => self.of_wrapped(&own, &inner, range, path),
            Term::Applied(calc, a, b) => self.of_applied(&own, calc, &a, &b, path),
            Term::Rounds(looped) => self.of_rounds(atom, &looped, path),
            Term::Carried(carried) => self.of_carried(atom, &carried, path),
        });
        self.answers.limits.insert((path, atom), limits.clone());
        limits
    }

    /// The value is `inner` less some number of whole turns, and that number has a range.
    fn of_wrapped(&mut self, own: &Poly, inner: &Poly, range: Interval, path: Path) -> Limits {
        let turn = Poly::int(range.count());
        let [fewest, most] = [-1, 1].map(|sign| {
            let signed = inner * sign;
            let (bound, coarse) = (self.upper(&signed, path), self.coarse_upper(&signed));
            let end = self.symbols.formulas.least(&bound, &coarse) * sign;
            self.symbols
                .formulas
                .apply(Calc::Floor, &(end - range.low), &turn)
                * &turn
        });
        Limits::new(Limits::NONE, vec![inner - fewest - own, own - inner + most])
    }

    fn of_applied(&mut self, own: &Poly, calc: Calc, a: &Poly, b: &Poly, path: Path) -> Limits {
        match calc {
            Calc::Min => return Limits::new(Limits::NONE, vec![a - own, b - own]),
            Calc::Max => return Limits::new(Limits::NONE, vec![own - a, own - b]),
            _ => {}
        }
        let ([a_low, a_high], [b_low, b_high]) = (self.range(a, path), self.range(b, path));
        let formulas = &mut self.symbols.formulas;
        match calc {
            Calc::Quot | Calc::Floor => {
                // With a positive divisor the quotient is extreme at a corner, and with any it is
                // no larger than the dividend.
                let size = formulas.max(&a_high, &-&a_low);
                let not_positive = -&b_low;
                let lows = [&b_low, &b_high].map(|by| formulas.apply(calc, &a_low, by));
                let highs = [&b_low, &b_high].map(|by| formulas.apply(calc, &a_high, by));
                let low = formulas.apply(Calc::Min, &lows[0], &lows[1]);
                let high = formulas.max(&highs[0], &highs[1]);
                let least = formulas.apply(Calc::Min, &a_low, &Poly::ZERO);
                let least = formulas.if_negative(&(-&b_low - 1), &least, &-&size);
                let ends = [
                    formulas.if_negative(&not_positive, &low, &least),
                    formulas.if_negative(&not_positive, &high, &size),
                ];
                let most_left = &b_high - 1;
                let overshoot = match calc {
                    Calc::Floor => Poly::ZERO,
                    _ => formulas.if_negative(&(-&a_low - 1), &Poly::ZERO, &most_left),
                };
                let [above, below] =
                    [overshoot, most_left].map(|slack| formulas.provided(&(&b_low - 1), &slack));
                let inequalities = vec![a - b * own + above, b * own - a + below];
                Limits::new(ends, inequalities)
            }
            Calc::Rem => {
                let size = formulas.max(&b_high, &-&b_low);
                let most = formulas.max(&(size - 1), &Poly::ZERO);
                let [below, above] = [-&a_low, a_high].map(|end| formulas.max(&end, &Poly::ZERO));
                let ends = [
                    -formulas.least(&most, &below),
                    formulas.least(&most, &above),
                ];
                let mut inequalities = vec![a - own + below];
                if !b.is_fixed() {
                    inequalities.push(b - own + formulas.provided(&(b_low - 1), &Poly::int(-1)));
                }
                Limits::new(ends, inequalities)
            }
            Calc::Shl => {
                let low = formulas.apply(calc, &a_low, &b_low);
                let high = formulas.apply(calc, &a_high, &b_high);
                let ends = [
                    -formulas.provided(&a_low, &-low),
                    formulas.provided(&a_low, &high),
                ];
                Limits::new(ends, Vec::new())
            }
            Calc::And => {
                let [by_a, by_b] = [&a_low, &b_low].map(|low| formulas.provided(low, &Poly::ZERO));
                let low = -formulas.least(&by_a, &by_b);
                Limits::new([low, Poly::UNKNOWN], vec![a - own + by_a, b - own + by_b])
            }
            Calc::Or | Calc::Xor => {
                let least = formulas.apply(Calc::Min, &a_low, &b_low);
                let filled = formulas.apply(Calc::Fill, &a_high, &b_high);
                let slack = formulas.provided(&least, &Poly::ZERO);
                let mut inequalities = vec![a + b - own + &slack];
                if calc == Calc::Or {
                    inequalities.extend([own - a + &slack, own - b + &slack]);
                }
                Limits::new([-&slack, filled + &slack], inequalities)
            }
            _ => Limits::new(Limits::NONE, Vec::new()),
        }
    }
}
