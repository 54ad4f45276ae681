//! An image without its type: making one, and checking and moving its regions.

use ocl_core_ext_compiler::ImageShape;

use super::shape;
use crate::device::Queue;
use crate::driver::{Error, ErrorKind, Grid, ImageFormat, Mem, MemFlags, Quirk, Result, Span};
use crate::memory::command::command;
use crate::memory::pitch::{Pitch, axes};
use crate::memory::region::Region;
use crate::memory::transfer::copy;

/// An image. Unused axes have size 1.
#[derive(Clone, Debug)]
pub struct Surface {
    pub(crate) region: Region,
    pub(crate) shape: ImageShape,
    pub(crate) format: ImageFormat,
    pub(crate) size: [usize; 3],
}

/// A box that lies inside an image.
#[derive(Clone, Copy)]
pub(super) struct Area {
    origin: [usize; 3],
    size: [usize; 3],
}

impl Area {
    fn pixels(&self) -> usize {
        self.size.iter().product()
    }
}

pub(super) fn require_images(queue: &Queue) -> Result<()> {
    let device = queue.device();
    let lacking = || {
        Error::new(
            ErrorKind::Unsupported,
            format_args!("{} has no images", device.name()),
        )
    };
    device.info().images.then_some(()).ok_or_else(lacking)
}

pub(super) fn formats(
    queue: &Queue,
    flags: MemFlags,
    shape: ImageShape,
) -> Result<Vec<ImageFormat>> {
    require_images(queue)?;
    queue.context().image_formats(flags, shape)
}

/// The object that an image over a buffer's region is made from.
fn backing(buffer: &Region) -> Result<&Mem> {
    let (whole, start) = buffer.locate(0);
    // An image may be shorter than its buffer.
    if start == 0 {
        return Ok(whole);
    }
    buffer.require_object().map_err(|error| {
        error.explain(ErrorKind::InvalidArgument, "an image needs a sub-buffer")
    })?;
    let quirks = buffer.queue().device().info().quirks;
    if quirks.has(Quirk::NoImagesOverSubBuffers) {
        let message = format!(
            "{} cannot lay an image over a slice that starts at byte {start} of its buffer, only over one that starts at 0",
            quirks.driver()
        );
        return Err(Error::new(ErrorKind::Unsupported, message));
    }
    Ok(buffer.raw())
}

impl Surface {
    /// Makes an image over `buffer`, which has its bytes, or else with undefined contents.
    pub(super) fn new(
        queue: &Queue,
        flags: MemFlags,
        shape: ImageShape,
        format: ImageFormat,
        size: &[usize],
        buffer: Option<&Region>,
    ) -> Result<Self> {
        let (traits, device) = (shape::traits(shape), queue.device());
        let (name, on) = (traits.name, device.name());
        let known = formats(queue, flags, shape)?;
        if !known.contains(&format) {
            let known: Vec<_> = known.iter().map(ToString::to_string).collect();
            let message = format!(
                "{on} has no `{name}` of `{format}`; its formats are [{}]",
                known.join(", ")
            );
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        if size.contains(&0) {
            return Err(Error::invalid(format_args!(
                "an image cannot have the size {size:?}: it has at least one pixel"
            )));
        }
        let limits = device.id().image_limits(shape)?;
        if size.iter().zip(&limits).any(|(size, limit)| size > limit) {
            let message = format!(
                "the size {size:?} is more than the {limits:?} that an `{name}` on {on} can have"
            );
            return Err(Error::new(ErrorKind::OutOfMemory, message));
        }
        let size = axes(size, 1);
        let bytes = Region::size(
            queue,
            size.into_iter().fold(1, usize::saturating_mul),
            format.pixel_size(),
        )?;
        let make = |buffer: Option<&Mem>| {
            let flags = buffer.map_or(Region::driver_flags(queue, flags), |_| flags);
            Mem::image(queue.context(), flags, shape, format, size, buffer)
        };
        let region = match (shape, buffer) {
            (_, Some(buffer)) => buffer.under(make(Some(backing(buffer)?))?),
            (ImageShape::Image1dBuffer, None) => {
                let buffer = Region::allocate(queue, flags, bytes, 1, None)?;
                buffer.under(make(Some(buffer.raw()))?)
            }
            _ => Region::new(queue, make(None)?, flags, bytes),
        };
        Ok(Self {
            region,
            shape,
            format,
            size,
        })
    }

    /// The same image through a lent region.
    pub(super) fn through(&self, region: Region) -> Self {
        Self { region, ..*self }
    }

    fn shown<'a>(&self, values: &'a [usize; 3]) -> &'a [usize] {
        &values[..shape::traits(self.shape).rank]
    }

    pub(super) fn whole(&self) -> Area {
        Area {
            origin: [0; 3],
            size: self.size,
        }
    }

    /// The `region` at `origin`. Without an origin it starts at the first pixel, and without a region it reaches to the last.
    pub(super) fn area(&self, origin: Option<&[usize]>, region: Option<&[usize]>) -> Result<Area> {
        let origin = axes(origin.unwrap_or(&[]), 0);
        let rest = [0, 1, 2].map(|axis| self.size[axis].saturating_sub(origin[axis]));
        let size = region.map_or(rest, |region| axes(region, 1));
        if (0..3).any(|axis| origin[axis] > self.size[axis] || size[axis] > rest[axis]) {
            return Err(Error::invalid(format_args!(
                "the region {:?} at {:?} leaves an image of {:?}",
                self.shown(&size),
                self.shown(&origin),
                self.shown(&self.size)
            )));
        }
        Ok(Area { origin, size })
    }

    /// The transfer of an area, if `host_bytes` bytes hold it. Without a pitch they must be exactly it.
    pub(super) fn span(
        &self,
        Area { origin, size }: Area,
        host_bytes: usize,
        pitch: Option<Pitch>,
    ) -> Result<Span> {
        let (pixel, region) = (self.format.pixel_size(), self.shown(&size));
        let pixels: usize = size.iter().product();
        if pitch.is_none() && host_bytes != pixels * pixel {
            return Err(Error::invalid(format_args!(
                "the region {region:?} has {pixels} pixels ({} bytes), but the host's slice has {} ({host_bytes} bytes)",
                pixels * pixel,
                host_bytes / pixel
            )));
        }
        let host: Grid = pitch.unwrap_or_default().grid(
            "the host's slice",
            self.shown(&[0; 3]),
            region,
            host_bytes / pixel,
            pixel,
        )?;
        if let Some(offset) = self.buffer_offset(Area { origin, size }) {
            return Ok(Span::Bytes {
                offset,
                len: pixels * pixel,
            });
        }
        Ok(Span::Pixels {
            origin,
            size,
            pixel,
            host,
            layered: self.shape == ImageShape::Image1dArray,
        })
    }

    /// Fills with a pixel's bytes, which the driver's own fill would round on their way through `float`.
    pub(super) fn fill(&self, area: Area, pixel: &[u8]) -> Result<()> {
        let (format, size) = (self.format, self.format.pixel_size());
        if pixel.len() != size {
            return Err(Error::invalid(format_args!(
                "a pixel of `{format}` has {size} bytes, but {} were given",
                pixel.len()
            )));
        }
        copy::fill_bands(
            self.region.queue(),
            area.size,
            size,
            pixel,
            &|band, at, size| {
                let origin = [0, 1, 2].map(|axis| area.origin[axis] + at[axis]);
                self.copy_from_buffer(Area { origin, size }, band, 0)
            },
        )
    }

    pub(super) fn clear(&self) -> Result<()> {
        self.fill(self.whole(), &vec![0; self.format.pixel_size()])
    }

    pub(super) fn copy_to(&self, from: Area, dst: &Self, origin: Option<&[usize]>) -> Result<()> {
        copy::require_context(&self.region, &dst.region)?;
        if self.format != dst.format {
            return Err(Error::invalid(format_args!(
                "cannot copy an image of `{}` to one of `{}`",
                self.format, dst.format
            )));
        }
        let to = dst.area(origin, Some(&from.size))?;
        let (queue, bytes) = (self.region.queue(), self.bytes(from));
        if self.shape == ImageShape::Image1dBuffer {
            let pixel = self.format.pixel_size();
            return copy::range(
                (&self.region, from.origin[0]),
                (&dst.region, to.origin[0]),
                from.size[0],
                pixel,
            );
        }
        if self.region.shares_allocation(&dst.region)
            && (0..3).all(|axis| from.origin[axis].abs_diff(to.origin[axis]) < from.size[axis])
        {
            return Err(Error::invalid(format_args!(
                "cannot copy the region {:?} from {:?} to {:?} of one image: they overlap",
                self.shown(&from.size),
                self.shown(&from.origin),
                self.shown(&to.origin)
            )));
        }
        if self.has(Quirk::MiscopiesWithinArrays)
            && matches!(
                self.shape,
                ImageShape::Image1dArray | ImageShape::Image2dArray
            )
            && self.region.shares_allocation(&dst.region)
            && bytes > 0
        {
            let between = self.scratch(self.shape, self.shown(&from.size))?;
            self.copy_to(from, &between, None)?;
            return between.copy_to(between.whole(), dst, origin);
        }
        command(
            "copy",
            queue,
            &[&self.region, &dst.region],
            bytes,
            &mut |queue, event| {
                queue.copy_image(
                    (self.region.raw(), from.origin),
                    (dst.region.raw(), to.origin),
                    from.size,
                    event,
                )
            },
        )
    }

    pub(super) fn bytes(&self, area: Area) -> usize {
        area.pixels() * self.format.pixel_size()
    }

    /// Copies an area to a range of a buffer that holds it, from the byte `offset` on.
    pub(super) fn copy_to_buffer(&self, area: Area, buffer: &Region, offset: usize) -> Result<()> {
        copy::require_context(&self.region, buffer)?;
        let bytes = self.bytes(area);
        if let Some(start) = self.buffer_offset(area) {
            return copy::range((&self.region, start), (buffer, offset), bytes, 1);
        }
        if self.shape == ImageShape::Image1dArray {
            return self.by_layer(area, |layer, row, skip| {
                self.copy_to(layer, row, None)?;
                row.copy_to_buffer(row.whole(), buffer, offset + skip)
            });
        }
        if self.has(Quirk::ScalesBufferOffsetByPixel) && buffer.locate(offset).1 > 0 && bytes > 0 {
            let between = copy::scratch(self.region.queue(), bytes)?;
            self.copy_to_buffer(area, &between, 0)?;
            return copy::range((&between, 0), (buffer, offset), bytes, 1);
        }
        command(
            "copy",
            self.region.queue(),
            &[&self.region, buffer],
            bytes,
            &mut |queue, event| {
                queue.copy_image_to_buffer(
                    (self.region.raw(), area.origin),
                    buffer.locate(offset),
                    area.size,
                    event,
                )
            },
        )
    }

    /// The reverse of [`copy_to_buffer`](Self::copy_to_buffer), on the buffer's queue.
    pub(super) fn copy_from_buffer(
        &self,
        area: Area,
        buffer: &Region,
        offset: usize,
    ) -> Result<()> {
        copy::require_context(buffer, &self.region)?;
        let bytes = self.bytes(area);
        if let Some(start) = self.buffer_offset(area) {
            return copy::range((buffer, offset), (&self.region, start), bytes, 1);
        }
        if self.shape == ImageShape::Image1dArray {
            return self.by_layer(area, |layer, row, skip| {
                row.copy_from_buffer(row.whole(), buffer, offset + skip)?;
                row.copy_to(row.whole(), self, Some(&layer.origin))
            });
        }
        command(
            "copy",
            buffer.queue(),
            &[&self.region, buffer],
            bytes,
            &mut |queue, event| {
                queue.copy_buffer_to_image(
                    buffer.locate(offset),
                    (self.region.raw(), area.origin),
                    area.size,
                    event,
                )
            },
        )
    }

    fn has(&self, quirk: Quirk) -> bool {
        self.region.queue().device().info().quirks.has(quirk)
    }

    /// Where an image buffer's area starts. Its transfers go by the buffer, so that an overlap is seen.
    fn buffer_offset(&self, area: Area) -> Option<usize> {
        (self.shape == ImageShape::Image1dBuffer).then(|| area.origin[0] * self.format.pixel_size())
    }

    /// An image of this format that lives only as long as the commands that use it.
    fn scratch(&self, shape: ImageShape, size: &[usize]) -> Result<Self> {
        Self::new(
            self.region.queue(),
            self.region.flags(),
            shape,
            self.format,
            size,
            None,
        )
    }

    /// Calls `step` with each layer of an area of a 1-D array, a 2-D image of one row, and the bytes
    /// of the layers before. NVIDIA refuses a copy between a buffer and any layer but the first.
    fn by_layer(&self, area: Area, step: impl Fn(Area, &Self, usize) -> Result<()>) -> Result<()> {
        if area.pixels() == 0 {
            return Ok(());
        }
        let ([x, first, _], [width, layers, _]) = (area.origin, area.size);
        let row = self.scratch(ImageShape::Image2d, &[width, 1])?;
        (0..layers).try_for_each(|index| {
            let layer = Area {
                origin: [x, first + index, 0],
                size: [width, 1, 1],
            };
            step(layer, &row, index * self.bytes(layer))
        })
    }
}
