//! `ocl`'s memory as arguments. Its types vouch for nothing, so the driver is asked at each launch.

use ocl::ffi;
use ocl_core_ext_compiler::contract::Fact;

use super::images::{Offered, Wanted};
use crate::device::Queue;
use crate::driver::{self, Error, Mem, Result};
use crate::memory::image::shape;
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
    ($($family:ident)*) => {$(vectors!($family: 2 3 4 8 16);)*};
    ($family:ident: $($lanes:literal)*) => { paste::paste! {$(
        impl OclElement for ocl::prm::[<$family $lanes>] {
            type Ours = vector::[<$family $lanes>];
        }
    )*}};
}

vectors!(Char Uchar Short Ushort Int Uint Long Ulong Float Double);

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
    require_context(mem.value(ffi::CL_MEM_CONTEXT)?, queue, "Buffer")?;
    if mem.value::<u32>(ffi::CL_MEM_TYPE)? != ffi::CL_MEM_OBJECT_BUFFER {
        return Err(Error::invalid(
            "this `ocl::Buffer` holds an image or a pipe, and not a buffer",
        ));
    }
    let (forbidden, words) = match written {
        true => (ffi::CL_MEM_READ_ONLY, "read-only, and the kernel writes it"),
        false => (
            ffi::CL_MEM_WRITE_ONLY,
            "write-only, and the kernel reads it",
        ),
    };
    if mem.value::<u64>(ffi::CL_MEM_FLAGS)? & forbidden != 0 {
        return Err(Error::invalid(format_args!(
            "this `ocl::Buffer` is {words}"
        )));
    }
    // The host's memory is behind some of `ocl`'s buffers, and its vectors are aligned as their lanes are.
    let host: usize = mem.value(ffi::CL_MEM_HOST_PTR)?;
    let alignment = 1 << (host | queue.device().info().base_alignment).trailing_zeros();
    if alignment < needed {
        return Err(Error::invalid(format_args!(
            "this `ocl::Buffer` lies over host memory that is aligned to {alignment} bytes, but its elements need {needed}"
        )));
    }
    Ok((mem.value(ffi::CL_MEM_SIZE)?, alignment))
}

pub(super) fn image(mem: &ocl::core::Mem, wanted: Wanted, queue: &Queue) -> Result<Fact> {
    let mem = Mem::from_ocl(mem)?;
    require_context(mem.value(ffi::CL_MEM_CONTEXT)?, queue, "Image")?;
    let kind: u32 = mem.value(ffi::CL_MEM_TYPE)?;
    let Some(shape) = shape::ALL
        .into_iter()
        .find(|&shape| shape::traits(shape).code == kind)
    else {
        return Err(Error::invalid(
            "this `ocl::Image` holds a buffer or a pipe, and not an image",
        ));
    };
    let offered = Offered {
        shape,
        flags: mem.value(ffi::CL_MEM_FLAGS)?,
        format: mem.image_value(ffi::CL_IMAGE_FORMAT)?,
    };
    wanted
        .check(offered)
        .map_err(|why| Error::invalid(format_args!("it {why}")))?;
    let (width, height, layers) = (
        ffi::CL_IMAGE_WIDTH,
        ffi::CL_IMAGE_HEIGHT,
        ffi::CL_IMAGE_ARRAY_SIZE,
    );
    let axes: &[u32] = match kind {
        ffi::CL_MEM_OBJECT_IMAGE1D_ARRAY => &[width, layers],
        ffi::CL_MEM_OBJECT_IMAGE2D => &[width, height],
        ffi::CL_MEM_OBJECT_IMAGE2D_ARRAY => &[width, height, layers],
        ffi::CL_MEM_OBJECT_IMAGE3D => &[width, height, ffi::CL_IMAGE_DEPTH],
        _ => &[width],
    };
    let mut fact = [1, 1, 1, 0];
    for (size, &axis) in fact.iter_mut().zip(axes) {
        *size = mem.image_value::<usize>(axis)? as i128;
    }
    Ok(fact)
}

/// Its addressing mode, and whether its coordinates are normalized.
pub(super) fn sampler(sampler: &ocl::core::Sampler, queue: &Queue) -> Result<(u32, bool)> {
    let sampler = driver::Sampler::from_ocl(sampler)?;
    require_context(sampler.context()?, queue, "Sampler")?;
    Ok((
        sampler.mode(ffi::CL_SAMPLER_ADDRESSING_MODE)?,
        sampler.mode(ffi::CL_SAMPLER_NORMALIZED_COORDS)? != 0,
    ))
}
