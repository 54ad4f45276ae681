//! Typed device memory, and the transfers to and from it.

mod access;
#[cfg(feature = "ndarray")]
mod arrays;
mod buffer;
mod builder;
mod command;
mod copy;
mod hold;
pub(crate) mod image;
mod info;
mod mapping;
pub(crate) mod matrix;
mod order;
mod pending;
#[cfg(feature = "image")]
mod pictures;
mod pinned;
mod pitch;
mod rect;
mod region;
mod sampler;
mod staging;
mod transfer;
mod view;

pub use access::{Access, HostAccess, ReadOnly, ReadWrite, Readable, Writable, WriteOnly};
pub use buffer::Buffer;
pub use builder::BufferBuilder;
pub(crate) use command::{Receipt, submit};
pub use hold::{Mutable, Owned, View, ViewMut};
pub use image::{
    Image, Image1d, Image1dArray, Image1dBuffer, Image2d, Image2dArray, Image3d, ImageInfo, pixel,
    shape,
};
pub use info::MemoryInfo;
pub use mapping::Mapping;
pub use matrix::{Matrix, MatrixLayout};
pub use pending::{Refused, Transfer};
pub use pinned::PinnedVec;
pub use pitch::Pitch;
pub(crate) use region::Region;
pub use sampler::{Coordinates, Sampler};
