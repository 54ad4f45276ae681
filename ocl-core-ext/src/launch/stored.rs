//! An argument that waits for its launch, and may own what it stands for.

use super::argument::Arg;
use super::images::Wanted;
use crate::memory::image::Surface;
use crate::memory::{Region, Sampler};

#[derive(Clone, Debug)]
pub(super) enum Stored<'a> {
    Lent(Arg<'a>),
    Value(Box<[u8]>),
    Buffer(Region),
    Foreign(ocl::core::Mem, usize),
    Image(Box<Surface>, Wanted),
    ForeignImage(ocl::core::Mem, Wanted),
    Sampler(Sampler),
    ForeignSampler(ocl::core::Sampler),
}

impl Stored<'_> {
    pub const NONE: Self = Self::Lent(Arg::Supplied);

    /// The same argument, which keeps alive what that one borrows.
    pub fn owning(arg: Arg<'_>) -> Self {
        match arg {
            Arg::Supplied => Self::NONE,
            Arg::Word(word, len) => Self::Lent(Arg::Word(word, len)),
            Arg::Local(len) => Self::Lent(Arg::Local(len)),
            Arg::Null => Self::Lent(Arg::Null),
            Arg::Part(part, value) => Self::Lent(Arg::Part(part, value)),
            Arg::Refused(why) => Self::Lent(Arg::Refused(why)),
            Arg::Value(bytes) => Self::Value(bytes.into()),
            Arg::Buffer(region) => Self::Buffer(region.clone()),
            Arg::Foreign(mem, alignment) => Self::Foreign(mem.clone(), alignment),
            Arg::Image(surface, wanted) => Self::Image(surface.clone().into(), wanted),
            Arg::ForeignImage(mem, wanted) => Self::ForeignImage(mem.clone(), wanted),
            Arg::Sampler(sampler) => Self::Sampler(sampler.clone()),
            Arg::ForeignSampler(sampler) => Self::ForeignSampler(sampler.clone()),
        }
    }

    pub fn lend(&self) -> Arg<'_> {
        match self {
            Self::Lent(arg) => *arg,
            Self::Value(bytes) => Arg::Value(bytes),
            Self::Buffer(region) => Arg::Buffer(region),
            Self::Foreign(mem, alignment) => Arg::Foreign(mem, *alignment),
            Self::Image(surface, wanted) => Arg::Image(surface, *wanted),
            Self::ForeignImage(mem, wanted) => Arg::ForeignImage(mem, *wanted),
            Self::Sampler(sampler) => Arg::Sampler(sampler),
            Self::ForeignSampler(sampler) => Arg::ForeignSampler(sampler),
        }
    }

    /// This one, unless the caller has given another.
    pub fn unless<'a>(&'a self, given: &Arg<'a>) -> Arg<'a> {
        match given {
            Arg::Supplied => self.lend(),
            _ => *given,
        }
    }

    pub fn is_none(&self) -> bool {
        matches!(self, Self::Lent(Arg::Supplied))
    }
}
