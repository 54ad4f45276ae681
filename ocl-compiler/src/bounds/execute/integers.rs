//! C's arithmetic on one integer: wrapping, narrowing, and the obligations that keep it defined.

use super::executor::Executor;
use super::value::{Known, Lane};
use crate::Scalar;
use crate::bounds::obligation::{CUT_ID, Claim};
use crate::bounds::symbols::{Dependencies, Interval, Poly, Term, Test};
use crate::contract::{Binary, Calc, Step};
use crate::text::Token;

/// An integer, and what it rests on.
pub type Int = (Poly, Dependencies);

pub fn is_float(scalar: Scalar) -> bool {
    matches!(scalar, Scalar::Half | Scalar::Float | Scalar::Double)
}

pub fn is_signed(scalar: Scalar) -> bool {
    matches!(
        scalar,
        Scalar::Char | Scalar::Short | Scalar::Int | Scalar::Long
    )
}

pub fn range_of(scalar: Scalar) -> Interval {
    Interval::of_bits(8 * scalar.size() as u32, is_signed(scalar))
}

/// The integer type of a size and a sign.
pub fn integer_type(size: usize, signed: bool) -> Scalar {
    let fits = |scalar: &Scalar| scalar.size() == size && is_signed(*scalar) == signed;
    Scalar::ALL.into_iter().find(fits).unwrap_or(Scalar::Ulong)
}

impl Executor<'_, '_> {
    /// The value of a lane of an integer type.
    pub fn int(&mut self, lane: Lane, scalar: Scalar) -> Int {
        match lane.known {
            Known::Integer(poly) => (poly, lane.deps),
            _ => (self.symbols.opaque(range_of(scalar)), lane.deps),
        }
    }

    /// `poly` reduced to an integer type.
    fn wrap(&mut self, poly: Poly, scalar: Scalar) -> Poly {
        let range = range_of(scalar);
        let wrapped = self.symbols.wrap(&poly, range);
        if wrapped != poly && wrapped.as_int().is_none() && !poly.is_unknown() {
            self.congruent
                .entry(wrapped.clone())
                .or_insert((poly, scalar.size()));
        }
        wrapped
    }

    /// The simplest polynomial that agrees with `poly` in its low `size` bytes. Sums and products
    /// of such stay polynomials, where those of wrapped values would not.
    pub fn unwrap(&self, poly: Poly, size: usize) -> Poly {
        if let Some(value) = poly.as_int() {
            let range = Interval::of_bits(8 * size as u32, true);
            return Poly::int((value - range.low).rem_euclid(range.count()) + range.low);
        }
        match self.congruent.get(&poly) {
            Some((inner, agreed)) if *agreed >= size => inner.clone(),
            _ => poly,
        }
    }

    /// Keeps a wrapped value as it is from now on, so that a test of it tells on what follows.
    pub fn pin(&mut self, poly: &Poly) {
        if let Some((_, agreed)) = self.congruent.get_mut(poly).filter(|_| !poly.is_fixed()) {
            *agreed = 0;
        }
    }

    /// Takes `poly` to be in `range`, and adds the obligation to prove that.
    pub fn within(
        &mut self,
        (poly, deps): Int,
        range: Interval,
        what: &'static str,
        at: Token,
    ) -> Int {
        if range.contains(self.symbols.range(&poly)) {
            return (poly, deps);
        }
        let value = if poly.is_unknown() {
            self.symbols.opaque(range)
        } else {
            poly.clone()
        };
        let obligation = self.oblige(Claim::Within(poly, range, what), at, deps);
        (value, self.both(deps, obligation))
    }

    pub fn convert_int(&mut self, (poly, deps): Int, from: Scalar, to: Scalar, at: Token) -> Int {
        let range = range_of(to);
        if range.contains(range_of(from)) || range.contains(self.symbols.range(&poly)) {
            return (poly, deps);
        }
        let poly = self.unwrap(poly, to.size());
        // `int i = get_global_id(0)` is not meant to wrap, and is far simpler to follow if it may not.
        let stays_above = is_signed(to) || self.symbols.range(&poly).low >= 0;
        if from.size() == 8 && to.size() == 4 && stays_above && self.is_made_of_ids(&poly) {
            return self.within((poly, deps), range, CUT_ID, at);
        }
        (self.wrap(poly, to), deps)
    }

    fn is_made_of_ids(&self, poly: &Poly) -> bool {
        let is_small = poly.terms().iter().all(|term| term.1.abs() <= 1 << 12);
        let is_id = |atom: crate::bounds::symbols::Atom| match atom.is_fixed() {
            true => matches!(self.symbols.formulas.step_of(atom), Step::Work(..)),
            false => matches!(self.symbols.term(atom), Term::Id { .. }),
        };
        is_small && poly.atoms().all(is_id)
    }

    /// The exact result of an operation, as a value of its type.
    pub fn settle(&mut self, (poly, deps): Int, scalar: Scalar, at: Token) -> Int {
        match is_signed(scalar) {
            true => self.within((poly, deps), range_of(scalar), "signed arithmetic", at),
            false => (self.wrap(poly, scalar), deps),
        }
    }

    /// An arithmetic operator on two values of one type. A shift's count may have any.
    pub fn arithmetic(&mut self, op: Binary, a: Int, b: Int, scalar: Scalar, at: Token) -> Int {
        let (size, deps) = (scalar.size(), self.both(a.1, b.1));
        let (a, b) = match op {
            Binary::Add | Binary::Sub | Binary::Mul if !is_signed(scalar) => {
                (self.unwrap(a.0, size), self.unwrap(b.0, size))
            }
            _ => (a.0, b.0),
        };
        let exact = match op {
            Binary::Add => return self.settle((a + b, deps), scalar, at),
            Binary::Sub => return self.settle((a - b, deps), scalar, at),
            Binary::Mul => return self.settle((a * b, deps), scalar, at),
            Binary::Div | Binary::Rem => return self.divide(op, (a, b), deps, scalar, at),
            // OpenCL shifts bits, of a signed value too, and takes the count modulo the width.
            Binary::Shl | Binary::Shr => {
                let count = self.mask(b, 8 * size as i128 - 1);
                let power = self.symbols.apply(Calc::Shl, &Poly::int(1), &count);
                match op {
                    Binary::Shl => self.wrap(self.unwrap(a, size) * power, scalar),
                    _ => self.symbols.apply(Calc::Floor, &a, &power),
                }
            }
            Binary::BitAnd => match (a.as_int(), b.as_int()) {
                (_, Some(mask)) => self.mask(a, mask),
                (Some(mask), _) => self.mask(b, mask),
                _ => self.symbols.apply(Calc::And, &a, &b),
            },
            Binary::BitOr => self.symbols.apply(Calc::Or, &a, &b),
            Binary::BitXor => self.symbols.apply(Calc::Xor, &a, &b),
            Binary::Min => self.symbols.apply(Calc::Min, &a, &b),
            Binary::Max => self.symbols.apply(Calc::Max, &a, &b),
            _ => Poly::UNKNOWN,
        };
        (self.known_or_any(exact, scalar), deps)
    }

    fn known_or_any(&mut self, poly: Poly, scalar: Scalar) -> Poly {
        if poly.is_unknown() {
            self.symbols.opaque(range_of(scalar))
        } else {
            poly
        }
    }

    fn mask(&mut self, value: Poly, mask: i128) -> Poly {
        let keeps_all = mask >= 0
            && mask & (mask + 1) == 0
            && Interval::new(0, mask).contains(self.symbols.range(&value));
        if keeps_all {
            value
        } else {
            self.symbols.apply(Calc::And, &value, &Poly::int(mask))
        }
    }

    fn divide(
        &mut self,
        op: Binary,
        (a, b): (Poly, Poly),
        mut deps: Dependencies,
        scalar: Scalar,
        at: Token,
    ) -> Int {
        let (range, divisors) = (range_of(scalar), self.symbols.range(&b));
        if divisors.contains(Interval::point(0)) {
            let (paths, graph) = (&mut self.symbols.paths, &mut self.symbols.graph);
            let at_least = paths.extend(
                self.state.path,
                Test::NotNegative(b.clone()),
                Dependencies::NONE,
                graph,
            );
            let zero = paths.extend(at_least, Test::NotNegative(-&b), Dependencies::NONE, graph);
            let obligation = self.oblige(Claim::Divisible(zero), at, deps);
            deps = self.both(deps, obligation);
        }
        let quotient = self.symbols.apply(Calc::Quot, &a, &b);
        if divisors.contains(Interval::point(-1)) && is_signed(scalar) {
            // The least value divided by -1 overflows, and so does its remainder.

            deps = self
                .within((quotient.clone(), deps), range, "a signed quotient", at)
                .1;
        }
        let result = if op == Binary::Div {
            quotient
        } else {
            self.symbols.apply(Calc::Rem, &a, &b)
        };
        (self.known_or_any(result, scalar), deps)
    }
}
