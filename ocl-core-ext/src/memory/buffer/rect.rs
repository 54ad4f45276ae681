//! Transfers and copies of a buffer's rectangles and boxes.

use super::typed::Buffer;
use crate::driver::{Grid, Result, Span};
use crate::memory::ownership::Mutable;
use crate::memory::pitch::{self, Pitch};
use crate::memory::transfer::copy;
use crate::memory::transfer::host;
use crate::types::{Element, bytes_of, bytes_of_mut};

/// An origin and a region are `[x, y]` or `[x, y, z]`, in elements. See [`Pitch`] for an example.
impl<T: Element, A, H> Buffer<T, A, H> {
    /// Waits for earlier commands, and reads the `region` at `origin` into the start of `out`.
    ///
    /// # Errors
    /// The region leaves the buffer or `out`, a pitch is too small for it, or as for [`read`](Self::read).
    pub fn read_rect<const N: usize>(
        &self,
        origin: [usize; N],
        region: [usize; N],
        pitch: Pitch,
        out: &mut [T],
        out_pitch: Pitch,
    ) -> Result<()> {
        let span = self.rect_span(origin, region, pitch, out.len(), out_pitch)?;
        // SAFETY: the span was checked against `out`.
        unsafe { host::receive(&self.region, span, bytes_of_mut(out)) }
    }

    /// Replaces the `region` at `origin` with the one at the start of `data`.
    ///
    /// # Errors
    /// The region leaves the buffer or `data`, a pitch is too small for it, or as for [`write`](Self::write).
    pub fn write_rect<const N: usize>(
        &mut self,
        origin: [usize; N],
        region: [usize; N],
        pitch: Pitch,
        data: &[T],
        data_pitch: Pitch,
    ) -> Result<()>
    where
        H: Mutable,
    {
        let span = self.rect_span(origin, region, pitch, data.len(), data_pitch)?;
        // SAFETY: the span was checked against `data`.
        unsafe { host::send(&self.region, span, bytes_of(data)) }
    }

    /// Copies a `region` on the device. `from` and `to` are the origin and the pitch here and in `dst`.
    ///
    /// # Errors
    /// A pitch is too small for the region, or as for [`copy_to`](Self::copy_to).
    pub fn copy_rect_to<const N: usize, B>(
        &self,
        dst: &mut Buffer<T, B, impl Mutable>,
        from: ([usize; N], Pitch),
        to: ([usize; N], Pitch),
        region: [usize; N],
    ) -> Result<()> {
        let from = self.grid("the source", from.0, region, from.1)?;
        let to = dst.grid("the destination", to.0, region, to.1)?;
        copy::rect(
            (&self.region, from),
            (&dst.region, to),
            in_bytes::<T>(&region),
        )
    }

    fn grid<const N: usize>(
        &self,
        what: &str,
        origin: [usize; N],
        region: [usize; N],
        pitch: Pitch,
    ) -> Result<Grid> {
        const { assert!(N == 2 || N == 3, "a rectangle has 2 or 3 dimensions") };
        pitch.grid(what, &origin, &region, self.len(), size_of::<T>())
    }

    fn rect_span<const N: usize>(
        &self,
        origin: [usize; N],
        region: [usize; N],
        pitch: Pitch,
        host_len: usize,
        host_pitch: Pitch,
    ) -> Result<Span> {
        let device = self.grid("the buffer", origin, region, pitch)?;
        let host = host_pitch.grid(
            "the host's slice",
            &[0; N],
            &region,
            host_len,
            size_of::<T>(),
        )?;
        Ok(pitch::span(device, host, in_bytes::<T>(&region)))
    }
}

fn in_bytes<T>(region: &[usize]) -> [usize; 3] {
    let [width, height, depth] = pitch::axes(region, 1);
    [width.saturating_mul(size_of::<T>()), height, depth]
}
