//! What must be true for a kernel to stay inside its memory: the result of running its body.

use std::rc::Rc;

use super::symbols::{Dependencies, Interval, Path, Poly};
use crate::contract::Use;
use crate::text::Token;

/// Everything that one kernel leaves to be proved.
#[derive(Default)]
pub struct Obligations {
    /// Every obligation that arose. Only those that a demand rests on matter.
    pub all: Vec<Obligation>,
    pub demands: Vec<Demand>,
    /// Whether the kernel asks about each axis.
    pub axes: [bool; 3],
}

/// A claim that must hold whenever an item takes a path.
pub struct Obligation {
    pub claim: Claim,
    pub path: Path,
    pub at: Token,
    /// What the values in the claim rest on.
    pub operands: Dependencies,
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
    /// The variable of this name has a value. This never holds: a value carries it only if it may have none.
    Initialised(Rc<str>),
    /// A `bool` read from unknown bytes is 0 or 1, as compilers assume. This never holds either.
    PlainBool,
    /// A float fits the `char` or `short` that it is converted to. Compilers assume so, and leave
    /// the higher bits of the result in place. This never holds either.
    NarrowFloat,
    /// A load takes no bytes that are padding. This never holds either.
    NoPadding,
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

/// A place in the kernel that is safe only if some dependencies hold.
pub struct Demand {
    pub kind: DemandKind,
    pub at: Token,
    pub deps: Dependencies,
}

pub enum DemandKind {
    /// A use of the memory or image of this name.
    Access(Rc<str>, Use),
    /// The dependencies decides whether an item gets here, and must be the same for the whole group.
    Barrier,
    /// A test that always goes one way, so that the other was not examined.
    Decided,
    /// A read of a variable that has certainly never been given a value.
    Unset,
    /// The private memory of a work-group, which must fit a thread's stack.
    Stack,
}
