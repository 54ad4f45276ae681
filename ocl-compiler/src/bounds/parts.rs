//! The parts that the proof follows a value in.

use crate::Scalar;
use crate::bounds::symbols::Interval;
use crate::tree::{Member, Ty};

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
    /// Whether it is free of pointers and handles, whose sizes devices choose.
    pub fn has_fixed_size(&self) -> bool {
        let contents = self.contents();
        !contents.has_handle && contents.oddity.is_none()
    }

    /// The parts that a value of it is followed in, with their offsets.
    pub fn parts(&self) -> Vec<(usize, Part)> {
        let mut parts = Vec::new();
        if !self.list_parts(0, &mut parts) {
            parts = vec![(0, Part::Bytes(self.size()))];
        }
        parts
    }

    /// The bytes that its parts leave out, with their offsets.
    pub fn padding(&self) -> Vec<(usize, Part)> {
        let (mut gaps, mut end) = (Vec::new(), 0);
        let last = (self.size(), Part::Bytes(0));
        for (start, part) in self.parts().into_iter().chain([last]) {
            if start > end {
                gaps.push((end, Part::Bytes(start - end)));
            }
            end = start + part.size();
        }
        gaps
    }

    fn list_parts(&self, offset: usize, parts: &mut Vec<(usize, Part)>) -> bool {
        match self {
            Self::Bool => parts.push((offset, Part::Bool)),
            Self::Number(scalar, lanes) => {
                for lane in 0..*lanes as usize {
                    parts.push((offset + lane * scalar.size(), Part::of(*scalar)));
                }
            }
            Self::Pointer(_) | Self::Image(..) | Self::Sampler => {
                parts.push((offset, Part::Handle))
            }
            Self::Array(element, len) => {
                return *len > 0
                    && (0..*len).all(|index| {
                        element
                            .ty
                            .list_parts(offset + index * element.ty.size(), parts)
                    });
            }
            _ => {
                let list = |member: &Member| member.ty.ty.list_parts(offset + member.offset, parts);
                let body = self
                    .record_body()
                    .filter(|body| !self.is_union() && body.layout.size > 0);
                return body.is_some_and(|body| body.members.iter().all(list));
            }
        }
        parts.len() <= MAX_PARTS
    }
}
