//! Making samplers, and asking about them.

use ocl::ffi;

use super::call::{self, query};
use super::error::Result;
use super::object::{Context, Sampler};

/// What a [`Sampler`](crate::Sampler) reads outside the image; see there for an example.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[repr(u32)]
pub enum Addressing {
    /// The kernel never reads there.
    None = ffi::CL_ADDRESS_NONE,
    /// The nearest pixel.
    ClampToEdge = ffi::CL_ADDRESS_CLAMP_TO_EDGE,
    /// The border colour, which is black.
    Clamp = ffi::CL_ADDRESS_CLAMP,
    /// The image again. It needs normalized coordinates.
    Repeat = ffi::CL_ADDRESS_REPEAT,
    /// The image's mirror image. It needs normalized coordinates.
    MirroredRepeat = ffi::CL_ADDRESS_MIRRORED_REPEAT,
}

/// What a [`Sampler`](crate::Sampler) reads between pixels; see there for an example.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[repr(u32)]
pub enum Filter {
    /// The nearest pixel.
    Nearest = ffi::CL_FILTER_NEAREST,
    /// The neighbours, weighted by distance.
    Linear = ffi::CL_FILTER_LINEAR,
}

impl Sampler {
    pub(crate) fn new(
        context: &Context,
        normalized: bool,
        addressing: Addressing,
        filter: Filter,
    ) -> Result<Self> {
        // SAFETY: the context is alive, and the new sampler is ours.
        unsafe {
            Self::create("clCreateSampler", |status| {
                ffi::clCreateSampler(
                    context.as_ptr(),
                    normalized.into(),
                    addressing as u32,
                    filter as u32,
                    status,
                )
            })
        }
    }

    /// Takes a reference to one of `ocl`'s samplers.
    pub(crate) fn from_ocl(sampler: &ocl::core::Sampler) -> Result<Self> {
        // SAFETY: `sampler` keeps the object alive, and the reference that is added here is ours.
        unsafe {
            Self::create("clRetainSampler", |status| {
                *status = ffi::clRetainSampler(sampler.as_ptr());
                sampler.as_ptr()
            })
        }
    }

    /// The address of its context.
    pub(crate) fn context(&self) -> Result<usize> {
        call::value(
            "clGetSamplerInfo",
            query!(clGetSamplerInfo(self.as_ptr(), ffi::CL_SAMPLER_CONTEXT)),
        )
    }

    /// Its addressing, and whether its coordinates are normalized. An extension's addressing counts as none.
    pub(crate) fn modes(&self) -> Result<(Addressing, bool)> {
        use Addressing::*;
        let mode = |name| {
            call::value::<u32>(
                "clGetSamplerInfo",
                query!(clGetSamplerInfo(self.as_ptr(), name)),
            )
        };
        let code = mode(ffi::CL_SAMPLER_ADDRESSING_MODE)?;
        let known = [ClampToEdge, Clamp, Repeat, MirroredRepeat]
            .into_iter()
            .find(|&known| known as u32 == code);
        Ok((
            known.unwrap_or(None),
            mode(ffi::CL_SAMPLER_NORMALIZED_COORDS)? != 0,
        ))
    }
}
