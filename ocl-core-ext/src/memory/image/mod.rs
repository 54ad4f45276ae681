//! Typed images, and the samplers that read them.

mod info;
pub mod pixel;
mod sampler;
pub mod shape;
mod surface;
mod transfer;
mod typed;

pub use info::ImageInfo;
pub use sampler::{Coordinates, Sampler};
pub(crate) use surface::Surface;
pub use typed::{Image, Image1d, Image1dArray, Image1dBuffer, Image2d, Image2dArray, Image3d};
