//! What the built-in functions do, by family. Their names and signatures are in `typecheck`.

use crate::Scalar;
use crate::contract::WorkSize;

/// A family of built-in functions that behave alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Builtin {
    Id(Id),
    Size(WorkSize),
    LinearId(Id),
    Barrier,
    Fence,
    Integer(Integral),
    Select,
    /// `any` or `all`.
    Signs {
        all: bool,
    },
    Convert {
        saturate: bool,
    },
    /// `as_…`.
    Reinterpret,
    /// Its result depends on its arguments alone, and is not followed.
    Math,
    /// As `Math`, with a second result stored through the last argument, which may be `int`s.
    MathWithOutput {
        of_ints: bool,
    },
    /// Floats in, a truth per lane out.
    Classify,
    Load(Transfer),
    Store(Transfer),
    Atomic,
    /// A function of C11's atomic objects.
    AtomicObject,
    Image(ImageFunction),
    /// The items of a work-group or a sub-group call it together.
    Collective,
    /// An id or a size of a sub-group.
    SubGroup,
    /// `async_work_group_copy`, or its strided form.
    Copy,
    /// `wait_group_events`.
    Wait,
    Printf,
    /// Advice to the compiler, which does nothing: `prefetch` and `__builtin_assume`.
    Hint,
    /// `get_fence`.
    FenceOf,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ImageFunction {
    Read(Scalar),
    Write(Scalar),
    Size(usize),
    Dim,
    Layers,
    Format,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Id {
    Global,
    Local,
    Group,
}

/// Functions of integers. The first three take floats too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Integral {
    Min,
    Max,
    Clamp,
    Abs,
    AbsDiff,
    AddSat,
    SubSat,
    Mul24,
    Mad24,
    /// `hadd`, or `rhadd`, which rounds up.
    Mean {
        rounds_up: bool,
    },
    MulHi,
    /// How many of the bits are of some kind.
    Count,
}

/// A form of `vload` or `vstore`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Transfer {
    pub(crate) lanes: u8,
    pub(crate) of_halves: bool,
    pub(crate) aligned: bool,
}

impl Builtin {
    pub(crate) fn looks_at_group(self) -> bool {
        matches!(
            self,
            Self::Id(Id::Local | Id::Group)
                | Self::LinearId(Id::Local)
                | Self::Size(WorkSize::Local | WorkSize::Groups)
                | Self::Barrier
                | Self::Collective
                | Self::SubGroup
                | Self::Copy
                | Self::Wait
        )
    }

    /// Whether all items of a group must reach it if one does.
    pub(crate) fn is_collective(self) -> bool {
        matches!(self, Self::Barrier | Self::Collective | Self::Wait)
    }

    /// Whether it touches no memory, and gives nothing but its result.
    pub(crate) fn is_pure(self) -> bool {
        matches!(
            self,
            Self::Id(_)
                | Self::Size(_)
                | Self::LinearId(_)
                | Self::SubGroup
                | Self::Integer(_)
                | Self::Select
                | Self::Signs { .. }
                | Self::Convert { .. }
                | Self::Reinterpret
                | Self::Math
                | Self::Classify
        )
    }

    pub(crate) fn tells_global_size(self) -> bool {
        matches!(
            self,
            Self::Size(WorkSize::Global) | Self::LinearId(Id::Global)
        )
    }
}
