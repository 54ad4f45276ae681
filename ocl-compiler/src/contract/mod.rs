//! What a launch needs to know of a kernel, and the evaluation of its rules.
//!
//! These types borrow where they were unpacked from what a macro embedded, and own where the front end
//! ran in the program itself, so both kinds of kernel take one launch path. Annotations and bounds
//! are tables of the same steps, which one [`Evaluator`] works out.

mod bounds;
mod checks;
mod codec;
mod evaluator;
mod explain;
mod expr;
mod facts;
mod finding;
mod kernel;
mod link;
mod list;
mod operator;
mod param;
mod question;
mod step;
mod variants;
mod witness;

pub use bounds::Bounds;
pub(crate) use bounds::{Check, RangeTest, Subject, Use};
pub use checks::DeviceChecks;
pub(crate) use checks::{Site, SiteKind, Variable};
pub use evaluator::Evaluator;
pub use expr::Expr;
pub use facts::{Facts, NdRange, Property, WorkSize};
pub use finding::Finding;
pub use kernel::{
    Computed, Contract, FULL_GUARDS, GUARD_PREFIX, LocalShape, MatrixParams, OWN_PREFIX, Rounding,
};
pub use link::Violation;
pub use list::{List, Text};
pub use operator::{Binary, Fault, Unary};
pub use param::{Member, Param, ParamType, Role, Supply};
pub use question::Question;
pub(crate) use step::{Calc, Operation, Slot, Step};
pub use variants::{
    APART_GUARD_PREFIX, APART_PREFIX, FixedRange, Specialisation, Tiling, VARIANT_PREFIX, Variants,
};
pub use witness::{Overrun, Witnesses};
pub(crate) use witness::{Unknown, Witness};
