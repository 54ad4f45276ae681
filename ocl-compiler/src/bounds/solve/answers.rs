//! What the solver has worked out, and keeps for later questions.

use std::rc::Rc;

use crate::bounds::symbols::{Atom, Map, Path, Poly};

#[derive(Default)]
pub(super) struct Answers {
    pub(super) upper: Map<(Path, Poly), Poly>,
    pub(super) knowledge: Map<Path, Rc<Knowledge>>,
    pub(super) limits: Map<(Path, Atom), Rc<Limits>>,
    pub(super) drifts: Map<Atom, Rc<Drift>>,
}

/// `varying + slack >= 0`, where the coefficients of `varying` have no common divisor.
pub(super) struct Inequality {
    pub(super) varying: Poly,
    pub(super) slack: Poly,
}

/// The consequences of a path condition.
#[derive(Clone, Default)]
pub(super) struct Knowledge {
    pub(super) inequalities: Vec<Rc<Inequality>>,
    /// Fixed numbers, none of which is negative in a launch that takes the path.
    pub(super) conditions: Vec<Rc<Poly>>,
}

/// The limits of one atom under one path.
pub(super) struct Limits {
    /// Its least and greatest value, as fixed numbers.
    pub(super) ends: [Poly; 2],
    /// Polynomials in it and earlier atoms that are not negative.
    pub(super) inequalities: Vec<Poly>,
    /// Whether the inequalities only restate a global id by group and local id.
    pub(super) ties_ids: bool,
}

/// What any one round can do to a variable that follows no pattern.
pub(super) struct Drift {
    /// The least and the most that it adds.
    pub(super) change: [Poly; 2],
    /// The least and the greatest value that the variable ever has.
    pub(super) ends: [Poly; 2],
}
