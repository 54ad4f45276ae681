//! The matrix type: making one, and moving its elements.

use std::{fmt, slice};

use super::layout::{Frame, MatrixLayout};
use crate::device::Queue;
use crate::driver::{Error, Grid, Result, Span};
use crate::memory::access::ReadWrite;
use crate::memory::buffer::Buffer;
use crate::memory::ownership::{Mutable, Owned};
use crate::memory::pitch;
use crate::memory::transfer::copy;
use crate::memory::transfer::host;
use crate::memory::transfer::{Refused, Transfer};
use crate::types::{Element, bytes_of, bytes_of_mut, zeroed_vec};

/// Rows of columns of channels of `T`, in two or three dimensions: OpenCV's `UMat`.
///
/// As a kernel's argument it fills a pointer and the integers after it, as `cv::ocl::KernelArg` does.
/// The pointer is to `T`, `uchar` or `void`. `A` and `H` are as for [`Buffer`].
///
/// ```
/// use ocl_core_ext::{Device, Matrix, Queue, Result, kernels};
///
/// kernels!(unsafe mod m, source = "
///     //@ matrix m(step, offset, rows, cols)
///     //@ global = [cols, rows]
///     kernel void negate(global uchar *m, int step, int offset, int rows, int cols) {
///         global float *row = (global float *)(m + offset + get_global_id(1) * step);
///         row[get_global_id(0)] *= -1;
///     }");
///
/// fn main() -> Result<()> {
///     let queue = Queue::new(&Device::best()?)?;
///     let mut matrix = Matrix::from_slice(&queue, [2, 3], &[1.0f32, 2.0, 3.0, 4.0, 5.0, 6.0])?;
///     m::Negate::new(&queue)?.args(&mut matrix.roi_mut(1.., ..2)?).launch()?;
///     assert_eq!(matrix.to_vec()?, [1.0, 2.0, 3.0, -4.0, -5.0, 6.0]);
///     Ok(())
/// }
/// ```
pub struct Matrix<T, A = ReadWrite, H = Owned> {
    pub(crate) buffer: Buffer<T, A, H>,
    pub(crate) frame: Frame,
}

impl<T, A, H> Matrix<T, A, H> {
    pub(super) fn framed(mut buffer: Buffer<T, A, H>, frame: Frame) -> Self {
        let (Grid { start, row, slice }, [width, rows, slices]) = (frame.grid, frame.extent());
        buffer.region.window = [start, slice.max(1), row.max(1), slices, rows, width];
        Self { buffer, frame }
    }
}

impl<T: Element> Matrix<T> {
    /// A matrix with a copy of `data`, which is all of its elements with nothing between the rows.
    ///
    /// # Errors
    /// `data` is not exactly its elements, or as for [`zeros`](Self::zeros).
    pub fn from_slice(queue: &Queue, layout: impl Into<MatrixLayout>, data: &[T]) -> Result<Self> {
        let mut matrix = Self::zeros(queue, layout)?;
        matrix.write(data)?;
        Ok(matrix)
    }

    /// A matrix whose bits are all zero.
    ///
    /// # Errors
    /// The layout has no channel or a pitch that is too small, or as for [`Buffer::zeros`].
    pub fn zeros(queue: &Queue, layout: impl Into<MatrixLayout>) -> Result<Self> {
        let layout = layout.into();
        Ok(Self::from_buffer(
            Buffer::zeros(queue, layout.len()?)?,
            layout,
        )?)
    }

    /// A matrix that skips the fill.
    ///
    /// # Errors
    /// As for [`zeros`](Self::zeros).
    ///
    /// # Safety
    /// As for [`Buffer::uninit`].
    pub unsafe fn uninit(queue: &Queue, layout: impl Into<MatrixLayout>) -> Result<Self> {
        let layout = layout.into();
        // SAFETY: the caller's promise.
        let buffer = unsafe { Buffer::uninit(queue, layout.len()?) }?;
        Ok(Self::from_buffer(buffer, layout)?)
    }
}

impl<T: Element, A, H> Matrix<T, A, H> {
    /// A matrix over the start of a buffer, or of a view of one, with its access and flags.
    ///
    /// # Errors
    /// The layout has no channel or a pitch that is too small, or it leaves the buffer. The buffer comes back with the
    /// error.
    pub fn from_buffer(
        buffer: Buffer<T, A, H>,
        layout: impl Into<MatrixLayout>,
    ) -> Result<Self, Refused<Buffer<T, A, H>>> {
        match layout.into().frame(buffer.len(), size_of::<T>()) {
            Ok(frame) => Ok(Self::framed(buffer, frame)),
            Err(error) => Err(Refused {
                error,
                data: buffer,
            }),
        }
    }

    /// The whole buffer that it lies in.
    pub fn buffer(&self) -> &Buffer<T, A, H> {
        &self.buffer
    }

    /// As [`buffer`](Self::buffer), by value.
    pub fn into_buffer(self) -> Buffer<T, A, H> {
        self.buffer
    }

    /// The number of columns.
    pub fn cols(&self) -> usize {
        self.frame.size[0]
    }

    /// The number of rows in a slice.
    pub fn rows(&self) -> usize {
        self.frame.size[1]
    }

    /// The number of slices, which is 1 in two dimensions.
    pub fn slices(&self) -> usize {
        self.frame.size[2]
    }

    /// The number of elements in a column of a row.
    pub fn channels(&self) -> usize {
        self.frame.pixel / size_of::<T>()
    }

    /// The bytes from one row to the next.
    pub fn step(&self) -> usize {
        self.frame.grid.row
    }

    /// The bytes from one slice to the next.
    pub fn slice_step(&self) -> usize {
        self.frame.grid.slice
    }

    /// The bytes from the start of its buffer to its first element.
    pub fn offset(&self) -> usize {
        self.frame.grid.start
    }

    /// The queue that its transfers use.
    pub fn queue(&self) -> &Queue {
        self.buffer.queue()
    }

    /// Waits for earlier commands, and returns all elements, with nothing between the rows.
    ///
    /// # Errors
    /// As for [`Buffer::to_vec`].
    pub fn to_vec(&self) -> Result<Vec<T>> {
        let mut out = zeroed_vec(self.frame.bytes() / size_of::<T>())?;
        self.read(&mut out)?;
        Ok(out)
    }

    /// As [`to_vec`](Self::to_vec), into a slice of exactly that length.
    ///
    /// # Errors
    /// `out` has another length, or as for [`Buffer::read`].
    pub fn read(&self, out: &mut [T]) -> Result<()> {
        // SAFETY: the span was checked against `out`.
        unsafe {
            host::receive(
                &self.buffer.region,
                self.span(out.len())?,
                bytes_of_mut(out),
            )
        }
    }

    /// As [`read`](Self::read) without waiting. The transfer owns `out` until it ends.
    ///
    /// # Errors
    /// `out` has another length, or as for [`Buffer::read_async`].
    pub fn read_async<D: AsMut<[T]> + 'static>(&self, out: D) -> Result<Transfer<D>, Refused<D>> {
        // SAFETY: the span is checked against the slice's length.
        unsafe { Transfer::read(&self.buffer.region, out, &|len| self.span(len)) }
    }

    /// Replaces all elements with `data`, which has nothing between the rows.
    ///
    /// # Errors
    /// `data` is not exactly its elements, or as for [`Buffer::write`].
    pub fn write(&mut self, data: &[T]) -> Result<()>
    where
        H: Mutable,
    {
        // SAFETY: the span was checked against `data`.
        unsafe { host::send(&self.buffer.region, self.span(data.len())?, bytes_of(data)) }
    }

    /// As [`write`](Self::write) without waiting. The transfer owns `data` until it ends.
    ///
    /// # Errors
    /// `data` is not exactly its elements, or as for [`Buffer::write_async`].
    pub fn write_async<D: AsRef<[T]> + 'static>(
        &mut self,
        data: D,
    ) -> Result<Transfer<D>, Refused<D>>
    where
        H: Mutable,
    {
        // SAFETY: the span is checked against the slice's length.
        unsafe { Transfer::write(&self.buffer.region, data, &|len| self.span(len)) }
    }

    /// Sets every element to `value`, without waiting. For a value per channel, cast to an array first.
    ///
    /// # Errors
    /// The driver fails.
    pub fn fill(&mut self, value: T) -> Result<()>
    where
        H: Mutable,
    {
        let (region, grid, pattern) = (
            &self.buffer.region,
            self.frame.grid,
            bytes_of(slice::from_ref(&value)),
        );
        if pitch::is_contiguous(grid, self.frame.extent()) {
            return copy::fill(region, grid.start, self.frame.bytes(), pattern);
        }
        copy::fill_bands(
            self.queue(),
            self.frame.extent(),
            1,
            pattern,
            &|band, [_, y, z], size| {
                let start = grid.start + y * grid.row + z * grid.slice;
                copy::rect(
                    (band, Grid::tight(size)),
                    (region, Grid { start, ..grid }),
                    size,
                )
            },
        )
    }

    /// Copies all elements to a matrix of the same size, without waiting. The two cannot overlap.
    ///
    /// # Errors
    /// `dst` has another size, other channels or another context, or the two overlap.
    pub fn copy_to<B>(&self, dst: &mut Matrix<T, B, impl Mutable>) -> Result<()> {
        let (from, to) = (self.frame, dst.frame);
        if (from.size, from.pixel) != (to.size, to.pixel) {
            return Err(Error::invalid(format_args!(
                "cannot copy a {self:?} to a {dst:?}"
            )));
        }
        copy::rect(
            (&self.buffer.region, from.grid),
            (&dst.buffer.region, to.grid),
            from.extent(),
        )
    }

    /// A new matrix with the same size, elements, flags and queue, and with nothing between its rows.
    /// It copies on the device, without waiting.
    ///
    /// ```
    /// use ocl_core_ext::{Device, Matrix, Queue};
    ///
    /// let queue = Queue::new(&Device::best()?)?;
    /// let matrix = Matrix::from_slice(&queue, [2, 3], &[1, 2, 3, 4, 5, 6])?;
    /// assert_eq!(matrix.roi(.., 1..)?.try_clone()?.into_buffer().to_vec()?, [2, 3, 5, 6]);
    /// # Ok::<(), ocl_core_ext::Error>(())
    /// ```
    ///
    /// # Errors
    /// The device has no room.
    pub fn try_clone(&self) -> Result<Matrix<T, A>> {
        let len = self.frame.bytes() / size_of::<T>();
        let frame = Frame {
            grid: Grid::tight(self.frame.extent()),
            ..self.frame
        };
        let mut clone = Matrix::framed(self.buffer.allocate_like(len)?, frame);
        self.copy_to(&mut clone)?;
        Ok(clone)
    }

    fn span(&self, len: usize) -> Result<Span> {
        let (extent, all) = (self.frame.extent(), self.frame.bytes() / size_of::<T>());
        if len != all {
            return Err(Error::invalid(format_args!(
                "a {self:?} has {all} elements, but the host's slice has {len}"
            )));
        }
        Ok(pitch::span(self.frame.grid, Grid::tight(extent), extent))
    }
}

impl<T: Element, A, H> fmt::Debug for Matrix<T, A, H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Matrix<{}>[", T::CL_NAME)?;
        if self.frame.is_3d {
            write!(f, "{} slices, ", self.slices())?;
        }
        write!(
            f,
            "{} rows, {} columns, {} channels]",
            self.rows(),
            self.cols(),
            self.channels()
        )
    }
}
