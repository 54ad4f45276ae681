//! What the driver says of an image.

use super::surface::Surface;
use crate::driver::{ImageFormat, ImageMeasure, Result};
use crate::memory::info::MemoryInfo;

/// The properties of an image. An axis that its shape lacks has size 0, as in OpenCL.
///
/// ```
/// use ocl_core_ext::{Device, Image2dArray, Queue, pixel::Rgba};
///
/// let queue = Queue::new(&Device::best()?)?;
/// let info = Image2dArray::<Rgba<u8>>::zeros(&queue, [5, 4, 3])?.info()?;
/// assert_eq!((info.width, info.height, info.depth, info.array_size), (5, 4, 0, 3));
/// # Ok::<(), ocl_core_ext::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ImageInfo {
    /// What it has in common with a buffer.
    pub memory: MemoryInfo,
    /// Its format.
    pub format: ImageFormat,
    /// The bytes of a pixel.
    pub element_size: usize,
    /// The bytes from one row to the next on the device.
    pub row_pitch: usize,
    /// The bytes from one slice or layer to the next on the device.
    pub slice_pitch: usize,
    /// Its width in pixels.
    pub width: usize,
    /// Its height in pixels.
    pub height: usize,
    /// Its depth in pixels.
    pub depth: usize,
    /// Its layers.
    pub array_size: usize,
    /// Its mipmap levels.
    pub mip_levels: u32,
    /// Its samples.
    pub samples: u32,
}

impl ImageInfo {
    pub(super) fn query(surface: &Surface) -> Result<Self> {
        let mem = surface.region.raw();
        Ok(Self {
            memory: MemoryInfo::query(&surface.region)?,
            format: surface.format,
            element_size: mem.image_measure(ImageMeasure::ElementSize)?,
            row_pitch: mem.image_measure(ImageMeasure::RowPitch)?,
            slice_pitch: mem.image_measure(ImageMeasure::SlicePitch)?,
            width: mem.image_measure(ImageMeasure::Width)?,
            height: mem.image_measure(ImageMeasure::Height)?,
            depth: mem.image_measure(ImageMeasure::Depth)?,
            array_size: mem.image_measure(ImageMeasure::ArraySize)?,
            mip_levels: mem.mip_levels()?,
            samples: mem.samples()?,
        })
    }
}
