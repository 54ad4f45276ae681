//! What a launch needs to know of a kernel.
//!
//! These types borrow where they were unpacked from what a macro embedded, and own where the front end
//! ran in the program itself, so both kinds of kernel take one launch path.

mod bounds;
mod checklist;
mod expr;
mod packing;

use std::borrow::Cow;

pub use bounds::{Bounds, Violation};
pub(crate) use bounds::{Calc, Check, Slot, Step, Subject, Use};
pub use checklist::Checklist;
pub use expr::{Binary, Expr, Fact, Facts, Fault, Op, Unary, WorkSize};

use crate::types::Scalar;

/// A string in a table.
pub type Text = Cow<'static, str>;

/// A list in a table.
pub type List<T> = Cow<'static, [T]>;

/// What a guard kernel's name has before the name of the kernel that it guards.
pub const GUARD_PREFIX: &str = "ocl_ext_guard_";

/// The line before a program's guards that makes them test all axes, in 64 bits.
///
/// Without it they test [`Contract::guarded_axes`] in 32 bits, which costs a GPU next to nothing.
pub const FULL_GUARDS: &str = "#define OCL_EXT_FULL\n";

/// The parameters and launch rules of one kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Contract {
    /// The kernel's name.
    pub name: Text,
    /// Its parameters.
    pub params: List<Param>,
    /// What happens to a size that needs rounding.
    pub rounding: Rounding,
    /// How many axes its guard tests, unless the program is built with [`FULL_GUARDS`].
    pub guarded_axes: usize,
    /// Its `reqd_work_group_size`.
    pub required_local: Option<[usize; 3]>,
    /// The number of dimensions, where an annotation fixes it.
    pub rank: Option<usize>,
    /// `//@ global`: an expression per axis, or none. They do not depend on work sizes.
    pub global: List<Expr>,
    /// `//@ local`: the alternatives, with the default first. They do not depend on work sizes.
    pub local: List<LocalShape>,
    /// Computed parameters, each after those that it uses, and those that use work sizes last.
    pub computed: List<Computed>,
    /// `//@ requires`.
    pub requires: List<Expr>,
    /// `//@ matrix`.
    pub matrices: List<MatrixParams>,
    /// `cl_khr_fp64` if it reaches `double`, and `cl_khr_fp16` if it reaches `half` other than
    /// through a pointer.
    pub extensions: List<Text>,
    /// What keeps its accesses in bounds, for a checked kernel.
    pub bounds: Option<Bounds>,
}

impl Contract {
    /// A kernel with no parameters and no rules.
    pub const PLAIN: Self = Self {
        name: Cow::Borrowed(""),
        params: Cow::Borrowed(&[]),
        rounding: Rounding::Guarded,
        guarded_axes: 3,
        required_local: None,
        rank: None,
        global: Cow::Borrowed(&[]),
        local: Cow::Borrowed(&[]),
        computed: Cow::Borrowed(&[]),
        requires: Cow::Borrowed(&[]),
        matrices: Cow::Borrowed(&[]),
        extensions: Cow::Borrowed(&[]),
        bounds: None,
    };
}

/// What happens to a global size that is no multiple of the local size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    /// The kernel never looks at its work-group, and sees exactly the range asked for.
    ///
    /// A launch that rounds goes to the appended kernel named with [`GUARD_PREFIX`]. That one has a
    /// last `ulong4` parameter more, whose first three lanes are the sizes asked for (1 on an unused axis).
    /// Unless it is built with [`FULL_GUARDS`], the upper half of each lane has the offset plus that size.
    Guarded,
    /// As `Guarded`, but `//@ exact` forbids rounding.
    ExactFree,
    /// The kernel looks at its work-group, and the added items run.
    Grouped,
    /// As `Grouped`, but `//@ exact` forbids rounding.
    ExactGrouped,
}

impl Rounding {
    /// Whether the kernel looks at its work-group.
    pub const fn is_grouped(self) -> bool {
        matches!(self, Self::Grouped | Self::ExactGrouped)
    }

    /// Whether rounding is an error.
    pub const fn is_exact(self) -> bool {
        matches!(self, Self::ExactFree | Self::ExactGrouped)
    }
}

/// A parameter.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Param {
    /// Its name.
    pub name: Text,
    /// Its declaration with the type resolved, such as `global const float *x`.
    pub declaration: Text,
    /// What it takes.
    pub role: Role,
    /// Who gives it.
    pub supply: Supply,
}

/// What a parameter takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// An integer or an enum (one lane), or a vector of integers, whose value rules can use.
    Integer(Scalar, u8),
    /// Any other value, and its size in bytes.
    Value(usize),
    /// A `global` or `constant` pointer.
    Buffer {
        /// The size of the pointee.
        element: usize,
        /// Whether it is neither `const` nor marked `//@ in`.
        written: bool,
        /// Whether it points to `constant` memory.
        constant: bool,
        /// Whether `//@ optional` lets it be null.
        optional: bool,
    },
    /// A `local` pointer, and the size of the pointee.
    Local(usize),
    /// An image.
    Image,
    /// A sampler.
    Sampler,
}

/// Who gives a parameter its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Supply {
    /// The caller, at each launch.
    Caller,
    /// The caller, once: `//@ static`.
    Static,
    /// An entry of [`Contract::computed`].
    Computed,
    /// An entry of [`Contract::matrices`], of which it is not the pointer.
    Matrix,
}

/// One allowed local size: per axis its size, or `None` for `_`.
pub type LocalShape = List<Option<Expr>>;

/// `//@ n = …` for an integer, or `//@ len(p) = …` for a `local` pointer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Computed {
    /// The parameter's index.
    pub param: usize,
    /// Its value or length.
    pub value: Expr,
    /// Whether that depends on work sizes, directly or through another parameter.
    pub late: bool,
}

/// The indices of the parameters that one matrix fills.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MatrixParams {
    /// The pointer.
    pub pointer: usize,
    /// Slice step, step, offset, slices, rows and columns: those that the kernel has.
    pub parts: [Option<usize>; 6],
}

/// Something that only the device's compiler knows, with the answer that a reading used.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Question {
    /// A condition in which only the compiler's own macros are left, such as
    /// `defined(cl_khr_fp64)`, or one on a size, such as `sizeof(bool) == 1`.
    pub condition: Text,
    /// Whether it holds.
    pub answer: bool,
}
