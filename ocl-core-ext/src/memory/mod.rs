//! Typed device memory, the transfers to and from it, and the order of its commands.

mod access;
mod buffer;
mod command;
pub(crate) mod image;
mod info;
pub(crate) mod matrix;
mod order;
mod ownership;
mod pitch;
mod region;
mod transfer;

pub use access::{Access, HostAccess, ReadOnly, ReadWrite, Readable, Writable, WriteOnly};
pub use buffer::{Buffer, BufferBuilder, Mapping};
pub(crate) use command::{Receipt, submit};
pub use image::{
    Coordinates, Image, Image1d, Image1dArray, Image1dBuffer, Image2d, Image2dArray, Image3d,
    ImageInfo, Sampler, pixel, shape,
};
pub use info::MemoryInfo;
pub use matrix::{Matrix, MatrixLayout};
pub use ownership::{Mutable, Owned, View, ViewMut};
pub use pitch::Pitch;
pub(crate) use region::Region;
pub use transfer::{PinnedVec, Refused, Transfer};
