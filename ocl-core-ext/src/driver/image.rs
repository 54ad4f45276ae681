//! Making images, and asking about them.

use std::ptr;

use ocl::ffi;
use ocl::flags::MemFlags;
use ocl_core_ext_compiler::{ImageShape, PixelClass};

use super::call::{self, query};
use super::error::{Result, check};
use super::format::{self, ImageFormat};
use super::object::{Context, Mem};
use super::platform::DeviceId;
use super::process;

/// A shape's code, and for each axis the queries for an image's size and for a device's limit.
fn codes(shape: ImageShape) -> (u32, &'static [(u32, u32)]) {
    use ffi::*;
    const WIDTH: (u32, u32) = (CL_IMAGE_WIDTH, CL_DEVICE_IMAGE2D_MAX_WIDTH);
    const HEIGHT: (u32, u32) = (CL_IMAGE_HEIGHT, CL_DEVICE_IMAGE2D_MAX_HEIGHT);
    const LAYERS: (u32, u32) = (CL_IMAGE_ARRAY_SIZE, CL_DEVICE_IMAGE_MAX_ARRAY_SIZE);
    match shape {
        ImageShape::Image1d => (CL_MEM_OBJECT_IMAGE1D, &[WIDTH]),
        ImageShape::Image1dBuffer => (
            CL_MEM_OBJECT_IMAGE1D_BUFFER,
            &[(CL_IMAGE_WIDTH, CL_DEVICE_IMAGE_MAX_BUFFER_SIZE)],
        ),
        ImageShape::Image1dArray => (CL_MEM_OBJECT_IMAGE1D_ARRAY, &[WIDTH, LAYERS]),
        ImageShape::Image2d => (CL_MEM_OBJECT_IMAGE2D, &[WIDTH, HEIGHT]),
        ImageShape::Image2dArray => (CL_MEM_OBJECT_IMAGE2D_ARRAY, &[WIDTH, HEIGHT, LAYERS]),
        ImageShape::Image3d => (
            CL_MEM_OBJECT_IMAGE3D,
            &[
                (CL_IMAGE_WIDTH, CL_DEVICE_IMAGE3D_MAX_WIDTH),
                (CL_IMAGE_HEIGHT, CL_DEVICE_IMAGE3D_MAX_HEIGHT),
                (CL_IMAGE_DEPTH, CL_DEVICE_IMAGE3D_MAX_DEPTH),
            ],
        ),
    }
}

/// What can be asked of an image, with a count of bytes or pixels as the answer.
#[derive(Clone, Copy)]
#[repr(u32)]
pub(crate) enum ImageMeasure {
    ElementSize = ffi::CL_IMAGE_ELEMENT_SIZE,
    RowPitch = ffi::CL_IMAGE_ROW_PITCH,
    SlicePitch = ffi::CL_IMAGE_SLICE_PITCH,
    Width = ffi::CL_IMAGE_WIDTH,
    Height = ffi::CL_IMAGE_HEIGHT,
    Depth = ffi::CL_IMAGE_DEPTH,
    ArraySize = ffi::CL_IMAGE_ARRAY_SIZE,
}

impl DeviceId {
    /// The greatest size along each axis of this shape.
    pub(crate) fn image_limits(self, shape: ImageShape) -> Result<Vec<usize>> {
        codes(shape)
            .1
            .iter()
            .map(|&(_, limit)| self.value(limit))
            .collect()
    }
}

impl Context {
    /// The formats that images of this shape and access can have.
    pub(crate) fn image_formats(
        &self,
        flags: MemFlags,
        shape: ImageShape,
    ) -> Result<Vec<ImageFormat>> {
        let (flags, kind) = (flags.bits(), codes(shape).0);
        let ask = |room: &mut [[u32; 2]]| {
            process::admit()?;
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
        Ok(formats
            .into_iter()
            .filter_map(ImageFormat::from_codes)
            .collect())
    }
}

impl Mem {
    /// Makes an image with the contents of `buffer`, or else with undefined ones. An array's layers are its last axis.
    pub(crate) fn image(
        context: &Context,
        flags: MemFlags,
        shape: ImageShape,
        format: ImageFormat,
        [width, height, depth]: [usize; 3],
        buffer: Option<&Mem>,
    ) -> Result<Self> {
        let (flags, kind) = (flags.bits(), codes(shape).0);
        let [image_channel_order, image_channel_data_type] = format.codes();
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

    fn image_value<T: bytemuck::Pod>(&self, name: u32) -> Result<T> {
        call::value(
            "clGetImageInfo",
            query!(clGetImageInfo(self.as_ptr(), name)),
        )
    }

    /// Its shape, if it is an image.
    pub(crate) fn image_shape(&self) -> Result<Option<ImageShape>> {
        use ImageShape::*;
        let code = self.kind()?.map(|kind| kind as u32);
        let shapes = [
            Image1d,
            Image1dBuffer,
            Image1dArray,
            Image2d,
            Image2dArray,
            Image3d,
        ];
        Ok(shapes
            .into_iter()
            .find(|&shape| Some(codes(shape).0) == code))
    }

    /// The size of an image of this shape. Unused axes have size 1.
    pub(crate) fn image_size(&self, shape: ImageShape) -> Result<[usize; 3]> {
        let mut size = [1; 3];
        for (size, &(axis, _)) in size.iter_mut().zip(codes(shape).1) {
            *size = self.image_value(axis)?;
        }
        Ok(size)
    }

    /// What kernels read and write an image as, also if its format is an extension's.
    pub(crate) fn pixel_class(&self) -> Result<PixelClass> {
        self.image_value(ffi::CL_IMAGE_FORMAT).map(format::class)
    }

    pub(crate) fn image_measure(&self, measure: ImageMeasure) -> Result<usize> {
        self.image_value(measure as u32)
    }

    pub(crate) fn mip_levels(&self) -> Result<u32> {
        self.image_value(ffi::CL_IMAGE_NUM_MIP_LEVELS)
    }

    pub(crate) fn samples(&self) -> Result<u32> {
        self.image_value(ffi::CL_IMAGE_NUM_SAMPLES)
    }
}
