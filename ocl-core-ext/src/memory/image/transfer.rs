//! Reading, writing, filling and copying an image's regions.

use super::pixel::{Dynamic, Pixel, Storage};
use super::shape::Shape;
use super::surface::Area;
use super::typed::Image;
use crate::driver::{Result, Span};
use crate::memory::buffer::Buffer;
use crate::memory::ownership::Mutable;
use crate::memory::pitch::Pitch;
use crate::memory::transfer::host;
use crate::memory::transfer::{Refused, Transfer};
use crate::types::{bytes_of, bytes_of_mut, zeroed_vec};

/// An `origin` of `None` is the first pixel, and a `region` of `None` reaches from the origin to the last.
impl<S: Shape, P: Storage, A, H> Image<S, P, A, H> {
    /// Waits for earlier commands, and returns all pixels, row by row.
    ///
    /// # Errors
    /// The host has no room, or an earlier launch had a [`Fault`](crate::Fault).
    pub fn to_vec(&self) -> Result<Vec<P::Element>> {
        let mut out = zeroed_vec(self.elements(self.surface.whole()))?;
        self.read(None, None, &mut out)?;
        Ok(out)
    }

    /// Waits for earlier commands, and fills `out` with a region, which it must fit exactly.
    ///
    /// # Errors
    /// The region leaves the image or does not fit `out`, or an earlier launch had a [`Fault`](crate::Fault).
    pub fn read(
        &self,
        origin: impl Into<Option<S::Size>>,
        region: impl Into<Option<S::Size>>,
        out: &mut [P::Element],
    ) -> Result<()> {
        let span = self.span(origin.into(), region.into(), out.len(), None)?;
        // SAFETY: the span was checked against `out`.
        unsafe { host::receive(&self.surface.region, span, bytes_of_mut(out)) }
    }

    /// As [`read`](Self::read), into rows and slices that lie `pitch` apart. What is between them stays.
    ///
    /// # Errors
    /// The pitch is too small for the region, or as for `read`.
    pub fn read_pitched(
        &self,
        origin: impl Into<Option<S::Size>>,
        region: impl Into<Option<S::Size>>,
        out: &mut [P::Element],
        pitch: Pitch,
    ) -> Result<()> {
        let span = self.span(origin.into(), region.into(), out.len(), Some(pitch))?;
        // SAFETY: the span was checked against `out`.
        unsafe { host::receive(&self.surface.region, span, bytes_of_mut(out)) }
    }

    /// As [`read`](Self::read) without waiting. The transfer owns `out` until it ends.
    ///
    /// # Errors
    /// The region leaves the image or does not fit `out`. The memory comes back with the error.
    pub fn read_async<D: AsMut<[P::Element]> + 'static>(
        &self,
        origin: impl Into<Option<S::Size>>,
        region: impl Into<Option<S::Size>>,
        out: D,
    ) -> Result<Transfer<D>, Refused<D>> {
        let (origin, region) = (origin.into(), region.into());
        // SAFETY: the span is checked against the slice's length.
        unsafe {
            Transfer::read(&self.surface.region, out, &|len| {
                self.span(origin, region, len, None)
            })
        }
    }

    /// Replaces a region with `data`, which must fit it exactly.
    ///
    /// # Errors
    /// The region leaves the image or does not fit `data`, or an earlier launch had a [`Fault`](crate::Fault).
    pub fn write(
        &mut self,
        origin: impl Into<Option<S::Size>>,
        region: impl Into<Option<S::Size>>,
        data: &[P::Element],
    ) -> Result<()>
    where
        H: Mutable,
    {
        let span = self.span(origin.into(), region.into(), data.len(), None)?;
        // SAFETY: the span was checked against `data`.
        unsafe { host::send(&self.surface.region, span, bytes_of(data)) }
    }

    /// As [`write`](Self::write), from rows and slices that lie `pitch` apart.
    ///
    /// # Errors
    /// The pitch is too small for the region, or as for `write`.
    pub fn write_pitched(
        &mut self,
        origin: impl Into<Option<S::Size>>,
        region: impl Into<Option<S::Size>>,
        data: &[P::Element],
        pitch: Pitch,
    ) -> Result<()>
    where
        H: Mutable,
    {
        let span = self.span(origin.into(), region.into(), data.len(), Some(pitch))?;
        // SAFETY: the span was checked against `data`.
        unsafe { host::send(&self.surface.region, span, bytes_of(data)) }
    }

    /// As [`write`](Self::write) without waiting. The transfer owns `data` until it ends.
    ///
    /// # Errors
    /// The region leaves the image or does not fit `data`. The memory comes back with the error.
    pub fn write_async<D: AsRef<[P::Element]> + 'static>(
        &mut self,
        origin: impl Into<Option<S::Size>>,
        region: impl Into<Option<S::Size>>,
        data: D,
    ) -> Result<Transfer<D>, Refused<D>>
    where
        H: Mutable,
    {
        let (origin, region) = (origin.into(), region.into());
        // SAFETY: the span is checked against the slice's length.
        unsafe {
            Transfer::write(&self.surface.region, data, &|len| {
                self.span(origin, region, len, None)
            })
        }
    }

    /// Sets every pixel of a region to exactly `pixel`, without waiting.
    ///
    /// # Errors
    /// The region leaves the image.
    pub fn fill(
        &mut self,
        origin: impl Into<Option<S::Size>>,
        region: impl Into<Option<S::Size>>,
        pixel: P::Element,
    ) -> Result<()>
    where
        P: Pixel,
        H: Mutable,
    {
        self.surface
            .fill(self.area(origin.into(), region.into())?, bytes_of(&[pixel]))
    }

    /// Copies a region on the device, without waiting. To copy within an image, pass its
    /// [`shared`](Self::shared) view; the two regions cannot overlap.
    ///
    /// # Errors
    /// A region leaves its image, the two overlap, or `dst` is of another format or context.
    pub fn copy_to<B>(
        &self,
        dst: &mut Image<S, P, B, impl Mutable>,
        src_origin: impl Into<Option<S::Size>>,
        dst_origin: impl Into<Option<S::Size>>,
        region: impl Into<Option<S::Size>>,
    ) -> Result<()> {
        let area = self.area(src_origin.into(), region.into())?;
        self.surface.copy_to(
            area,
            &dst.surface,
            dst_origin.into().as_ref().map(AsRef::as_ref),
        )
    }

    /// Copies a region, row by row, to the elements of `dst` from `dst_offset` on, without waiting.
    ///
    /// # Errors
    /// The region leaves the image or `dst`, the two overlap in one allocation, or `dst` is of another context.
    pub fn copy_to_buffer<B>(
        &self,
        dst: &mut Buffer<P::Element, B, impl Mutable>,
        origin: impl Into<Option<S::Size>>,
        dst_offset: usize,
        region: impl Into<Option<S::Size>>,
    ) -> Result<()> {
        let area = self.area(origin.into(), region.into())?;
        let offset = dst.byte_offset("copy to", dst_offset, self.elements(area))?;
        self.surface.copy_to_buffer(area, &dst.region, offset)
    }

    /// Copies the elements of `src` from `src_offset` on to a region, row by row, on `src`'s queue and without waiting.
    ///
    /// # Errors
    /// The region leaves the image or `src`, the two overlap in one allocation, or `src` is of another context.
    pub fn copy_from_buffer<B, G>(
        &mut self,
        src: &Buffer<P::Element, B, G>,
        src_offset: usize,
        origin: impl Into<Option<S::Size>>,
        region: impl Into<Option<S::Size>>,
    ) -> Result<()>
    where
        H: Mutable,
    {
        let area = self.area(origin.into(), region.into())?;
        let offset = src.byte_offset("copy", src_offset, self.elements(area))?;
        self.surface.copy_from_buffer(area, &src.region, offset)
    }

    fn area(&self, origin: Option<S::Size>, region: Option<S::Size>) -> Result<Area> {
        self.surface.area(
            origin.as_ref().map(AsRef::as_ref),
            region.as_ref().map(AsRef::as_ref),
        )
    }

    fn elements(&self, area: Area) -> usize {
        self.surface.bytes(area) / size_of::<P::Element>()
    }

    fn span(
        &self,
        origin: Option<S::Size>,
        region: Option<S::Size>,
        len: usize,
        pitch: Option<Pitch>,
    ) -> Result<Span> {
        self.surface.span(
            self.area(origin, region)?,
            len * size_of::<P::Element>(),
            pitch,
        )
    }
}

impl<S: Shape, A, H: Mutable> Image<S, Dynamic, A, H> {
    /// As [`fill`](Self::fill), with the bytes of one pixel.
    ///
    /// # Errors
    /// The region leaves the image, or `pixel` is not as long as one.
    pub fn fill_bytes(
        &mut self,
        origin: impl Into<Option<S::Size>>,
        region: impl Into<Option<S::Size>>,
        pixel: &[u8],
    ) -> Result<()> {
        self.surface
            .fill(self.area(origin.into(), region.into())?, pixel)
    }
}
