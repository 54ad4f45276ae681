//! The types of OpenCL C as the source states them, before any is judged fit for the host.

use std::ops::Range;
use std::rc::Rc;

use crate::text::{Problem, Symbol, Token};
use crate::{ImageAccess, ImageShape, Scalar};

/// An address space.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Space {
    Global,
    Constant,
    Local,
    Private,
    Generic,
}

/// What qualifies a type. An array has the qualifiers of its elements.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Qualifiers {
    /// `None` where the source names none.
    pub(crate) space: Option<Space>,
    pub(crate) access: Option<ImageAccess>,
    pub(crate) is_const: bool,
    pub(crate) is_volatile: bool,
    pub(crate) is_restrict: bool,
}

/// A set of the conditions in [`Scope::assumptions`](super::Scope): what a size or a value takes the
/// device to be.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Assumptions(pub(super) u64);

impl Assumptions {
    pub(super) const BOOL: Self = Self(1);
    pub(super) const SIZE_T: Self = Self(2);
    pub(super) const GREATEST_ALIGNMENT: Self = Self(4);
    pub(super) const POINTERS: Self = Self(8);
}

impl std::ops::BitOrAssign for Assumptions {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

/// A type with its typedefs resolved.
#[derive(Clone, Debug)]
pub(crate) struct CType {
    pub(crate) shape: Shape,
    pub(crate) qualifiers: Qualifiers,
    /// The alignment that an attribute of a typedef gives it.
    pub(crate) align: Option<usize>,
    /// What its own bound or attributes rest on.
    pub(crate) assumptions: Assumptions,
    /// How many pointers, arrays and functions deep it is.
    pub(super) depth: usize,
}

#[derive(Clone, Debug)]
pub(crate) enum Shape {
    Void,
    Bool,
    Scalar(Scalar),
    /// `size_t` or one of its kin: its name, and the scalar that it is on a 64-bit device.
    Size(&'static str, Scalar),
    Vector(Scalar, u8),
    Pointer(Rc<CType>),
    Array(Rc<CType>, Length),
    /// An index into [`Scope::records`](super::Scope).
    Record(usize),
    /// An index into [`Scope::enums`](super::Scope).
    Enum(usize),
    Function(Rc<Signature>),
    Image(ImageShape),
    Sampler,
    /// A built-in type that the host cannot supply, such as `event_t`.
    Opaque(Symbol),
    /// Something that was not understood, which is a fault only where it matters.
    Unknown(Rc<Problem>),
}

#[derive(Clone, Debug)]
pub(crate) enum Length {
    Known(usize),
    /// `[]`.
    Open,
    Unknown(Rc<Problem>),
}

/// The type of a function.
#[derive(Debug)]
pub(crate) struct Signature {
    pub(crate) result: CType,
    /// With arrays turned into pointers.
    pub(crate) params: Vec<Variable>,
    /// The tokens between the parentheses.
    pub(crate) list: Range<usize>,
}

/// A parameter or a variable.
#[derive(Clone, Debug)]
pub(crate) struct Variable {
    pub(crate) name: Option<Token>,
    pub(crate) ty: CType,
    /// The alignment that an attribute of its declaration asks for.
    pub(crate) aligned: Option<usize>,
    /// The index of its name, or of the token before which a name would stand.
    pub(crate) name_at: usize,
    /// The index of the token that names its type.
    pub(crate) type_at: usize,
    /// From its specifiers to the end of its declarator.
    pub(crate) tokens: Range<usize>,
}

impl CType {
    pub(crate) fn new(shape: Shape) -> Self {
        let depth = match &shape {
            Shape::Pointer(inner) | Shape::Array(inner, _) => inner.depth + 1,
            Shape::Function(signature) => {
                1 + signature
                    .params
                    .iter()
                    .map(|param| param.ty.depth)
                    .fold(signature.result.depth, usize::max)
            }
            _ => 0,
        };
        let qualifiers = match &shape {
            Shape::Array(element, _) => element.qualifiers,
            _ => Qualifiers::default(),
        };
        Self {
            shape,
            qualifiers,
            align: None,
            assumptions: Assumptions::default(),
            depth,
        }
    }

    pub(super) fn unknown(problem: Problem) -> Self {
        Self::new(Shape::Unknown(Rc::new(problem)))
    }

    pub(crate) fn qualified(mut self, added: Qualifiers) -> Self {
        if added == Qualifiers::default() {
            return self;
        }
        if let Shape::Array(element, _) = &mut self.shape {
            *element = Rc::new(Self::clone(element).qualified(added));
        }
        let own = &mut self.qualifiers;
        own.space = added.space.or(own.space);
        own.access = added.access.or(own.access);
        own.is_const |= added.is_const;
        own.is_volatile |= added.is_volatile;
        own.is_restrict |= added.is_restrict;
        self
    }

    /// The type that a parameter declared with this one has.
    pub(crate) fn decayed(self) -> Self {
        match self.shape {
            Shape::Array(element, _) => Self::new(Shape::Pointer(element)),
            _ => self,
        }
    }
}

/// The built-in type of this name, apart from C's own keywords.
pub(crate) fn builtin_type(name: &str, symbol: Symbol) -> Option<Shape> {
    Some(match name {
        "void" => Shape::Void,
        "bool" | "_Bool" => Shape::Bool,
        "size_t" => Shape::Size("size_t", Scalar::Ulong),
        "uintptr_t" => Shape::Size("uintptr_t", Scalar::Ulong),
        "ptrdiff_t" => Shape::Size("ptrdiff_t", Scalar::Long),
        "intptr_t" => Shape::Size("intptr_t", Scalar::Long),
        "image1d_t" => Shape::Image(ImageShape::Image1d),
        "image1d_array_t" => Shape::Image(ImageShape::Image1dArray),
        "image1d_buffer_t" => Shape::Image(ImageShape::Image1dBuffer),
        "image2d_t" => Shape::Image(ImageShape::Image2d),
        "image2d_array_t" => Shape::Image(ImageShape::Image2dArray),
        "image3d_t" => Shape::Image(ImageShape::Image3d),
        "sampler_t" => Shape::Sampler,
        "cl_mem_fence_flags" | "atomic_uint" => Shape::Scalar(Scalar::Uint),
        "atomic_int" | "atomic_flag" => Shape::Scalar(Scalar::Int),
        "atomic_long" => Shape::Scalar(Scalar::Long),
        "atomic_ulong" => Shape::Scalar(Scalar::Ulong),
        "atomic_float" => Shape::Scalar(Scalar::Float),
        "atomic_double" => Shape::Scalar(Scalar::Double),
        "event_t"
        | "clk_event_t"
        | "queue_t"
        | "ndrange_t"
        | "reserve_id_t"
        | "image2d_depth_t"
        | "image2d_array_depth_t"
        | "image2d_msaa_t"
        | "image2d_array_msaa_t"
        | "image2d_msaa_depth_t"
        | "image2d_array_msaa_depth_t" => Shape::Opaque(symbol),
        _ => match number_type(name)? {
            (scalar, 1) => Shape::Scalar(scalar),
            (scalar, lanes) => Shape::Vector(scalar, lanes),
        },
    })
}

/// The scalar and the lanes of a name such as `uint` or `float4`.
pub(crate) fn number_type(name: &str) -> Option<(Scalar, u8)> {
    let (digits, lanes) = match name.as_bytes() {
        [.., b'1', b'6'] => (2, 16),
        [.., digit @ (b'2' | b'3' | b'4' | b'8')] => (1, digit - b'0'),
        _ => (0, 1),
    };
    let base = &name[..name.len() - digits];
    Scalar::ALL
        .into_iter()
        .find(|scalar| scalar.name() == base)
        .map(|scalar| (scalar, lanes))
}
