//! Making images and samplers, and asking about them.

use std::ptr;

use ocl::ffi;

use super::error::{Result, check};
use super::object::{self, Context, Mem, Sampler, query};

impl Context {
    /// The channel order and channel type of each format that images of this type and access can have.
    pub(crate) fn image_formats(&self, flags: u64, kind: u32) -> Result<Vec<[u32; 2]>> {
        let ask = |room: &mut [[u32; 2]]| {
            let mut count = 0;
            let place = if room.is_empty() {
                ptr::null_mut()
            } else {
                room.as_mut_ptr().cast()
            };
            // SAFETY: a format is two `u32`, and the place has room for as many as are stated.
            let status = unsafe {
                ffi::clGetSupportedImageFormats(
                    self.as_ptr(),
                    flags,
                    kind,
                    room.len() as u32,
                    place,
                    &mut count,
                )
            };
            check("clGetSupportedImageFormats", status).map(|()| count as usize)
        };
        let mut formats = vec![[0; 2]; ask(&mut [])?];
        ask(&mut formats)?;
        Ok(formats)
    }
}

impl Mem {
    /// Makes an image with the contents of `buffer`, or else with undefined ones. An array's layers are its last axis.
    pub(crate) fn image(
        context: &Context,
        flags: u64,
        kind: u32,
        [image_channel_order, image_channel_data_type]: [u32; 2],
        [width, height, depth]: [usize; 3],
        buffer: Option<&Mem>,
    ) -> Result<Self> {
        let (image_height, image_depth, image_array_size) = match kind {
            ffi::CL_MEM_OBJECT_IMAGE1D_ARRAY => (0, 0, height),
            ffi::CL_MEM_OBJECT_IMAGE2D => (height, 0, 0),
            ffi::CL_MEM_OBJECT_IMAGE2D_ARRAY => (height, 0, depth),
            ffi::CL_MEM_OBJECT_IMAGE3D => (height, depth, 0),
            _ => (0, 0, 0),
        };
        let format = ffi::cl_image_format {
            image_channel_order,
            image_channel_data_type,
        };
        let description = ffi::cl_image_desc {
            image_type: kind,
            image_width: width,
            image_height,
            image_depth,
            image_array_size,
            image_row_pitch: 0,
            image_slice_pitch: 0,
            num_mip_levels: 0,
            num_samples: 0,
            buffer: buffer.map_or(ptr::null_mut(), Mem::as_ptr),
        };
        // SAFETY: no host memory is given, the objects are alive, and the new image is ours.
        unsafe {
            Self::create("clCreateImage", |status| {
                ffi::clCreateImage(
                    context.as_ptr(),
                    flags,
                    &format,
                    &description,
                    ptr::null_mut(),
                    status,
                )
            })
        }
    }

    pub(crate) fn image_value<T: bytemuck::Pod>(&self, name: u32) -> Result<T> {
        object::value(
            "clGetImageInfo",
            query!(clGetImageInfo(self.as_ptr(), name)),
        )
    }
}

impl Sampler {
    pub(crate) fn new(
        context: &Context,
        normalized: bool,
        addressing: u32,
        filter: u32,
    ) -> Result<Self> {
        // SAFETY: the context is alive, and the new sampler is ours.
        unsafe {
            Self::create("clCreateSampler", |status| {
                ffi::clCreateSampler(
                    context.as_ptr(),
                    normalized.into(),
                    addressing,
                    filter,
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
        object::value(
            "clGetSamplerInfo",
            query!(clGetSamplerInfo(self.as_ptr(), ffi::CL_SAMPLER_CONTEXT)),
        )
    }

    /// One of its settings.
    pub(crate) fn mode(&self, name: ffi::cl_sampler_info) -> Result<u32> {
        object::value(
            "clGetSamplerInfo",
            query!(clGetSamplerInfo(self.as_ptr(), name)),
        )
    }
}
