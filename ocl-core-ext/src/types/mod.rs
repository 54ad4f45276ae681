//! Scalars, vectors and the other types whose bytes cross to the device.

mod boolean;
pub(crate) mod element;
pub(crate) mod layout;
mod message;
mod packed;
pub(crate) mod value;
pub(crate) mod vector;

pub use boolean::Bool;
pub use element::Element;
pub(crate) use element::{bytes_of, bytes_of_mut, zeroed_vec};
pub use packed::{Padding, Unaligned};
