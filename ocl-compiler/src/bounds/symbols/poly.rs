//! Polynomials with integer coefficients, the form in which every integer of a kernel is held.

use std::ops::{Add, Mul, Neg, Sub};

use super::Interval;

/// An unknown of a polynomial. Those that the launch fixes come before those that vary within it,
/// and what defines a varying one mentions only earlier ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Atom(u16);

impl Atom {
    /// How many there can be of either kind.
    pub const LIMIT: usize = 0x7ff0;
    const VARYING: u16 = 0x8000;

    pub fn fixed(index: usize) -> Self {
        Self(index as u16 + 1)
    }

    pub fn varying(index: usize) -> Self {
        Self(index as u16 + Self::VARYING)
    }

    pub fn is_fixed(self) -> bool {
        self.0 < Self::VARYING
    }

    /// Its position among those of its kind.
    pub fn index(self) -> usize {
        (self.0 - if self.is_fixed() { 1 } else { Self::VARYING }) as usize
    }
}

/// A product of up to eight atoms, packed with the latest in the top bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Monomial(u128);

impl Iterator for Monomial {
    type Item = Atom;

    fn next(&mut self) -> Option<Atom> {
        let top = (self.0 >> 112) as u16;
        self.0 <<= 16;
        if top == 0 { None } else { Some(Atom(top)) }
    }
}

impl Monomial {
    const ONE: Self = Self(0);

    fn is_fixed(self) -> bool {
        self.0 >> 127 == 0
    }

    /// The bits of the atoms that come after `atom`, and those of the others, moved to the top.
    fn cut(self, atom: Atom) -> (u128, u128, u32) {
        let mut bits = 0;
        while bits < 128 && ((self.0 << bits) >> 112) as u16 > atom.0 {
            bits += 16;
        }
        match bits {
            128 => (self.0, 0, bits),
            _ => (self.0 & !(u128::MAX >> bits), self.0 << bits, bits),
        }
    }

    fn times(mut self, other: Self) -> Option<Self> {
        for atom in other {
            if self.0 as u16 != 0 {
                return None;
            }
            let (later, rest, bits) = self.cut(atom);
            self.0 = later | ((atom.0 as u128) << 112 | rest >> 16) >> bits;
        }
        Some(self)
    }

    fn without(self, atom: Atom) -> Option<Self> {
        let (later, rest, bits) = self.cut(atom);
        ((rest >> 112) as u16 == atom.0).then(|| Self(later | (rest << 16) >> bits))
    }
}

/// A sum of terms, the latest monomial first, or the mark that a result outgrew this form.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Poly {
    terms: Vec<(Monomial, i128)>,
    unknown: bool,
}

impl Poly {
    pub const ZERO: Self = Self::of(Vec::new());
    /// Some integer of which nothing is known. Every operation on it gives it again.
    pub const UNKNOWN: Self = Self {
        terms: Vec::new(),
        unknown: true,
    };
    const MAX_TERMS: usize = 48;

    const fn of(terms: Vec<(Monomial, i128)>) -> Self {
        Self {
            terms,
            unknown: false,
        }
    }

    pub fn term(monomial: Monomial, coefficient: i128) -> Self {
        match coefficient {
            0 => Self::ZERO,
            i128::MIN => Self::UNKNOWN,
            _ => Self::of(vec![(monomial, coefficient)]),
        }
    }

    pub fn int(value: i128) -> Self {
        Self::term(Monomial::ONE, value)
    }

    pub fn atom(atom: Atom) -> Self {
        Self::term(Monomial((atom.0 as u128) << 112), 1)
    }

    pub fn terms(&self) -> &[(Monomial, i128)] {
        &self.terms
    }

    pub fn is_unknown(&self) -> bool {
        self.unknown
    }

    /// Whether it has one value for the whole launch.
    pub fn is_fixed(&self) -> bool {
        matches!(self.terms[..], []) || self.terms[0].0.is_fixed()
    }

    pub fn as_int(&self) -> Option<i128> {
        match self.terms[..] {
            [] if !self.unknown => Some(0),
            [(Monomial(0), value)] => Some(value),
            _ => None,
        }
    }

    pub fn as_atom(&self) -> Option<Atom> {
        match self.terms[..] {
            [(mut monomial, 1)] if monomial.0 << 16 == 0 => monomial.next(),
            _ => None,
        }
    }

    /// Its constant term.
    pub fn constant(&self) -> i128 {
        match self.terms[..] {
            [.., (Monomial(0), value)] => value,
            _ => 0,
        }
    }

    /// The latest of its varying atoms.
    pub fn latest(&self) -> Option<Atom> {
        if self.is_fixed() {
            None
        } else {
            { self.terms[0].0 }.next()
        }
    }

    /// Whether all its atoms come before `atom`.
    pub fn precedes(&self, atom: Atom) -> bool {
        !self.unknown && self.latest().is_none_or(|latest| latest < atom)
    }

    pub fn atoms(&self) -> impl Iterator<Item = Atom> + '_ {
        self.terms.iter().flat_map(|term| term.0)
    }

    /// The terms that vary, and those that the launch fixes.
    pub fn split(&self) -> (Self, Self) {
        let mut at = 0;
        while at < self.terms.len() && !self.terms[at].0.is_fixed() {
            at += 1;
        }
        let fixed = Self {
            terms: self.terms[at..].to_vec(),
            unknown: self.unknown,
        };
        (Self::of(self.terms[..at].to_vec()), fixed)
    }

    /// `(factor, rest)` such that it is `factor * atom + rest`, with no `atom` in `rest`.
    pub fn factor(&self, atom: Atom) -> (Self, Self) {
        let mut factor = Self::ZERO;
        let mut rest = Self {
            terms: Vec::new(),
            unknown: self.unknown,
        };
        for &(monomial, coefficient) in &self.terms {
            match monomial.without(atom) {
                Some(others) => factor.terms.push((others, coefficient)),
                None => rest.terms.push((monomial, coefficient)),
            }
        }
        (factor, rest)
    }

    pub fn substitute(&self, atom: Atom, value: &Self) -> Self {
        let (factor, rest) = self.factor(atom);
        if factor.terms.is_empty() {
            return rest;
        }
        &factor.substitute(atom, value) * value + &rest
    }

    /// The greatest common divisor of its coefficients, and what is left after dividing by it.
    pub fn primitive(mut self) -> (i128, Self) {
        let mut divisor = 0;
        for term in &self.terms {
            divisor = gcd(divisor, term.1);
        }
        if divisor > 1 {
            for term in &mut self.terms {
                term.1 /= divisor;
            }
        }
        (divisor.max(1), self)
    }

    /// `(multiples, rest)` such that it is `multiples * divisor + rest`, sorting whole terms.
    pub fn multiples_of(&self, divisor: i128) -> (Self, Self) {
        let (whole, rest): (Vec<(Monomial, i128)>, _) =
            self.terms.iter().partition(|term| term.1 % divisor == 0);
        let whole = whole.iter().map(|term| (term.0, term.1 / divisor));
        (
            Self::of(whole.collect()),
            Self {
                terms: rest,
                unknown: self.unknown,
            },
        )
    }

    /// The single term that `divisor` must be multiplied by to give it, if there is one.
    pub fn ratio(&self, divisor: &Self) -> Option<Self> {
        let (&(mut monomial, above), &(atoms, below)) =
            (self.terms.first()?, divisor.terms.first()?);
        for atom in atoms {
            monomial = monomial.without(atom)?;
        }
        let ratio = Self::term(monomial, above / below);
        (&ratio * divisor == *self).then_some(ratio)
    }

    /// The terms that both have alike.
    pub fn common_terms(&self, other: &Self) -> Self {
        let terms = self.terms.iter().filter(|term| other.terms.contains(term));
        Self::of(terms.copied().collect())
    }

    /// `self + other * monomial * scale`.
    fn add_scaled(&self, other: &Self, monomial: Monomial, scale: i128) -> Option<Self> {
        if self.unknown || other.unknown {
            return None;
        }
        let (ours, theirs) = (&self.terms[..], &other.terms[..]);
        let mut terms = Vec::with_capacity(ours.len() + theirs.len());
        let (mut i, mut j) = (0, 0);
        while j < theirs.len() {
            let next = if monomial.0 == 0 {
                theirs[j].0
            } else {
                theirs[j].0.times(monomial)?
            };
            let mut coefficient = theirs[j].1.checked_mul(scale)?;
            while i < ours.len() && ours[i].0.0 >= next.0 {
                if ours[i].0.0 == next.0 {
                    coefficient = coefficient.checked_add(ours[i].1)?;
                } else {
                    terms.push(ours[i]);
                }
                i += 1;
            }
            match coefficient {
                0 => {}
                i128::MIN => return None,
                _ => terms.push((next, coefficient)),
            }
            j += 1;
        }
        if i < ours.len() {
            terms.extend_from_slice(&ours[i..]);
        }
        if terms.len() <= Self::MAX_TERMS {
            Some(Self::of(terms))
        } else {
            None
        }
    }

    fn add_multiple(&self, other: &Self, scale: i128) -> Self {
        self.add_scaled(other, Monomial::ONE, scale)
            .unwrap_or(Self::UNKNOWN)
    }

    fn product(&self, other: &Self) -> Self {
        if self.unknown || other.unknown {
            return Self::UNKNOWN;
        }
        let add = |sum: Self, term: &(Monomial, i128)| sum.add_scaled(self, term.0, term.1);
        other
            .terms
            .iter()
            .try_fold(Self::ZERO, add)
            .unwrap_or(Self::UNKNOWN)
    }
}

pub fn gcd(mut a: i128, mut b: i128) -> i128 {
    while b != 0 {
        (a, b) = (b, a % b);
    }
    a.abs()
}

/// Implements an operator for owned and borrowed polynomials, and for a constant on the right.
macro_rules! operator {
    ($trait:ident $method:ident |$a:ident, $b:ident| $body:expr) => {
        operator!(@left Poly, $trait $method |$a, $b| $body);
        operator!(@left &Poly, $trait $method |$a, $b| $body);
    };
    (@left $left:ty, $trait:ident $method:ident |$a:ident, $b:ident| $body:expr) => {
        impl $trait<&Poly> for $left {
            type Output = Poly;
            fn $method(self, $b: &Poly) -> Poly {
                let $a = self;
                $body
            }
        }
        impl $trait<Poly> for $left {
            type Output = Poly;
            fn $method(self, other: Poly) -> Poly {
                self.$method(&other)
            }
        }
        impl $trait<i128> for $left {
            type Output = Poly;
            fn $method(self, other: i128) -> Poly {
                self.$method(&Poly::int(other))
            }
        }
    };
}

operator!(Add add |a, b| a.add_multiple(b, 1));
operator!(Sub sub |a, b| a.add_multiple(b, -1));
operator!(Mul mul |a, b| a.product(b));

impl Neg for Poly {
    type Output = Self;

    fn neg(mut self) -> Self {
        for term in &mut self.terms {
            term.1 = -term.1;
        }
        self
    }
}

impl Neg for &Poly {
    type Output = Poly;

    fn neg(self) -> Poly {
        -self.clone()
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

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;

    fn atoms() -> [Atom; 4] {
        [
            Atom::fixed(0),
            Atom::fixed(1),
            Atom::varying(0),
            Atom::varying(1),
        ]
    }

    fn value_at(poly: &Poly, point: [i128; 4]) -> i128 {
        assert!(!poly.is_unknown());
        let of = |atom| point[atoms().iter().position(|&known| known == atom).unwrap()];
        let term =
            |&(monomial, factor): &(Monomial, i128)| factor * monomial.map(of).product::<i128>();
        poly.terms().iter().map(term).sum()
    }

    /// A polynomial, and its value at `point` as plain arithmetic gives it.
    fn any(rng: &mut Rng, depth: u32, point: [i128; 4]) -> (Poly, i128) {
        if depth == 0 {
            let (index, constant) = (rng.usize(..6), rng.i128(-6..=6));
            let atom = atoms()
                .get(index)
                .map(|&atom| (Poly::atom(atom), point[index]));
            return atom.unwrap_or((Poly::int(constant), constant));
        }
        let [(a, x), (b, y)] = [(); 2].map(|()| any(rng, depth - 1, point));
        match rng.u8(..3) {
            0 => (a + b, x + y),
            1 => (a - b, x - y),
            _ => (a * b, x * y),
        }
    }

    #[test]
    fn every_operation_keeps_the_value_at_any_point() {
        let mut rng = Rng::with_seed(1);
        for _ in 0..3000 {
            let point = [(); 4].map(|()| rng.i128(-9..=9));
            let (poly, value) = any(&mut rng, 3, point);
            let at = |poly: &Poly| value_at(poly, point);
            assert_eq!((at(&poly), at(&-&poly)), (value, -value));

            let (varying, fixed) = poly.split();
            assert!(fixed.is_fixed() && at(&varying) + at(&fixed) == value);
            let (divisor, primitive) = poly.clone().primitive();
            assert_eq!(divisor * at(&primitive), value);
            let (multiples, rest) = poly.multiples_of(4);
            assert_eq!(4 * at(&multiples) + at(&rest), value);

            let index = rng.usize(..4);
            let (factor, rest) = poly.factor(atoms()[index]);
            assert_eq!(at(&factor) * point[index] + at(&rest), value);
            assert!(rest.atoms().all(|atom| atom != atoms()[index]));
            let (shift, mut moved) = (rng.i128(-3..=3), point);
            moved[index] = point[0] + shift;
            let substituted = poly.substitute(atoms()[index], &(Poly::atom(atoms()[0]) + shift));
            assert_eq!(at(&substituted), value_at(&poly, moved));
        }
    }

    #[test]
    fn equal_polynomials_have_one_form() {
        let mut rng = Rng::with_seed(2);
        for _ in 0..1000 {
            let [a, b, c] = [1, 2, 2].map(|depth| any(&mut rng, depth, [0; 4]).0);
            assert_eq!(&a * (&b + &c), &c * &a + &b * &a);
            assert_eq!(&a + &b - &a - &b, Poly::ZERO);
            let term = Poly::atom(atoms()[rng.usize(..4)]) * rng.i128(1..5);
            assert_eq!((&b * &term).ratio(&b), (b != Poly::ZERO).then_some(term));
        }
    }

    #[test]
    fn what_outgrows_the_form_is_unknown_and_stays_so() {
        let x = Poly::atom(Atom::varying(0));
        let power = |exponent| (0..exponent).fold(Poly::int(1), |power, _| power * &x);
        let sum = |terms| {
            (0..terms).fold(Poly::ZERO, |sum, index| {
                sum + Poly::atom(Atom::varying(index))
            })
        };
        assert!(!power(8).is_unknown() && !sum(Poly::MAX_TERMS).is_unknown());
        for unknown in [
            power(9),
            sum(Poly::MAX_TERMS + 1),
            Poly::int(i128::MAX) + 1,
            Poly::int(1 << 64) * (1 << 64),
        ] {
            assert!((&unknown - &unknown).is_unknown() && (unknown * Poly::ZERO).is_unknown());
        }
    }
}
