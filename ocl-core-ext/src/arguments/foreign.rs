//! `ocl`'s memory as arguments. Its types vouch for nothing, so the driver is asked at each launch.

use ocl_core_ext_compiler::contract::Facts;

use super::image_type::{ImageParam, ImageType};
use crate::device::Queue;
use crate::driver::{self, Addressing, Error, Mem, MemFlags, Result};
use crate::types::{Element, vector};

/// An element of an `ocl::Buffer`, and the one of ours that has its bytes.
pub trait OclElement: ocl::OclPrm {
    /// Ours.
    type Ours: Element;
}

impl<T: Element + ocl::OclPrm> OclElement for T {
    type Ours = T;
}

macro_rules! vectors {
    ($($name:ident)*) => {$(
        impl OclElement for ocl::prm::$name {
            type Ours = vector::$name;
        }
    )*};
}

vectors! {
    Char2 Char3 Char4 Char8 Char16 Uchar2 Uchar3 Uchar4 Uchar8 Uchar16
    Short2 Short3 Short4 Short8 Short16 Ushort2 Ushort3 Ushort4 Ushort8 Ushort16
    Int2 Int3 Int4 Int8 Int16 Uint2 Uint3 Uint4 Uint8 Uint16
    Long2 Long3 Long4 Long8 Long16 Ulong2 Ulong3 Ulong4 Ulong8 Ulong16
    Float2 Float3 Float4 Float8 Float16 Double2 Double3 Double4 Double8 Double16
}

fn require_context(context: usize, queue: &Queue, what: &str) -> Result<()> {
    if context != queue.context().as_ptr().addr() {
        return Err(Error::invalid(format_args!(
            "this `ocl::{what}` belongs to another context than the queue"
        )));
    }
    Ok(())
}

/// The size and the alignment of a buffer whose elements need the alignment `needed`.
#[inline(never)]
pub(super) fn buffer(
    mem: &ocl::core::Mem,
    written: bool,
    needed: usize,
    queue: &Queue,
) -> Result<(usize, usize)> {
    let mem = Mem::from_ocl(mem)?;
    require_context(mem.context()?, queue, "Buffer")?;
    if !mem.is_buffer()? {
        return Err(Error::invalid(
            "this `ocl::Buffer` holds an image or a pipe, and not a buffer",
        ));
    }
    let (forbidden, words) = match written {
        true => (MemFlags::READ_ONLY, "read-only, and the kernel writes it"),
        false => (MemFlags::WRITE_ONLY, "write-only, and the kernel reads it"),
    };
    if mem.flags()?.contains(forbidden) {
        return Err(Error::invalid(format_args!(
            "this `ocl::Buffer` is {words}"
        )));
    }
    // The host's memory is behind some of `ocl`'s buffers, and its vectors are aligned as their lanes are.
    let host = mem.host_address()?;
    let alignment = 1 << (host | queue.device().info().base_alignment).trailing_zeros();
    if alignment < needed {
        return Err(Error::invalid(format_args!(
            "this `ocl::Buffer` lies over host memory that is aligned to {alignment} bytes, but its elements need {needed}"
        )));
    }
    Ok((mem.size()?, alignment))
}

pub(super) fn image(mem: &ocl::core::Mem, wanted: ImageParam, queue: &Queue) -> Result<Facts> {
    let mem = Mem::from_ocl(mem)?;
    require_context(mem.context()?, queue, "Image")?;
    let Some(shape) = mem.image_shape()? else {
        return Err(Error::invalid(
            "this `ocl::Image` holds a buffer or a pipe, and not an image",
        ));
    };
    let offered = ImageType {
        shape,
        flags: mem.flags()?,
        class: mem.pixel_class()?,
    };
    wanted
        .check(offered)
        .map_err(|why| Error::invalid(format_args!("it {why}")))?;
    let extent = mem.image_size(shape)?.map(|size| size as i128);
    Ok(Facts::Image { extent })
}

/// Its addressing mode, and whether its coordinates are normalized.
pub(super) fn sampler(sampler: &ocl::core::Sampler, queue: &Queue) -> Result<(Addressing, bool)> {
    let sampler = driver::Sampler::from_ocl(sampler)?;
    require_context(sampler.context()?, queue, "Sampler")?;
    sampler.modes()
}
