//! The image type: making one, asking about it, and viewing it.

use std::ffi::c_void;
use std::fmt;
use std::marker::PhantomData;

use super::info::ImageInfo;
use super::pixel::{Dynamic, Pixel, Storage};
use super::shape::{self, Shape};
use super::surface::{self, Surface};
use crate::device::Queue;
use crate::driver::{Error, ImageFormat, Result};
use crate::memory::access::{Access, ReadOnly, ReadWrite, WriteOnly};
use crate::memory::buffer::Buffer;
use crate::memory::ownership::{Marker, Mutable, Owned, View, ViewMut};

/// An image of the [shape] `S` and the [pixel](super::pixel) type `P`, usually named by an alias such as [`Image2d`].
///
/// `A` and `H` are as for [`Buffer`].
///
/// ```
/// use ocl_core_ext::{Device, Image2d, Queue, pixel::R};
///
/// let queue = Queue::new(&Device::best()?)?;
/// let mut image = Image2d::<R<u8>>::zeros(&queue, [3, 2])?;
/// image.write([1, 0], [2, 1], &[7, 8])?;
/// image.fill([0, 1], None, 9)?;
/// assert_eq!(image.to_vec()?, [0, 7, 8, 9, 9, 9]);
/// # Ok::<(), ocl_core_ext::Error>(())
/// ```
pub struct Image<S, P, A = ReadWrite, H = Owned> {
    pub(crate) surface: Surface,
    marker: Marker<(S, P, A, H)>,
}

/// An `image1d_t`, of the size `[width]`.
pub type Image1d<P, A = ReadWrite, H = Owned> = Image<shape::D1, P, A, H>;
/// An `image1d_buffer_t`, of the size `[width]`.
pub type Image1dBuffer<P, A = ReadWrite, H = Owned> = Image<shape::D1Buffer, P, A, H>;
/// An `image1d_array_t`, of the size `[width, layers]`.
pub type Image1dArray<P, A = ReadWrite, H = Owned> = Image<shape::D1Array, P, A, H>;
/// An `image2d_t`, of the size `[width, height]`.
pub type Image2d<P, A = ReadWrite, H = Owned> = Image<shape::D2, P, A, H>;
/// An `image2d_array_t`, of the size `[width, height, layers]`.
pub type Image2dArray<P, A = ReadWrite, H = Owned> = Image<shape::D2Array, P, A, H>;
/// An `image3d_t`, of the size `[width, height, depth]`.
pub type Image3d<P, A = ReadWrite, H = Owned> = Image<shape::D3, P, A, H>;

impl<S: Shape, P: Pixel> Image<S, P> {
    /// An image with a copy of `data`, which is all of its pixels, row by row.
    ///
    /// # Errors
    /// As for [`new`](Self::new).
    pub fn from_slice(queue: &Queue, size: S::Size, data: &[P::Element]) -> Result<Self> {
        Self::new(queue, size, Some(data))
    }

    /// An image whose bits are all zero.
    ///
    /// # Errors
    /// As for [`new`](Self::new).
    pub fn zeros(queue: &Queue, size: S::Size) -> Result<Self> {
        Self::new(queue, size, None)
    }
}

impl<S: Shape, P: Pixel> Image<S, P, ReadOnly> {
    /// An image with a copy of `data`, which kernels only read.
    ///
    /// # Errors
    /// As for [`new`](Self::new).
    pub fn read_only(queue: &Queue, size: S::Size, data: &[P::Element]) -> Result<Self> {
        Self::new(queue, size, Some(data))
    }
}

impl<S: Shape, P: Pixel> Image<S, P, WriteOnly> {
    /// An image of zeros, which kernels only write.
    ///
    /// # Errors
    /// As for [`new`](Self::new).
    pub fn write_only(queue: &Queue, size: S::Size) -> Result<Self> {
        Self::new(queue, size, None)
    }
}

impl<S: Shape, P: Pixel, A: Access> Image<S, P, A> {
    /// An image of any access, with a copy of `data` or else with zeros.
    ///
    /// # Errors
    /// The device has no such format, no images or no room, an axis is 0 or more than its limit, or `data` is not
    /// exactly the pixels.
    pub fn new(queue: &Queue, size: S::Size, data: Option<&[P::Element]>) -> Result<Self> {
        Self::allocate(queue, size, P::FORMAT)?.holding(data)
    }

    /// An image that skips the fill.
    ///
    /// # Errors
    /// As for [`new`](Self::new).
    ///
    /// # Safety
    /// No pixel is read, by a kernel or the host, before it is written.
    pub unsafe fn uninit(queue: &Queue, size: S::Size) -> Result<Self> {
        Self::allocate(queue, size, P::FORMAT)
    }
}

impl<S: Shape, A: Access> Image<S, Dynamic, A> {
    /// An image of a format that is known only now, with a copy of the bytes in `data` or else with zeros.
    ///
    /// # Errors
    /// As for [`Image::new`].
    pub fn with_format(
        queue: &Queue,
        size: S::Size,
        format: ImageFormat,
        data: Option<&[u8]>,
    ) -> Result<Self> {
        Self::allocate(queue, size, format)?.holding(data)
    }

    /// As [`with_format`](Self::with_format), and skips the fill.
    ///
    /// # Errors
    /// As for [`Image::new`].
    ///
    /// # Safety
    /// As for [`uninit`](Self::uninit).
    pub unsafe fn uninit_with_format(
        queue: &Queue,
        size: S::Size,
        format: ImageFormat,
    ) -> Result<Self> {
        Self::allocate(queue, size, format)
    }
}

impl<P: Pixel, A: Access> Image1dBuffer<P, A> {
    /// An image over a buffer or a slice of one, whose memory it keeps alive. A change to either shows in the other.
    ///
    /// ```
    /// use ocl_core_ext::{Buffer, Device, Image1dBuffer, Queue, pixel::R};
    ///
    /// let queue = Queue::new(&Device::best()?)?;
    /// let mut buffer = Buffer::from_slice(&queue, &[1u32, 2, 3])?;
    /// Image1dBuffer::<R<u32>>::from_buffer(&mut buffer.slice_mut(..2)?)?.fill(None, None, 7)?;
    /// assert_eq!(buffer.to_vec()?, [7, 7, 3]);
    /// # Ok::<(), ocl_core_ext::Error>(())
    /// ```
    ///
    /// # Errors
    /// - As for [`new`](Self::new).
    /// - The slice does not start at a multiple of the device's [`base_alignment`](crate::DeviceInfo::base_alignment).
    /// - The driver is PoCL or Rusticl, and the slice does not start where its allocation does.
    pub fn from_buffer(buffer: &mut Buffer<P::Element, A, impl Mutable>) -> Result<Self> {
        let (shape, size) = (
            ocl_core_ext_compiler::ImageShape::Image1dBuffer,
            [buffer.len()],
        );
        Surface::new(
            buffer.queue(),
            A::FLAGS,
            shape,
            P::FORMAT,
            &size,
            Some(&buffer.region),
        )
        .map(Self::wrap)
    }
}

impl<S: Shape, P: Storage, A: Access> Image<S, P, A> {
    /// The formats that the queue's device has for this shape and access.
    ///
    /// # Errors
    /// The device has no images.
    pub fn formats(queue: &Queue) -> Result<Vec<ImageFormat>> {
        surface::formats(queue, A::FLAGS, S::KIND)
    }

    fn allocate(queue: &Queue, size: S::Size, format: ImageFormat) -> Result<Self> {
        Surface::new(queue, A::FLAGS, S::KIND, format, size.as_ref(), None).map(Self::wrap)
    }

    fn holding(mut self, data: Option<&[P::Element]>) -> Result<Self> {
        match data {
            Some(data) => self.write(None, None, data)?,
            None => self.surface.clear()?,
        }
        Ok(self)
    }
}

impl<S: Shape, P: Storage, A, H> Image<S, P, A, H> {
    fn wrap(surface: Surface) -> Self {
        Self {
            surface,
            marker: PhantomData,
        }
    }

    /// Its size along each axis.
    pub fn size(&self) -> S::Size {
        let mut size = S::Size::default();
        size.as_mut()
            .iter_mut()
            .zip(self.surface.size)
            .for_each(|(axis, len)| *axis = len);
        size
    }

    /// Its size along the first axis.
    pub fn width(&self) -> usize {
        self.surface.size[0]
    }

    /// Its size along the second axis, or 1.
    pub fn height(&self) -> usize {
        self.surface.size[1]
    }

    /// Its size along the third axis, or 1.
    pub fn depth(&self) -> usize {
        self.surface.size[2]
    }

    /// Its format.
    pub fn format(&self) -> ImageFormat {
        self.surface.format
    }

    /// What the driver says of it.
    ///
    /// # Errors
    /// The driver fails.
    pub fn info(&self) -> Result<ImageInfo> {
        ImageInfo::query(&self.surface)
    }

    /// The driver's handle, which lives as long as this image. The order of commands given through it is yours.
    pub fn as_ptr(&self) -> *mut c_void {
        self.surface.region.raw().as_ptr()
    }

    /// The queue that its transfers use.
    pub fn queue(&self) -> &Queue {
        self.surface.region.queue()
    }

    /// A view that may be changed and may be taken several times, as for a copy within the image.
    pub fn shared(&self) -> Image<S, P, A, ViewMut<'_>> {
        Image::wrap(self.lend())
    }

    /// A view whose transfers use another queue of the same context.
    ///
    /// # Errors
    /// The queue is of another context.
    pub fn on(&self, queue: &Queue) -> Result<Image<S, P, A, View<'_>>> {
        self.lend_to(queue).map(Image::wrap)
    }

    /// As [`on`](Self::on), to be changed.
    ///
    /// # Errors
    /// The queue is of another context.
    pub fn on_mut(&mut self, queue: &Queue) -> Result<Image<S, P, A, ViewMut<'_>>>
    where
        H: Mutable,
    {
        self.lend_to(queue).map(Image::wrap)
    }

    /// A new image with the same size, format, pixels and queue. It copies on the device, without waiting.
    ///
    /// ```
    /// use ocl_core_ext::{Device, Image2d, Queue, pixel::R};
    ///
    /// let queue = Queue::new(&Device::best()?)?;
    /// let mut image = Image2d::<R<u8>>::from_slice(&queue, [2, 1], &[7, 8])?;
    /// let before = image.try_clone()?;
    /// image.fill(None, None, 0)?;
    /// assert_eq!(before.to_vec()?, [7, 8]);
    /// # Ok::<(), ocl_core_ext::Error>(())
    /// ```
    ///
    /// # Errors
    /// The device has no room.
    pub fn try_clone(&self) -> Result<Image<S, P, A>>
    where
        A: Access,
    {
        let clone = Image::allocate(self.queue(), self.size(), self.format())?;
        (self.surface).copy_to(self.surface.whole(), &clone.surface, None)?;
        Ok(clone)
    }

    fn lend(&self) -> Surface {
        self.surface.through(self.surface.region.lend())
    }

    fn lend_to(&self, queue: &Queue) -> Result<Surface> {
        Ok(self
            .surface
            .through(self.surface.region.lend_to(queue, "the image")?))
    }
}

impl<S: Shape, A, H> Image<S, Dynamic, A, H> {
    /// The image with the pixel type `P`, if that is its format.
    ///
    /// # Errors
    /// It has another format.
    pub fn cast<P: Pixel>(&self) -> Result<Image<S, P, A, View<'_>>> {
        self.lend_as(P::FORMAT).map(Image::wrap)
    }

    /// As [`cast`](Self::cast), to be changed.
    ///
    /// # Errors
    /// It has another format.
    pub fn cast_mut<P: Pixel>(&mut self) -> Result<Image<S, P, A, ViewMut<'_>>>
    where
        H: Mutable,
    {
        self.lend_as(P::FORMAT).map(Image::wrap)
    }

    fn lend_as(&self, wanted: ImageFormat) -> Result<Surface> {
        match self.format() {
            format if format == wanted => Ok(self.lend()),
            format => Err(Error::invalid(format_args!(
                "an image of `{format}` is not one of `{wanted}`"
            ))),
        }
    }
}

impl<S: Shape, P: Storage, A, H> fmt::Debug for Image<S, P, A, H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}<{}>{:?}", S::KIND, self.format(), self.size())
    }
}
