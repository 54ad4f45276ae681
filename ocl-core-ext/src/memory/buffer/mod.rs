//! Typed buffers, and their views and mappings.

mod builder;
mod mapping;
mod rect;
mod typed;
mod view;

pub use builder::BufferBuilder;
pub use mapping::Mapping;
pub use typed::Buffer;
pub(super) use view::within;
