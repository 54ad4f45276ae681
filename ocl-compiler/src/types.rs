//! The types of OpenCL C that can cross to the host, with the device's layout.

use std::fmt;
use std::sync::Arc;

/// A built-in number type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Scalar {
    Char,
    Uchar,
    Short,
    Ushort,
    Int,
    Uint,
    Long,
    Ulong,
    Half,
    Float,
    Double,
}

impl Scalar {
    /// Every scalar.
    pub const ALL: [Self; 11] = [
        Self::Char,
        Self::Uchar,
        Self::Short,
        Self::Ushort,
        Self::Int,
        Self::Uint,
        Self::Long,
        Self::Ulong,
        Self::Half,
        Self::Float,
        Self::Double,
    ];

    /// Its name in OpenCL C.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Char => "char",
            Self::Uchar => "uchar",
            Self::Short => "short",
            Self::Ushort => "ushort",
            Self::Int => "int",
            Self::Uint => "uint",
            Self::Long => "long",
            Self::Ulong => "ulong",
            Self::Half => "half",
            Self::Float => "float",
            Self::Double => "double",
        }
    }

    /// Its size in bytes, which is also its alignment.
    pub const fn size(self) -> usize {
        match self {
            Self::Char | Self::Uchar => 1,
            Self::Short | Self::Ushort | Self::Half => 2,
            Self::Int | Self::Uint | Self::Float => 4,
            Self::Long | Self::Ulong | Self::Double => 8,
        }
    }

    /// Whether it is `half`, `float` or `double`.
    pub const fn is_float(self) -> bool {
        matches!(self, Self::Half | Self::Float | Self::Double)
    }

    /// Whether it is an integer that can be negative.
    pub const fn is_signed(self) -> bool {
        matches!(self, Self::Char | Self::Short | Self::Int | Self::Long)
    }

    /// The integer type of a size and a sign.
    pub(crate) const fn integer(size: usize, signed: bool) -> Self {
        match (size, signed) {
            (1, true) => Self::Char,
            (1, false) => Self::Uchar,
            (2, true) => Self::Short,
            (2, false) => Self::Ushort,
            (4, true) => Self::Int,
            (4, false) => Self::Uint,
            (_, true) => Self::Long,
            (_, false) => Self::Ulong,
        }
    }

    /// The scalar and the lanes of a name such as `uint` or `float4`.
    pub(crate) fn with_lanes(name: &str) -> Option<(Self, u8)> {
        let (digits, lanes) = match name.as_bytes() {
            [.., b'1', b'6'] => (2, 16),
            [.., digit @ (b'2' | b'3' | b'4' | b'8')] => (1, digit - b'0'),
            _ => (0, 1),
        };
        let base = &name[..name.len() - digits];
        let scalar = Self::ALL.into_iter().find(|scalar| scalar.name() == base)?;
        Some((scalar, lanes))
    }

    /// The least and the greatest value of an integer type.
    pub const fn range(self) -> Option<(i128, i128)> {
        let bits = 8 * self.size();
        match self {
            Self::Char | Self::Short | Self::Int | Self::Long => {
                Some((-(1 << (bits - 1)), (1 << (bits - 1)) - 1))
            }
            Self::Uchar | Self::Ushort | Self::Uint | Self::Ulong => Some((0, (1 << bits) - 1)),
            Self::Half | Self::Float | Self::Double => None,
        }
    }
}

/// A type with its typedefs resolved.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// Only behind a pointer, where lengths count bytes.
    Void,
    /// One byte, on the devices that we accept.
    Bool,
    /// A number. In memory, `size_t` and its kin are 64-bit integers on the devices that we accept.
    Scalar(Scalar),
    /// 2, 3, 4, 8 or 16 numbers.
    Vector(Scalar, u8),
    /// An array and its length.
    Array(Box<Type>, usize),
    /// A struct or a union.
    Record(Arc<Record>),
    /// An enum.
    Enum(Arc<Enum>),
}

impl Type {
    /// Its size in bytes.
    pub fn size(&self) -> usize {
        match self {
            Self::Void | Self::Bool => 1,
            Self::Scalar(scalar) => scalar.size(),
            Self::Vector(scalar, lanes) => scalar.size() * usize::from(*lanes).next_power_of_two(),
            Self::Array(element, len) => element.size().saturating_mul(*len),
            Self::Record(record) => record.size,
            Self::Enum(item) => item.repr.size(),
        }
    }

    /// Its alignment in bytes.
    pub fn align(&self) -> usize {
        match self {
            Self::Array(element, _) => element.align(),
            Self::Record(record) => record.align,
            _ => self.size(),
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Void => f.write_str("void"),
            Self::Bool => f.write_str("bool"),
            Self::Scalar(scalar) => f.write_str(scalar.name()),
            Self::Vector(scalar, lanes) => write!(f, "{}{lanes}", scalar.name()),
            Self::Array(..) => {
                let (mut inner, mut bounds) = (self, String::new());
                while let Self::Array(element, len) = inner {
                    bounds += &format!("[{len}]");
                    inner = element;
                }
                write!(f, "{inner}{bounds}")
            }
            Self::Record(record) => f.write_str(&record.name),
            Self::Enum(item) => f.write_str(&item.name),
        }
    }
}

/// A struct or a union.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Record {
    /// An identifier that no other type of the unit has: its first typedef, or else its tag, or else
    /// `OUTER_FIELD` for one without a name.
    pub name: String,
    /// Its other names: the tag, and further typedefs.
    pub aliases: Vec<String>,
    /// Its doc comment, without the markers.
    pub doc: String,
    /// Whether its fields overlap.
    pub is_union: bool,
    /// Its members in order. One without a name is called `anonymous_N`.
    pub fields: Vec<Field>,
    /// Its size in bytes.
    pub size: usize,
    /// Its alignment in bytes.
    pub align: usize,
}

/// A member of a [`Record`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    /// Its name.
    pub name: String,
    /// Its type. A pointer is an opaque `ulong`.
    pub ty: Type,
    /// Where it starts, in bytes.
    pub offset: usize,
}

/// An enum.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Enum {
    /// As [`Record::name`].
    pub name: String,
    /// Its doc comment, without the markers.
    pub doc: String,
    /// The integer that holds it.
    pub repr: Scalar,
    /// Its enumerators in order.
    pub values: Vec<(String, i128)>,
}

/// Where a pointer parameter points.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum AddressSpace {
    Global,
    Constant,
    Local,
}

/// The image types.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum ImageShape {
    Image1d,
    Image1dArray,
    Image1dBuffer,
    Image2d,
    Image2dArray,
    Image3d,
}

/// An image parameter's access qualifier.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum ImageAccess {
    ReadOnly,
    WriteOnly,
    ReadWrite,
}

impl ImageShape {
    pub(crate) const ALL: [Self; 6] = [
        Self::Image1d,
        Self::Image1dArray,
        Self::Image1dBuffer,
        Self::Image2d,
        Self::Image2dArray,
        Self::Image3d,
    ];

    /// Its name in OpenCL C.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Image1d => "image1d_t",
            Self::Image1dArray => "image1d_array_t",
            Self::Image1dBuffer => "image1d_buffer_t",
            Self::Image2d => "image2d_t",
            Self::Image2dArray => "image2d_array_t",
            Self::Image3d => "image3d_t",
        }
    }
}

impl ImageAccess {
    /// Its name in OpenCL C.
    pub const fn name(self) -> &'static str {
        match self {
            Self::ReadOnly => "read_only",
            Self::WriteOnly => "write_only",
            Self::ReadWrite => "read_write",
        }
    }
}

/// Which of the `read_image…` and `write_image…` functions suit an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PixelClass {
    /// `…f` and `…h`.
    Float,
    /// `…i`.
    Int,
    /// `…ui`.
    Uint,
}
