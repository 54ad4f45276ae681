//! Buffers that borrow another's memory: slices, casts, and views for in-place work or another queue.

use std::ops::{Bound, Range, RangeBounds};

use super::typed::Buffer;
use crate::device::Queue;
use crate::driver::{Error, Result};
use crate::memory::ownership::{Mutable, View, ViewMut};
use crate::memory::region::Region;
use crate::types::Element;

type Halves<'a, T, A> = (Buffer<T, A, ViewMut<'a>>, Buffer<T, A, ViewMut<'a>>);

/// Each view is a kernel's argument as a buffer is. See [`View`] for an example.
impl<T: Element, A, H> Buffer<T, A, H> {
    /// A range of the elements. It starts at a multiple of the device's
    /// [`base_alignment`](crate::DeviceInfo::base_alignment), unless it is empty.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<Buffer<T, A, View<'_>>> {
        self.part(range).map(Buffer::new)
    }

    /// As [`slice`](Self::slice), to be changed.
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> Result<Buffer<T, A, ViewMut<'_>>>
    where
        H: Mutable,
    {
        self.part(range).map(Buffer::new)
    }

    /// The slices before `mid` and from it on, both to be changed.
    pub fn split_at_mut(&mut self, mid: usize) -> Result<Halves<'_, T, A>>
    where
        H: Mutable,
    {
        Ok((
            Buffer::new(self.part(..mid)?),
            Buffer::new(self.part(mid..)?),
        ))
    }

    /// A view that may be changed and may be taken several times, so that one buffer can be a kernel's
    /// input and its output: `kernel.args(&mut x.shared(), &x)`.
    #[inline]
    pub fn shared(&self) -> Buffer<T, A, ViewMut<'_>> {
        Buffer::new(self.region.lend())
    }

    /// The same bytes as elements of `U`, of which they must be a whole number.
    pub fn cast<U: Element>(&self) -> Result<Buffer<U, A, View<'_>>> {
        self.recast::<U>().map(Buffer::new)
    }

    /// As [`cast`](Self::cast), to be changed.
    pub fn cast_mut<U: Element>(&mut self) -> Result<Buffer<U, A, ViewMut<'_>>>
    where
        H: Mutable,
    {
        self.recast::<U>().map(Buffer::new)
    }

    /// A view whose transfers use another queue of the same context.
    pub fn on(&self, queue: &Queue) -> Result<Buffer<T, A, View<'_>>> {
        self.region.lend_to(queue, "the buffer").map(Buffer::new)
    }

    /// As [`on`](Self::on), to be changed.
    pub fn on_mut(&mut self, queue: &Queue) -> Result<Buffer<T, A, ViewMut<'_>>>
    where
        H: Mutable,
    {
        self.region.lend_to(queue, "the buffer").map(Buffer::new)
    }

    fn part(&self, range: impl RangeBounds<usize>) -> Result<Region> {
        self.region
            .lend_part(within(range, self.len(), "elements")?, size_of::<T>())
    }

    fn recast<U: Element>(&self) -> Result<Region> {
        let (bytes, size) = (self.region.bytes(), size_of::<U>());
        if !bytes.is_multiple_of(size) {
            return Err(Error::invalid(format_args!(
                "{} elements of `{}` have {bytes} bytes, which is no multiple of the {size} bytes of `{}`",
                self.len(),
                T::CL_NAME,
                U::CL_NAME
            )));
        }
        Ok(self.region.lend())
    }
}

/// A range of `len` things, if it lies within them.
pub(in crate::memory) fn within(
    range: impl RangeBounds<usize>,
    len: usize,
    things: &str,
) -> Result<Range<usize>> {
    fn inner(
        start: Bound<&usize>,
        end: Bound<&usize>,
        len: usize,
        things: &str,
    ) -> Result<Range<usize>> {
        let start = match start {
            Bound::Included(&start) => start as u128,
            Bound::Excluded(&before) => before as u128 + 1,
            Bound::Unbounded => 0,
        };
        let end = match end {
            Bound::Included(&last) => last as u128 + 1,
            Bound::Excluded(&end) => end as u128,
            Bound::Unbounded => len as u128,
        };
        if start > end || end > len as u128 {
            return Err(Error::invalid(format_args!(
                "{start}..{end} is no range of {len} {things}"
            )));
        }
        Ok(start as usize..end as usize)
    }
    inner(range.start_bound(), range.end_bound(), len, things)
}
