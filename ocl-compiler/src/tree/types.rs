//! The types of OpenCL C, with their layouts on a 64-bit device.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::fmt;
use std::rc::Rc;

use super::layout::{Assumptions, Layout};
use crate::number::common;
use crate::text::{Problem, Symbol, Token};
use crate::{ImageAccess, ImageShape, Scalar};

/// An address space.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Space {
    Global,
    Constant,
    Local,
    Private,
    Generic,
}

/// What qualifies a type. An array has the qualifiers of its elements.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Qualifiers {
    /// Every pointee has one. Elsewhere it is `None` if the source names none.
    pub(crate) space: Option<Space>,
    pub(crate) is_const: bool,
    pub(crate) is_volatile: bool,
    pub(crate) is_restrict: bool,
}

/// A type with its qualifiers. Two are equal if their [`Ty`]s are.
#[derive(Clone, Debug)]
pub(crate) struct Type {
    pub(crate) ty: Ty,
    pub(crate) qualifiers: Qualifiers,
    pub(crate) alias: Alias,
    /// The alignment that an attribute of a typedef gives it.
    pub(crate) align: Option<usize>,
    /// What its own length or attributes rest on.
    pub(crate) assumptions: Assumptions,
    /// How many pointers, arrays and functions deep it is.
    pub(crate) depth: usize,
}

/// A type without qualifiers of its own, which is what a value has.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Ty {
    Void,
    Bool,
    /// A scalar, which has one lane, or a vector.
    Number(Scalar, u8),
    Pointer(Rc<Type>),
    Array(Rc<Type>, usize),
    /// `[]`.
    OpenArray(Rc<Type>),
    Record(Rc<Record>),
    Function(Rc<Signature>),
    Image(ImageShape, ImageAccess),
    Sampler,
    /// A built-in type that the host cannot supply, such as `event_t`.
    Opaque(&'static str),
    /// What a fault left without a type. Every use of it is allowed, so one mistake gives one message.
    Unknown(Option<Rc<Problem>>),
}

/// What a type was declared as, where that is more than its [`Ty`] tells.
#[derive(Clone, Debug, Default)]
pub(crate) enum Alias {
    #[default]
    None,
    /// `size_t` or one of its kin.
    Size(&'static str),
    Enum(Rc<Enum>),
    /// An array whose length has this fault.
    Unsized(Rc<Problem>),
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Signature {
    pub(crate) result: Type,
    /// With arrays turned into pointers.
    pub(crate) params: Vec<Type>,
    pub(crate) is_variadic: bool,
}

pub(crate) type Record = Tagged<RecordBody>;
pub(crate) type Enum = Tagged<EnumBody>;

/// A struct, a union or an enum. It can be named before it is defined, so the rest comes later.
pub(crate) struct Tagged<T> {
    /// No other of the program has this number.
    pub(crate) id: usize,
    /// `struct`, `union` or `enum`.
    pub(crate) keyword: &'static str,
    pub(crate) tag: Option<Rc<str>>,
    pub(crate) typedefs: RefCell<Vec<Rc<str>>>,
    /// The first token of the declaration that defines it, unless it is nested in another type.
    pub(crate) declared_at: Cell<Option<usize>>,
    /// `None` until it is defined.
    pub(crate) body: RefCell<Option<Result<Rc<T>, Rc<Problem>>>>,
}

pub(crate) struct RecordBody {
    pub(crate) members: Vec<Member>,
    /// The member that has each name, or the nameless one that holds it.
    pub(crate) by_name: HashMap<Symbol, usize>,
    pub(crate) layout: Layout,
    pub(crate) contents: Contents,
}

pub(crate) struct Member {
    /// `None` for a struct or union whose members count as the outer one's.
    pub(crate) name: Option<Symbol>,
    pub(crate) ty: Type,
    pub(crate) offset: usize,
}

pub(crate) struct EnumBody {
    pub(crate) repr: Scalar,
    pub(crate) values: Vec<(Symbol, i128)>,
    pub(crate) assumptions: Assumptions,
}

/// What lies anywhere within a type.
#[derive(Clone, Copy, Default)]
pub(crate) struct Contents {
    /// A pointer or a handle, whose size the device chooses.
    pub(crate) has_handle: bool,
    pub(crate) has_pointer: bool,
    /// One that may lead to private memory.
    pub(crate) has_private_pointer: bool,
    /// Bytes that a store leaves undefined, as the fourth lane of a vector of three is.
    pub(crate) has_padding: bool,
    pub(crate) has_union: bool,
    /// A union that some member does not fill.
    pub(crate) has_uneven_union: bool,
    /// A member that may lie where its type alone would not.
    pub(crate) has_unaligned: bool,
    /// One whose typedef allows that.
    pub(crate) has_loose_member: bool,
    pub(crate) has_const: bool,
    pub(crate) has_volatile: bool,
    /// The sizes of its scalars, vectors and pointers, which are powers of two, as a set of bits.
    pub(crate) part_sizes: usize,
    /// Something that compilers treat as more than its size and alignment tell, or that has no size, as a message names it.
    pub(crate) oddity: Option<&'static str>,
}

impl std::ops::BitOrAssign for Contents {
    fn bitor_assign(&mut self, other: Self) {
        self.has_handle |= other.has_handle;
        self.has_pointer |= other.has_pointer;
        self.has_private_pointer |= other.has_private_pointer;
        self.has_padding |= other.has_padding;
        self.has_union |= other.has_union;
        self.part_sizes |= other.part_sizes;
        self.has_uneven_union |= other.has_uneven_union;
        self.has_unaligned |= other.has_unaligned;
        self.has_loose_member |= other.has_loose_member;
        self.has_const |= other.has_const;
        self.has_volatile |= other.has_volatile;
        self.oddity = self.oddity.or(other.oddity);
    }
}

impl Qualifiers {
    pub(crate) fn of(space: Space) -> Self {
        Self {
            space: Some(space),
            ..Self::default()
        }
    }

    pub(crate) fn with(self, added: Self) -> Self {
        Self {
            space: added.space.or(self.space),
            is_const: self.is_const | added.is_const,
            is_volatile: self.is_volatile | added.is_volatile,
            is_restrict: self.is_restrict | added.is_restrict,
        }
    }

    pub(crate) fn is_read_only(self) -> bool {
        self.is_const || self.space == Some(Space::Constant)
    }
}

impl Type {
    pub(crate) fn new(ty: Ty) -> Self {
        let (depth, qualifiers) = match &ty {
            Ty::Pointer(inner) => (inner.depth + 1, Qualifiers::default()),
            Ty::Array(inner, _) | Ty::OpenArray(inner) => (inner.depth + 1, inner.qualifiers),
            Ty::Function(signature) => {
                let depths = signature.params.iter().map(|param| param.depth);
                let deepest = depths.fold(signature.result.depth, usize::max);
                (deepest + 1, Qualifiers::default())
            }
            _ => (0, Qualifiers::default()),
        };
        Self {
            ty,
            qualifiers,
            alias: Alias::None,
            align: None,
            assumptions: Assumptions(0),
            depth,
        }
    }

    pub(crate) fn qualified(mut self, added: Qualifiers) -> Self {
        if let Ty::Array(element, _) | Ty::OpenArray(element) = &mut self.ty
            && element.qualifiers.with(added) != element.qualifiers
        {
            *element = Rc::new(Self::clone(element).qualified(added));
        }
        self.qualifiers = self.qualifiers.with(added);
        self
    }

    /// Its layout, or why a use at `place` cannot have one.
    pub(crate) fn layout(&self, place: &Token) -> Result<Layout, Problem> {
        if let Alias::Unsized(problem) = &self.alias {
            return Err(Problem::clone(problem));
        }
        let mut layout = self.ty.layout(place)?;
        match &self.alias {
            Alias::None | Alias::Unsized(_) => {}
            Alias::Size(_) => layout.assumptions |= Assumptions::SIZE_T,
            Alias::Enum(item) => layout.assumptions |= item.defined(place)?.assumptions,
        }
        layout.align = self.align.unwrap_or(layout.align);
        layout.assumptions |= self.assumptions;
        Ok(layout)
    }

    pub(crate) fn contents(&self) -> Contents {
        let mut contents = self.ty.contents();
        contents.has_const |= self.qualifiers.is_const;
        contents.has_volatile |= self.qualifiers.is_volatile;
        // A raised alignment lets a compiler assume more. A packed enum picks a function's form as an `int`.
        if self.align.is_some_and(|align| align > self.ty.align()) {
            contents.oddity = Some("a typedef that raises an alignment");
        } else if matches!(&self.alias, Alias::Enum(item) if item.body().is_none() || self.ty.size() < 4)
        {
            contents.oddity = Some("an enum that is packed or has no body");
        }
        contents
    }
}

impl PartialEq for Type {
    fn eq(&self, other: &Self) -> bool {
        self.ty == other.ty
    }
}

impl Eq for Type {}

impl Ty {
    pub(crate) const INT: Self = Self::Number(Scalar::Int, 1);
    pub(crate) const SIZE: Self = Self::Number(Scalar::Ulong, 1);
    pub(crate) const UNKNOWN: Self = Self::Unknown(None);

    pub(crate) fn pointer_to(pointee: Self, qualifiers: Qualifiers) -> Self {
        Self::Pointer(Rc::new(Type::new(pointee).qualified(qualifiers)))
    }

    fn layout(&self, place: &Token) -> Result<Layout, Problem> {
        let plain = |assumptions| Layout {
            size: self.size(),
            align: self.size(),
            assumptions,
            depth: 0,
        };
        let no_size = |what: &str| Err(Problem::at(place, format!("{what} has no size")));
        match self {
            Self::Bool => Ok(plain(Assumptions::BOOL)),
            Self::Pointer(_) => Ok(plain(Assumptions::SIZE_T)),
            Self::Number(..) => Ok(plain(Assumptions(0))),
            Self::Record(record) => Ok(record.defined(place)?.layout),
            Self::Array(element, len) => {
                let element = element.layout(place)?;
                Layout {
                    size: element.size.saturating_mul(*len),
                    depth: element.depth + 1,
                    ..element
                }
                .within_limits(place)
            }
            Self::Unknown(Some(problem)) => Err(Problem::clone(problem)),
            Self::Unknown(None) => {
                Err(Problem::at(place, "the size of this is not known").unmodelled())
            }
            Self::OpenArray(_) => no_size("an array without a length"),
            Self::Void => no_size("`void`"),
            Self::Function(_) => no_size("a function"),
            Self::Image(..) => no_size("an image"),
            Self::Sampler => no_size("a sampler"),
            Self::Opaque(name) => no_size(&format!("`{name}`")).map_err(Problem::unmodelled),
        }
    }

    /// Its size in bytes, or 1 if it has none.
    pub(crate) fn size(&self) -> usize {
        match self {
            Self::Number(scalar, 3) => scalar.size() * 4,
            Self::Number(scalar, lanes) => scalar.size() * *lanes as usize,
            Self::Pointer(_) | Self::Image(..) | Self::Sampler => 8,
            Self::Array(element, len) => element.ty.size().saturating_mul(*len),
            Self::Record(record) => record.body().map_or(1, |body| body.layout.size),
            _ => 1,
        }
    }

    /// Its alignment, apart from what a typedef makes of it.
    pub(crate) fn align(&self) -> usize {
        match self {
            Self::Array(element, _) => element.ty.align(),
            Self::Record(record) => record.body().map_or(1, |body| body.layout.align),
            _ => self.size(),
        }
    }

    pub(crate) fn contents(&self) -> Contents {
        let mut contents = Contents::default();
        match self {
            Self::Bool => {}
            Self::Number(_, lanes) => contents.has_padding = *lanes == 3,
            Self::Pointer(to) => {
                (contents.has_handle, contents.has_pointer) = (true, true);
                contents.has_private_pointer =
                    matches!(to.qualifiers.space, Some(Space::Private | Space::Generic));
            }
            Self::Void | Self::Image(..) | Self::Sampler => contents.has_handle = true,
            Self::Array(element, 1..) => return element.contents(),
            _ => match self.record_body() {
                Some(body) => return body.contents,
                None => (contents.has_handle, contents.oddity) = (true, Some("the type of this")),
            },
        }
        contents.part_sizes = self.size();
        contents
    }

    pub(crate) fn record_body(&self) -> Option<Rc<RecordBody>> {
        match self {
            Self::Record(record) => record.body(),
            _ => None,
        }
    }

    /// What it points to, once an array has become a pointer.
    pub(crate) fn pointee(&self) -> Option<&Type> {
        match self {
            Self::Pointer(inner) | Self::Array(inner, _) | Self::OpenArray(inner) => Some(inner),
            _ => None,
        }
    }

    /// Whether a store may leave some of its bytes as they were, or with any value.
    pub(crate) fn is_padded(&self) -> bool {
        let contents = self.contents();
        contents.has_padding || contents.has_uneven_union
    }

    pub(crate) fn is_array(&self) -> bool {
        matches!(self, Self::Array(..) | Self::OpenArray(_))
    }

    /// The type of the member of this name, with its offset.
    pub(crate) fn member(&self, name: Symbol) -> Option<(usize, Type)> {
        let body = self.record_body()?;
        let member = &body.members[*body.by_name.get(&name)?];
        let (inner, ty) = match member.name {
            Some(_) => (0, member.ty.clone()),
            None => member.ty.ty.member(name)?,
        };
        Some((member.offset + inner, ty))
    }

    pub(crate) fn is_union(&self) -> bool {
        matches!(self, Self::Record(record) if record.keyword == "union")
    }

    /// Itself, or what its arrays are made of.
    pub(crate) fn element(&self) -> &Self {
        match self {
            Self::Array(element, _) | Self::OpenArray(element) => element.ty.element(),
            _ => self,
        }
    }

    /// The type of its lanes and their number, with `bool` as the `uchar` that holds it.
    pub(crate) fn as_number(&self) -> Option<(Scalar, u8)> {
        match *self {
            Self::Bool => Some((Scalar::Uchar, 1)),
            Self::Number(scalar, lanes) => Some((scalar, lanes)),
            _ => None,
        }
    }

    pub(crate) fn is_unknown(&self) -> bool {
        matches!(self, Self::Unknown(_))
    }

    pub(crate) fn is_vector(&self) -> bool {
        matches!(self, Self::Number(_, 2..))
    }

    /// Whether it is `bool` or a number of one lane.
    pub(crate) fn is_arithmetic(&self) -> bool {
        matches!(self, Self::Bool | Self::Number(_, 1))
    }

    pub(crate) fn is_integer(&self) -> bool {
        self.is_arithmetic() && self.has_integer_lanes()
    }

    /// Whether its lanes are `char`s or `short`s.
    pub(crate) fn is_narrow_signed(&self) -> bool {
        matches!(self, Self::Number(Scalar::Char | Scalar::Short, _))
    }

    pub(crate) fn has_integer_lanes(&self) -> bool {
        matches!(self.as_number(), Some((scalar, _)) if !scalar.is_float())
    }

    /// Whether it can be tested against 0.
    pub(crate) fn is_scalar(&self) -> bool {
        matches!(self, Self::Bool | Self::Number(_, 1) | Self::Pointer(_))
    }

    /// The type in which C combines two numbers. A scalar beside a vector takes the vector's.
    pub(crate) fn common(&self, other: &Self) -> Option<(Scalar, u8)> {
        match (self.as_number()?, other.as_number()?) {
            ((a, 1), (b, 1)) => Some(match (a, b) {
                (Scalar::Double, _) | (_, Scalar::Double) => (Scalar::Double, 1),
                (Scalar::Float, _) | (_, Scalar::Float) => (Scalar::Float, 1),
                (Scalar::Half, _) | (_, Scalar::Half) => (Scalar::Half, 1),
                _ => (common(a, b), 1),
            }),
            (vector, (_, 1)) | ((_, 1), vector) => Some(vector),
            (a, b) => (a == b).then_some(a),
        }
    }
}

impl<T> Tagged<T> {
    pub(crate) fn new(id: usize, keyword: &'static str, tag: Option<Rc<str>>) -> Rc<Self> {
        Rc::new(Self {
            id,
            keyword,
            tag,
            typedefs: RefCell::default(),
            declared_at: Cell::default(),
            body: RefCell::default(),
        })
    }

    pub(crate) fn body(&self) -> Option<Rc<T>> {
        self.body.borrow().as_ref()?.as_ref().ok().cloned()
    }

    /// Its body, or why a use at `place` cannot have it.
    pub(crate) fn defined(&self, place: &Token) -> Result<Rc<T>, Problem> {
        match &*self.body.borrow() {
            Some(body) => body.clone().map_err(|problem| Problem::clone(&problem)),
            None => {
                let (keyword, tag) = (self.keyword, self.tag.as_deref().unwrap_or_default());
                let message = format!("`{keyword} {tag}` is not defined, so its layout is unknown");
                Err(Problem::at(place, message))
            }
        }
    }
}

impl<T> PartialEq for Tagged<T> {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl<T> Eq for Tagged<T> {}

impl<T> fmt::Debug for Tagged<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.typedefs.borrow().first(), &self.tag) {
            (Some(name), _) => f.write_str(name),
            (_, Some(tag)) => write!(f, "{} {tag}", self.keyword),
            _ => write!(f, "{} {{…}}", self.keyword),
        }
    }
}
