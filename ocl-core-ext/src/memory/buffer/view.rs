//! Buffers over another's memory: slices, owned parts, casts, and views for in-place work or another queue.

use std::ops::{Bound, Range, RangeBounds};

use super::typed::Buffer;
use crate::device::Queue;
use crate::driver::{Error, Result};
use crate::memory::ownership::{Mutable, View, ViewMut};
use crate::memory::region::Region;
use crate::memory::transfer::Refused;
use crate::types::Element;

type Halves<'a, T, A> = (Buffer<T, A, ViewMut<'a>>, Buffer<T, A, ViewMut<'a>>);

/// Each view is a kernel's argument as a buffer is. See [`View`] for an example.
impl<T: Element, A, H> Buffer<T, A, H> {
    /// A range of the elements, which may start at any of them.
    ///
    /// ```
    /// use ocl_core_ext::{Buffer, Device, Queue};
    ///
    /// let queue = Queue::new(&Device::best()?)?;
    /// let basis = Buffer::from_slice(&queue, &Vec::from_iter(0..111))?;
    /// assert_eq!(basis.slice(37..74)?.to_vec()?, Vec::from_iter(37..74));
    /// # Ok::<(), ocl_core_ext::Error>(())
    /// ```
    ///
    /// The driver has a sub-buffer for it only if it starts at a multiple of the device's
    /// [`base_alignment`](crate::DeviceInfo::base_alignment). Otherwise [`as_ptr`](Self::as_ptr) is null, and
    /// a use that needs one, such as an image over it, is an error that names the alignment. A kernel is
    /// given an offset in its place, and the first such launch waits while that variant of it is built.
    ///
    /// # Errors
    /// The range leaves the buffer.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<Buffer<T, A, View<'_>>> {
        self.part(range).map(Buffer::new)
    }

    /// As [`slice`](Self::slice), to be changed.
    ///
    /// # Errors
    /// The range leaves the buffer.
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> Result<Buffer<T, A, ViewMut<'_>>>
    where
        H: Mutable,
    {
        self.part(range).map(Buffer::new)
    }

    /// As [`slice`](Self::slice), as a buffer that borrows nothing and keeps the whole allocation alive.
    ///
    /// ```
    /// use ocl_core_ext::{Buffer, Device, Queue, Result};
    ///
    /// fn weights(queue: &Queue) -> Result<Buffer<f32>> {
    ///     let arena = Buffer::<u8>::zeros(queue, 4096)?;
    ///     Ok(arena.sub_buffer(1024..1032)?.into_cast()?)
    /// }
    ///
    /// let mut weights = weights(&Queue::new(&Device::best()?)?)?;
    /// weights.write(1, &[0.5])?;
    /// assert_eq!(weights.to_vec()?, [0.0, 0.5]);
    /// # Ok::<(), ocl_core_ext::Error>(())
    /// ```
    ///
    /// Parts may overlap, and a change to one shows in the others. Commands on any of them take effect in
    /// the order of their calls, also across queues. None can be [mapped](Buffer::map) while another owner lives.
    ///
    /// # Errors
    /// The range leaves the buffer.
    pub fn sub_buffer(&self, range: impl RangeBounds<usize>) -> Result<Buffer<T, A>> {
        Ok(Buffer::new(self.part(range)?.own()))
    }

    /// The slices before `mid` and from it on, both to be changed.
    ///
    /// # Errors
    /// `mid` is more than the length.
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

    /// The same bytes as elements of `U`.
    ///
    /// # Errors
    /// The bytes are no whole number of `U`, or they are a slice whose start is not aligned for `U`.
    pub fn cast<U: Element>(&self) -> Result<Buffer<U, A, View<'_>>> {
        self.require_cast::<U>()?;
        Ok(Buffer::new(self.region.lend()))
    }

    /// As [`cast`](Self::cast), to be changed.
    ///
    /// # Errors
    /// As for `cast`.
    pub fn cast_mut<U: Element>(&mut self) -> Result<Buffer<U, A, ViewMut<'_>>>
    where
        H: Mutable,
    {
        self.require_cast::<U>()?;
        Ok(Buffer::new(self.region.lend()))
    }

    /// As [`cast`](Self::cast), by value: an owner stays an owner, and a view stays a view.
    ///
    /// ```
    /// use ocl_core_ext::{Buffer, Device, Queue};
    ///
    /// let queue = Queue::new(&Device::best()?)?;
    /// let bytes = Buffer::from_slice(&queue, &[7u8; 6])?;
    /// let bytes = bytes.into_cast::<u32>().unwrap_err().data;
    /// assert_eq!(bytes.into_cast::<u16>()?.to_vec()?, [0x0707; 3]);
    /// # Ok::<(), ocl_core_ext::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for `cast`. The buffer comes back with the error.
    pub fn into_cast<U: Element>(self) -> Result<Buffer<U, A, H>, Refused<Self>> {
        match self.require_cast::<U>() {
            Ok(()) => Ok(Buffer::new(self.region)),
            Err(error) => Err(Refused { error, data: self }),
        }
    }

    /// A view whose transfers use another queue.
    ///
    /// # Errors
    /// The queue is of another context.
    pub fn on(&self, queue: &Queue) -> Result<Buffer<T, A, View<'_>>> {
        self.region.lend_to(queue, "the buffer").map(Buffer::new)
    }

    /// As [`on`](Self::on), to be changed.
    ///
    /// # Errors
    /// The queue is of another context.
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

    fn require_cast<U: Element>(&self) -> Result<()> {
        let (bytes, size) = (self.region.bytes(), size_of::<U>());
        if !bytes.is_multiple_of(size) {
            return Err(Error::invalid(format_args!(
                "{} elements of `{}` have {bytes} bytes, which is no multiple of the {size} bytes of `{}`",
                self.len(),
                T::CL_NAME,
                U::CL_NAME
            )));
        }
        self.region.require_alignment::<U>()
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
