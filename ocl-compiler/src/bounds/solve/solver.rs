//! The solver, and the elimination of one atom after another.

use super::answers::Answers;
use crate::bounds::symbols::{Atom, Interval, Path, Poly, Symbols, Term, range_over};
use crate::contract::Calc;

/// How deep questions may nest before the answer is a coarse one.
pub(super) const MAX_DEPTH: usize = 48;

/// Answers questions about one kernel, given which dependencies are invalidated.
pub struct Solver<'a> {
    pub symbols: &'a mut Symbols,
    pub(super) invalidated: &'a [Option<usize>],
    pub(super) answers: Answers,
    /// The loop variables whose bounds are being derived, and so cannot be used yet.
    pub(super) unsettled: Vec<Atom>,
    pub(super) depth: usize,
    /// Whether an atom's ties to the others in a polynomial are followed, which tightens bounds and lengthens tables.
    pub(super) follows_ties: bool,
}

impl<'a> Solver<'a> {
    pub fn new(
        symbols: &'a mut Symbols,
        invalidated: &'a [Option<usize>],
        follows_ties: bool,
    ) -> Self {
        Self {
            symbols,
            invalidated,
            answers: Answers::default(),
            unsettled: Vec::new(),
            depth: 0,
            follows_ties,
        }
    }

    /// A lower and an upper bound, each with only fixed atoms, or unknown.
    pub fn range(&mut self, poly: &Poly, path: Path) -> [Poly; 2] {
        [self.lower(poly, path), self.upper(poly, path)]
    }

    pub fn lower(&mut self, poly: &Poly, path: Path) -> Poly {
        -self.upper(&-poly, path)
    }

    pub fn upper(&mut self, poly: &Poly, path: Path) -> Poly {
        if poly.is_fixed() {
            return poly.clone();
        }
        let (varying, fixed) = poly.split();
        let (scale, varying) = varying.primitive();
        let key = (path, varying);
        if let Some(known) = self.answers.upper.get(&key) {
            return known * scale + fixed;
        }
        if self.depth >= MAX_DEPTH || !self.symbols.spend(4) {
            return self.coarse_upper(&key.1) * scale + fixed;
        }
        self.depth += 1;
        let bound = self.eliminate(&key.1, path);
        self.depth -= 1;
        let result = &bound * scale + fixed;
        self.answers.upper.insert(key, bound);
        result
    }

    /// The bound that the ranges of the atoms alone give.
    pub(super) fn coarse_upper(&self, poly: &Poly) -> Poly {
        let range = self.symbols.range(poly);
        if range.is_finite() {
            Poly::int(range.high)
        } else {
            Poly::UNKNOWN
        }
    }

    pub(super) fn eliminate(&mut self, poly: &Poly, path: Path) -> Poly {
        let Some(atom) = poly.latest() else {
            return poly.clone();
        };
        if let Some(value) = self.counter(atom) {
            return self.upper(&poly.substitute(atom, &value), path);
        }
        let (factor, rest) = poly.factor(atom);
        if let (Some(sign), Some(0)) = (factor.as_int(), rest.as_int()) {
            return self.extreme(atom, sign, path);
        }
        let mut best = match self.sign(&factor, path) {
            Some(sign) => self.push_towards(sign, atom, &factor, &rest, path),
            None => {
                let [up, down] =
                    [1, -1].map(|sign| self.push_towards(sign, atom, &factor, &rest, path));
                self.symbols.formulas.max(&up, &down)
            }
        };
        // A test such as `y * w + x < n` limits a multiple of the atom as a whole.
        for inequality in self.inequalities_on(atom, path) {
            let own = inequality.factor(atom).0;
            let Some(ratio) = factor.ratio(&-&own).filter(|_| own.as_int().is_none()) else {
                continue;
            };
            if self.sign(&ratio, path) != Some(-1) {
                let least_ratio = self.lower(&ratio, path);
                let bound = self.upper(&(poly + &ratio * inequality), path);
                let bound = self.symbols.formulas.provided(&least_ratio, &bound);
                best = self.symbols.formulas.least(&best, &bound);
            }
        }
        let others = self.symbols.ties(&factor) | self.symbols.ties(&rest);
        if self.has_cases(atom) && others != 0 && self.follows_ties {
            let bound = self.by_cases(atom, poly, path);
            best = self.symbols.formulas.least(&best, &bound);
        }
        best
    }

    /// A bound of `factor * atom + rest` wherever `factor` has this sign.
    pub(super) fn push_towards(
        &mut self,
        sign: i128,
        atom: Atom,
        factor: &Poly,
        rest: &Poly,
        path: Path,
    ) -> Poly {
        let extreme = self.upper(&(Poly::atom(atom) * sign), path) * sign;
        let mut best = self.upper(&(factor * extreme + rest), path);
        let others = self.symbols.ties(factor) | self.symbols.ties(rest);
        if others == 0 || !self.follows_ties {
            return best;
        }
        for inequality in self.inequalities_on(atom, path) {
            let (own, limit) = inequality.factor(atom);
            let Some(scale) = own
                .as_int()
                .map(|own| -own * sign)
                .filter(|&scale| scale > 0)
            else {
                continue;
            };
            if self.symbols.ties(&limit) & others != 0 {
                let scaled = self.upper(&(factor * limit * sign + rest * scale), path);
                let bound = self
                    .symbols
                    .formulas
                    .apply(Calc::Floor, &scaled, &Poly::int(scale));
                best = self.symbols.formulas.least(&best, &bound);
            }
        }
        best
    }

    /// A bound of `sign * atom`.
    pub(super) fn extreme(&mut self, atom: Atom, sign: i128, path: Path) -> Poly {
        let signed = Poly::atom(atom) * sign;
        let mut best = self.limits(atom, path).ends[usize::from(sign > 0)].clone() * sign;
        for inequality in self.inequalities_on(atom, path) {
            let (own, limit) = inequality.factor(atom);
            let scale = own * -sign;
            let is_parts = matches!(self.symbols.term(atom), Term::Id { parts: Some(parts), .. } if limit == parts * sign);
            if scale.is_fixed() && self.sign(&scale, path) != Some(-1) && !is_parts {
                let scaled = self.upper(&limit, path);
                let bound = self.symbols.formulas.apply(Calc::Floor, &scaled, &scale);
                let bound = self.symbols.formulas.provided(&(scale - 1), &bound);
                best = self.symbols.formulas.least(&best, &bound);
            }
        }
        if self.has_cases(atom) {
            let bound = self.by_cases(atom, &signed, path);
            best = self.symbols.formulas.least(&best, &bound);
        }
        let coarse = self.coarse_upper(&signed);
        self.symbols.formulas.least(&best, &coarse)
    }

    pub(super) fn has_cases(&self, atom: Atom) -> bool {
        matches!(
            self.symbols.term(atom),
            Term::Choice(_) | Term::Applied(Calc::Min | Calc::Max, ..)
        )
    }

    /// The greatest of the bounds that `poly` has for each value that `atom` can take.
    pub(super) fn by_cases(&mut self, atom: Atom, poly: &Poly, path: Path) -> Poly {
        let cases = match self.symbols.term(atom) {
            Term::Choice(arms) => arms.clone(),
            Term::Applied(_, a, b) => vec![(path, a.clone()), (path, b.clone())],
            _ => Vec::new(),
        };
        let bounds = cases.into_iter().map(|(arm, value)| {
            let arm = self.symbols.paths.graft(path, arm);
            (
                self.reach_beyond(path, arm),
                self.upper(&poly.substitute(atom, &value), arm),
            )
        });
        let bounds: Vec<_> = bounds.collect();
        self.greatest_reached(bounds)
    }

    /// The greatest of some bounds, each of which counts only if the reach beside it is not negative.
    pub(super) fn greatest_reached(&mut self, bounds: Vec<(Poly, Poly)>) -> Poly {
        let formulas = &mut self.symbols.formulas;
        let merged = bounds.into_iter().reduce(|(reach_a, a), (reach_b, b)| {
            let both = formulas.max(&a, &b);
            let with_a = formulas.if_negative(&reach_b, &a, &both);
            (
                formulas.max(&reach_a, &reach_b),
                formulas.if_negative(&reach_a, &b, &with_a),
            )
        });
        merged.map_or(Poly::UNKNOWN, |(_, bound)| bound)
    }

    /// 1 if `poly` is never negative under the path, or else -1 if it is never positive.
    pub(super) fn sign(&mut self, poly: &Poly, path: Path) -> Option<i128> {
        let sign_of = |range: Interval| match (range.low >= 0, range.high <= 0) {
            (true, _) => Some(1),
            (_, true) => Some(-1),
            _ => None,
        };
        if let Some(sign) = sign_of(self.symbols.range(poly)) {
            return Some(sign);
        }
        let knowledge = self.knowledge(path);
        let [low, high] = self.range(poly, path);
        let range_of = |atom| knowledge.narrow(atom, self.symbols.range_of(atom));
        sign_of(Interval {
            low: range_over(&low, &range_of).low,
            high: range_over(&high, &range_of).high,
        })
    }

    /// Polynomials that are not negative under the path, and whose latest atom is `atom`.
    pub(super) fn inequalities_on(&mut self, atom: Atom, path: Path) -> Vec<Poly> {
        let mut inequalities = self.knowledge(path).inequalities_on(atom);
        inequalities.extend_from_slice(&self.limits(atom, path).inequalities);
        inequalities
    }
}
