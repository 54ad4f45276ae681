//! Integers that vary within a launch and are no polynomial of others.

use super::{Atom, Dependencies, Interval, Path, Poly};
use crate::contract::Calc;

/// What a varying atom stands for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Term {
    /// Any value in its range.
    Opaque,
    /// The same, where a buffer holds it.
    Loaded,
    /// An id: from `first` to `last`, and equal to `parts` if it is made of other ids.
    Id {
        first: Poly,
        last: Poly,
        parts: Option<Poly>,
    },
    /// The value in this range that is congruent to the polynomial.
    Wrapped(Poly, Interval),
    /// A function other than a sum or a product.
    Applied(Calc, Poly, Poly),
    /// One of these values, each under its path condition.
    Choice(Vec<(Path, Poly)>),
    /// How many rounds a loop has completed.
    Rounds(Loop),
    /// A variable at the start of a round.
    Carried(Carried),
}

/// A loop. Its atoms stand for their values in any one round, and after the loop in the last.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Loop {
    /// The path conditions at the start of a round, and at the end of one after which another starts.
    pub start: Path,
    pub again: Path,
    pub variables: Vec<Atom>,
    /// The indices of the obligations that arise within it.
    pub obligations: std::ops::Range<usize>,
}

/// How a variable goes from one round of a loop to the next.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Carried {
    pub rounds: Atom,
    /// Its value in the first round, and in the next one under `again`.
    pub first: Poly,
    pub next: Poly,
    pub again: Path,
    /// The pattern that `next` follows, unless the dependencies beside it are invalidated.
    pub pattern: Option<(Pattern, Dependencies)>,
}

/// The usual ways of stepping a variable.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Pattern {
    /// The same amount is added in every round.
    Stride(Poly),
    /// It is taken from the same sum in every round, and so has two values in turn.
    Flip(Poly),
    /// It is divided by a positive constant.
    Shrink,
    /// It is multiplied by a positive constant.
    Grow,
}
