//! Types, reduced to what decides a value and an address.

use std::ops::Range;
use std::rc::Rc;

use crate::bounds::symbols::Interval;
use crate::{ImageShape, Scalar};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ty {
    Void,
    Bool,
    /// A scalar, which has one lane, or a vector.
    Number(Scalar, u8),
    Pointer(Rc<Ty>),
    Array(Rc<Ty>, usize),
    Record(Rc<Record>),
    Image(ImageShape),
    Sampler,
    /// A type whose layout is not known. It can only be pointed to.
    Unknown,
}

#[derive(Debug, Eq)]
pub struct Record {
    /// No other struct or union of the program has this number.
    pub index: usize,
    /// Each with its name and offset.
    pub fields: Vec<(Rc<str>, usize, Ty)>,
    pub is_union: bool,
    pub has_fixed_size: bool,
    pub is_padded: bool,
    pub is_uneven: bool,
    pub size: usize,
    pub align: usize,
}

impl PartialEq for Record {
    fn eq(&self, other: &Self) -> bool {
        self.index == other.index
    }
}

/// The most parts that a value is followed in. A larger one is a single unknown.
const MAX_PARTS: usize = 64;

/// What some bytes of a value hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Bool,
    Integer(Scalar),
    /// A pointer, an image or a sampler.
    Handle,
    /// So many bytes whose value is not followed, such as a float's.
    Bytes(usize),
}

impl Part {
    pub fn size(self) -> usize {
        match self {
            Self::Bool => 1,
            Self::Integer(scalar) => scalar.size(),
            Self::Handle => 8,
            Self::Bytes(size) => size,
        }
    }

    /// Its values, if it is an integer.
    pub fn range(self) -> Option<Interval> {
        match self {
            Self::Bool => Some(Interval::new(0, 1)),
            Self::Integer(scalar) => scalar.range().map(|(low, high)| Interval { low, high }),
            Self::Handle | Self::Bytes(_) => None,
        }
    }

    pub fn of(scalar: Scalar) -> Self {
        match scalar {
            Scalar::Half | Scalar::Float | Scalar::Double => Self::Bytes(scalar.size()),
            _ => Self::Integer(scalar),
        }
    }
}

impl Ty {
    pub const INT: Self = Self::Number(Scalar::Int, 1);
    pub const SIZE: Self = Self::Number(Scalar::Ulong, 1);

    pub fn size(&self) -> usize {
        match self {
            Self::Void | Self::Bool | Self::Unknown => 1,
            Self::Number(scalar, 3) => scalar.size() * 4,
            Self::Number(scalar, lanes) => scalar.size() * *lanes as usize,
            Self::Pointer(_) | Self::Image(_) | Self::Sampler => 8,
            Self::Array(element, len) => element.size().saturating_mul(*len),
            Self::Record(record) => record.size,
        }
    }

    pub fn align(&self) -> usize {
        match self {
            Self::Array(element, _) => element.align(),
            Self::Record(record) => record.align,
            _ => self.size(),
        }
    }

    /// Whether it is free of pointers and handles, whose sizes devices choose.
    pub fn has_fixed_size(&self) -> bool {
        match self {
            Self::Bool | Self::Number(..) => true,
            Self::Array(element, _) => element.has_fixed_size(),
            Self::Record(record) => record.has_fixed_size,
            _ => false,
        }
    }

    /// Itself, or what its arrays are made of.
    pub fn element(&self) -> &Self {
        match self {
            Self::Array(element, _) => element.element(),
            _ => self,
        }
    }

    /// Whether it has bytes that a store leaves undefined, as the fourth lane of a vector of three is.
    pub fn is_padded(&self) -> bool {
        match self.element() {
            Self::Number(_, lanes) => *lanes == 3,
            Self::Record(record) => record.is_padded,
            _ => false,
        }
    }

    /// Whether some of these bytes may be padding.
    pub fn is_padded_in(&self, bytes: Range<usize>) -> bool {
        let within = |start: usize, ty: &Self| {
            bytes.end > start + ty.size() || ty.is_padded_in(bytes.start - start..bytes.end - start)
        };
        match self {
            _ if !self.is_padded() => false,
            Self::Number(scalar, _) => bytes.end > 3 * scalar.size(),
            Self::Array(element, _) => within(bytes.start - bytes.start % element.size(), element),
            Self::Record(record) if !record.is_union => {
                let after = record
                    .fields
                    .partition_point(|field| field.1 <= bytes.start);
                let field = record.fields[..after].last();
                field.is_none_or(|(_, start, ty)| within(*start, ty))
            }
            _ => true,
        }
    }

    /// Whether it holds a union that some member does not fill.
    pub fn is_uneven(&self) -> bool {
        matches!(self.element(), Self::Record(record) if record.is_uneven)
    }

    /// The type of its lanes and their number, with `bool` as the `uchar` that holds it.
    pub fn as_number(&self) -> Option<(Scalar, u8)> {
        match *self {
            Self::Bool => Some((Scalar::Uchar, 1)),
            Self::Number(scalar, lanes) => Some((scalar, lanes)),
            _ => None,
        }
    }

    /// The parts that a value of it is followed in, with their offsets.
    pub fn parts(&self) -> Vec<(usize, Part)> {
        let mut parts = Vec::new();
        if !self.list_parts(0, &mut parts) {
            parts = vec![(0, Part::Bytes(self.size()))];
        }
        parts
    }

    fn list_parts(&self, offset: usize, parts: &mut Vec<(usize, Part)>) -> bool {
        match self {
            Self::Void | Self::Unknown => return false,
            Self::Bool => parts.push((offset, Part::Bool)),
            Self::Number(scalar, lanes) => {
                for lane in 0..*lanes as usize {
                    parts.push((offset + lane * scalar.size(), Part::of(*scalar)));
                }
            }
            Self::Pointer(_) | Self::Image(_) | Self::Sampler => parts.push((offset, Part::Handle)),
            Self::Array(element, len) => {
                return *len > 0
                    && (0..*len)
                        .all(|index| element.list_parts(offset + index * element.size(), parts));
            }
            Self::Record(record) => {
                let list = |(_, start, ty): &(_, usize, Self)| ty.list_parts(offset + start, parts);
                return !record.is_union && record.size > 0 && record.fields.iter().all(list);
            }
        }
        parts.len() <= MAX_PARTS
    }
}
