//! Which powers of two divide a polynomial.

use super::solver::{MAX_DEPTH, Solver};
use crate::bounds::symbols::{Atom, Poly, Term};
use crate::contract::Calc;

impl Solver<'_> {
    /// A fixed number below `align`, a power of two, that is 0 only if `align` always divides `poly`.
    pub fn misalignment(&mut self, poly: &Poly, align: i128) -> Poly {
        let bits = self.low_bits(poly, align, &mut Vec::new());
        self.symbols
            .formulas
            .apply(Calc::And, &bits, &Poly::int(align - 1))
    }

    /// A fixed number such that each power of two up to `align` that divides it divides `poly`.
    /// The loop variables in `assumed` are taken to be multiples, which induction then bears out.
    fn low_bits(&mut self, poly: &Poly, align: i128, assumed: &mut Vec<Atom>) -> Poly {
        let (mut varying, mut bits) = poly.multiples_of(align).1.split();
        while let Some(atom) = varying.latest() {
            if self.depth >= MAX_DEPTH || !self.symbols.spend(4) {
                return Poly::int(1);
            }
            let (factor, rest) = varying.factor(atom);
            self.depth += 1;
            let product =
                self.low_bits(&factor, align, assumed) * self.low_bits_of(atom, align, assumed);
            self.depth -= 1;
            bits = self
                .symbols
                .formulas
                .apply(Calc::Or, &bits, &product.multiples_of(align).1);
            varying = rest;
        }
        bits
    }

    fn low_bits_of(&mut self, atom: Atom, align: i128, assumed: &mut Vec<Atom>) -> Poly {
        let values = match self.symbols.term(atom) {
            _ if assumed.contains(&atom) => Vec::new(),
            Term::Wrapped(inner, range) => vec![inner.clone(), Poly::int(range.count())],
            Term::Applied(Calc::Min | Calc::Max | Calc::Or | Calc::Xor | Calc::Rem, a, b) => {
                vec![a.clone(), b.clone()]
            }
            Term::Applied(Calc::And, _, mask) if mask.is_fixed() => vec![mask.clone()],
            Term::Choice(arms) => arms.iter().map(|arm| arm.1.clone()).collect(),
            Term::Carried(carried) => vec![carried.first.clone(), carried.next.clone()],
            _ => return Poly::int(1),
        };
        assumed.push(atom);
        let bits = values.iter().fold(Poly::ZERO, |bits, value| {
            let more = self.low_bits(value, align, assumed);
            self.symbols.formulas.apply(Calc::Or, &bits, &more)
        });
        assumed.pop();
        bits
    }
}
