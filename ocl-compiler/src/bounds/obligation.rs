//! What must be true for a kernel to stay inside its memory: the result of running its body.

use std::rc::Rc;

use super::symbols::{Dependencies, Interval, Path, Poly};
use crate::contract::Use;
use crate::text::Token;
use crate::tree::ExprId;

/// Everything that one kernel leaves to be proved.
#[derive(Default)]
pub struct Obligations {
    /// Every obligation that arose. Only those that a demand rests on matter.
    pub all: Vec<Obligation>,
    pub demands: Vec<Demand>,
    /// Whether the kernel asks about each axis.
    pub axes: [bool; 3],
    /// The paths that end with the one way out of a loop, which every item that enters it takes.
    pub loop_exits: Vec<Path>,
}

/// A claim that must hold whenever an item takes a path.
pub struct Obligation {
    pub claim: Claim,
    pub path: Path,
    pub at: Token,
    /// What the values in the claim rest on.
    pub operands: Dependencies,
    /// Whether a launch that breaks it may be right: it is about one of several objects that a pointer may
    /// point to, or about an alignment that a typedef lowers.
    pub is_uncertain: bool,
}

pub enum Claim {
    /// So many bytes from an offset lie in some memory.
    Inside {
        memory: Rc<Extent>,
        offset: Poly,
        size: usize,
        usage: Use,
    },
    /// The address at an offset is a multiple of `align`.
    Aligned {
        memory: Rc<Extent>,
        offset: Poly,
        align: usize,
        usage: Use,
    },
    /// An index lies in an array within some larger memory.
    Subscript {
        name: Rc<str>,
        index: Poly,
        len: usize,
    },
    /// A coordinate lies in an image, unless `excuse` is positive.
    Pixel {
        name: Rc<str>,
        coordinate: Poly,
        axis: usize,
        size: Poly,
        excuse: Poly,
        usage: Use,
    },
    /// A pointer is not null: this number is 1.
    NotNull(Poly),
    /// A sampler confines coordinates that nothing else bounds: this fixed number is positive.
    Confined(Poly),
    /// The result of an operation, so described, is in a range.
    Within(Poly, Interval, &'static str),
    /// A loop variable's next value is in its type's range. If not, less is known of the variable.
    NoWrap(Poly, Interval),
    /// No item takes this longer path, on which a divisor is 0.
    Divisible(Path),
}

/// A buffer or a variable.
pub struct Extent {
    pub name: Rc<str>,
    pub bytes: Poly,
    /// A power of two that divides its address.
    pub align: Poly,
    /// The size of the elements that messages count.
    pub element: usize,
}

/// A place in the kernel that needs some dependencies to hold.
pub struct Demand {
    pub kind: DemandKind,
    pub deps: Dependencies,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum DemandKind {
    /// The use of memory or of an image that this expression makes. Without them it gets a test on the device.
    Access(ExprId),
    /// An operation that C leaves undefined for some values. Without them it is rewritten.
    Operation(ExprId),
    /// They decide whether an item gets here, and must be the same for the whole group.
    Barrier,
    /// The rest of the execution took them for granted, as where a test goes only one way.
    Decided,
}

/// What a [`Claim::Within`] calls the one value that may wrap with nothing undefined.
pub const CUT_ID: &str = "an id or a size cut to 32 bits";
