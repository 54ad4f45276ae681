//! An argument without its Rust type, which borrows what it stands for.

use super::image_type::ImageParam;
use crate::memory::image::Surface;
use crate::memory::{Region, Sampler};
use crate::types::{Element, bytes_of};

/// One argument, with its type already checked.
#[derive(Clone, Copy, Debug)]
pub enum Arg<'a> {
    /// None from the caller: the parameter is static or computed.
    Supplied,
    /// A value of up to 8 bytes as the first in a word of zeros, and their number.
    Word(u64, usize),
    /// The bytes of a larger value.
    Value(&'a [u8]),
    /// Local memory, in elements.
    Local(usize),
    /// A buffer.
    Buffer(&'a Region),
    /// One of `ocl`'s buffers, of which only the driver knows the truth, and the alignment that its elements need.
    Foreign(&'a ocl::core::Mem, usize),
    /// A null pointer.
    Null,
    /// An image, and what its parameter asks for.
    Image(&'a Surface, ImageParam),
    /// One of `ocl`'s images.
    ForeignImage(&'a ocl::core::Mem, ImageParam),
    /// A sampler.
    Sampler(&'a Sampler),
    /// One of `ocl`'s samplers.
    ForeignSampler(&'a ocl::core::Sampler),
    /// An integer of a matrix: its place in `MatrixParams::parts`, and its value.
    Part(usize, usize),
    /// One that does not suit its parameter, and why, as the rest of a sentence.
    Refused(&'static str),
}

impl<'a> Arg<'a> {
    /// A value.
    #[inline]
    pub fn value<T: Element>(value: &'a T) -> Self {
        Self::bytes(bytes_of(std::slice::from_ref(value)))
    }

    /// Its memory, if that is the library's.
    pub(super) fn region(self) -> Option<&'a Region> {
        match self {
            Self::Buffer(region) => Some(region),
            Self::Image(surface, _) => Some(&surface.region),
            _ => None,
        }
    }

    /// Looks at the bytes of a value. Any other argument has none.
    pub(super) fn with_bytes<T>(self, look: impl FnOnce(&[u8]) -> T) -> T {
        match self {
            Self::Word(word, len) => look(&word.to_ne_bytes()[..len]),
            Self::Value(bytes) => look(bytes),
            _ => look(&[]),
        }
    }

    #[inline]
    pub(super) fn bytes(bytes: &'a [u8]) -> Self {
        let mut word = [0; 8];
        match word.get_mut(..bytes.len()) {
            Some(start) => start.copy_from_slice(bytes),
            None => return Self::Value(bytes),
        }
        Self::Word(u64::from_ne_bytes(word), bytes.len())
    }

    /// A buffer, or a null pointer.
    #[inline]
    pub fn optional<T: AsArg + ?Sized>(buffer: Option<&'a T>) -> Self {
        buffer.map_or(Self::Null, T::as_arg)
    }
}

/// Anything but a plain value that can be an argument. It seals the public traits.
pub trait AsArg: Send + Sync {
    /// The argument without its type.
    fn as_arg(&self) -> Arg<'_>;
}
