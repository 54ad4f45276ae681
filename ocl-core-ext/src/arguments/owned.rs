//! An argument that waits for its launch, and may own what it stands for.

use super::borrowed::Arg;
use super::image_type::ImageParam;
use crate::memory::image::Surface;
use crate::memory::{Region, Sampler};
use crate::types::vector::Double16;

#[derive(Clone, Debug)]
pub(crate) enum OwnedArg<'a> {
    /// One that has nothing to own, or whose memory stays borrowed for `'a`.
    Plain(Arg<'a>),
    Value(Box<[u8]>),
    Buffer(Region),
    Foreign(ocl::core::Mem, usize),
    Image(Box<Surface>, ImageParam),
    ForeignImage(ocl::core::Mem, ImageParam),
    Sampler(Sampler),
    ForeignSampler(ocl::core::Sampler),
}

impl OwnedArg<'_> {
    pub const NONE: Self = Self::Plain(Arg::Supplied);

    /// The same argument, which keeps alive what that one borrows.
    pub fn owning(arg: Arg<'_>) -> Self {
        match arg {
            Arg::Supplied => Self::NONE,
            Arg::Word(word, len) => Self::Plain(Arg::Word(word, len)),
            Arg::Local(len) => Self::Plain(Arg::Local(len)),
            Arg::Null => Self::Plain(Arg::Null),
            Arg::Part(part, value) => Self::Plain(Arg::Part(part, value)),
            Arg::Refused(why) => Self::Plain(Arg::Refused(why)),
            Arg::Value(bytes) => Self::Value(bytes.into()),
            Arg::Buffer(region) => Self::Buffer(region.clone()),
            Arg::Foreign(mem, alignment) => Self::Foreign(mem.clone(), alignment),
            Arg::Image(surface, wanted) => Self::Image(surface.clone().into(), wanted),
            Arg::ForeignImage(mem, wanted) => Self::ForeignImage(mem.clone(), wanted),
            Arg::Sampler(sampler) => Self::Sampler(sampler.clone()),
            Arg::ForeignSampler(sampler) => Self::ForeignSampler(sampler.clone()),
        }
    }

    /// A vector of `size` bytes from its lanes, which three do not fill.
    pub(super) fn padded(lanes: Arg<'_>, size: usize) -> Self {
        let mut bytes = [0; size_of::<Double16>()];
        lanes.with_bytes(|lanes| bytes[..lanes.len()].copy_from_slice(lanes));
        Self::owning(Arg::bytes(&bytes[..size]))
    }

    pub fn lend(&self) -> Arg<'_> {
        match self {
            Self::Plain(arg) => *arg,
            Self::Value(bytes) => Arg::Value(bytes),
            Self::Buffer(region) => Arg::Buffer(region),
            Self::Foreign(mem, alignment) => Arg::Foreign(mem, *alignment),
            Self::Image(surface, wanted) => Arg::Image(surface, *wanted),
            Self::ForeignImage(mem, wanted) => Arg::ForeignImage(mem, *wanted),
            Self::Sampler(sampler) => Arg::Sampler(sampler),
            Self::ForeignSampler(sampler) => Arg::ForeignSampler(sampler),
        }
    }

    pub fn is_none(&self) -> bool {
        matches!(self, Self::Plain(Arg::Supplied))
    }
}
