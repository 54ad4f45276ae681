//! The contract of one kernel: its parameters, and the rules of its launches.

use std::borrow::Cow;

use super::bounds::Bounds;
use super::checks::DeviceChecks;
use super::expr::Expr;
use super::list::{List, Text};
use super::param::{Member, Param, Role};
use super::variants::Variants;

/// What a guard kernel's name has before the name of the kernel that it guards.
pub const GUARD_PREFIX: &str = "ocl_ext_guard_";

/// What the driver's text puts before a name that a compiler may take for one of its own.
pub const OWN_PREFIX: &str = "ocl_ext_own_";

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
    /// The integers within those that are structs, in order.
    pub members: List<Member>,
    /// What happens to a size that needs rounding.
    pub rounding: Rounding,
    /// How many axes its guard tests, unless the program is built with [`FULL_GUARDS`].
    pub guarded_axes: usize,
    /// Its `reqd_work_group_size`.
    pub required_local: Option<[usize; 3]>,
    /// The bytes of private memory that one item needs, with all that it calls, as far as they are known.
    /// A CPU's driver keeps those of a whole group on one stack.
    pub private_bytes: usize,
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
    /// Its tests on the device, for the accesses that `bounds` leaves out.
    pub checks: Option<DeviceChecks>,
    /// The other texts that its launches may take.
    pub variants: Variants,
}

impl Contract {
    /// A kernel with no parameters and no rules.
    pub const PLAIN: Self = Self {
        name: Cow::Borrowed(""),
        params: Cow::Borrowed(&[]),
        members: Cow::Borrowed(&[]),
        rounding: Rounding::Guarded,
        guarded_axes: 3,
        required_local: None,
        private_bytes: 0,
        rank: None,
        global: Cow::Borrowed(&[]),
        local: Cow::Borrowed(&[]),
        computed: Cow::Borrowed(&[]),
        requires: Cow::Borrowed(&[]),
        matrices: Cow::Borrowed(&[]),
        extensions: Cow::Borrowed(&[]),
        bounds: None,
        checks: None,
        variants: Variants::NONE,
    };

    /// Whether its program has the entry named with [`GUARD_PREFIX`].
    #[inline]
    pub fn has_guard(&self) -> bool {
        self.rounding == Rounding::Guarded || self.checks.is_some()
    }

    /// The indices of its `global` and `constant` pointers.
    pub fn buffers(&self) -> impl Iterator<Item = usize> {
        (0..self.params.len())
            .filter(|&index| matches!(self.params[index].role, Role::Buffer { .. }))
    }

    /// How many parameters and members it has.
    pub(crate) fn input_count(&self) -> usize {
        self.params.len() + self.members.len()
    }

    /// The name and the role of a parameter or a member.
    pub fn input(&self, index: usize) -> (&str, Role) {
        match index.checked_sub(self.params.len()) {
            Some(member) => (
                &self.members[member].name,
                Role::Integer(self.members[member].scalar, 1),
            ),
            None => (&self.params[index].name, self.params[index].role),
        }
    }

    /// The same with its type, as a message quotes it.
    pub(crate) fn declaration(&self, index: usize) -> String {
        match index
            .checked_sub(self.params.len())
            .map(|member| &self.members[member])
        {
            Some(member) => format!("{} {}", member.scalar.name(), member.name),
            None => self.params[index].declaration.to_string(),
        }
    }

    /// The members of a parameter, each with its index.
    pub fn members_of(&self, param: usize) -> impl Iterator<Item = (usize, &Member)> {
        let first = self.members.partition_point(|member| member.param < param);
        let own = self.members[first..]
            .iter()
            .take_while(move |member| member.param == param);
        (self.params.len() + first..).zip(own)
    }

    /// Its head in OpenCL C, with the types resolved.
    pub fn signature(&self) -> String {
        let params: Vec<_> = self
            .params
            .iter()
            .map(|param| &*param.declaration)
            .collect();
        format!("kernel void {}({})", self.name, params.join(", "))
    }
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

/// One allowed local size: per axis its size, or `None` for `_`.
pub type LocalShape = List<Option<Expr>>;

/// `//@ n = …` for an integer, or `//@ len(p) = …` for a `local` pointer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Computed {
    /// The index of the parameter or the [member](Member).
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
