//! Where a matrix's pixels lie in its buffer, and the integers that tell a kernel so.

use std::ops::Range;

use crate::driver::{Error, Grid, Result};
use crate::memory::pitch::Pitch;

/// The size of a [`Matrix`](crate::Matrix) to be made. `[rows, cols]` converts to one.
///
/// ```
/// use ocl_core_ext::{Device, Matrix, MatrixLayout, Pitch, Queue};
///
/// let queue = Queue::new(&Device::best()?)?;
/// let layout = MatrixLayout::new(480, 650).channels(3).pitch(Pitch::rows(2048));
/// assert_eq!(Matrix::<u16>::zeros(&queue, layout)?.step(), 4096);
/// # Ok::<(), ocl_core_ext::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use = "its methods return a new layout"]
pub struct MatrixLayout {
    rows: usize,
    cols: usize,
    channels: usize,
    slices: Option<usize>,
    pitch: Pitch,
}

impl MatrixLayout {
    /// Two dimensions and one channel, with nothing between the rows.
    pub const fn new(rows: usize, cols: usize) -> Self {
        Self {
            rows,
            cols,
            channels: 1,
            slices: None,
            pitch: Pitch::TIGHT,
        }
    }

    /// Sets how many elements each column has.
    pub const fn channels(self, channels: usize) -> Self {
        Self { channels, ..self }
    }

    /// Adds a third dimension.
    pub const fn slices(self, slices: usize) -> Self {
        Self {
            slices: Some(slices),
            ..self
        }
    }

    /// Sets how many elements lie between the starts of rows, and of slices.
    pub const fn pitch(self, pitch: Pitch) -> Self {
        Self { pitch, ..self }
    }

    fn region(&self) -> [usize; 3] {
        [
            self.cols.saturating_mul(self.channels),
            self.rows,
            self.slices.unwrap_or(1),
        ]
    }

    /// The elements of a buffer that holds it, with the last row and slice as long as the others.
    pub(super) fn len(&self) -> Result<usize> {
        let [width, rows, slices] = self.region();
        Ok(self
            .pitch
            .resolve("the matrix", width, rows)?
            .1
            .saturating_mul(slices))
    }

    /// Its place in a buffer of `len` elements of `size` bytes, if that holds it.
    pub(super) fn frame(&self, len: usize, size: usize) -> Result<Frame> {
        if self.channels == 0 {
            return Err(Error::invalid("a matrix has at least one channel"));
        }
        let region @ [width, rows, slices] = self.region();
        let rank = if self.slices.is_some() { 3 } else { 2 };
        self.pitch.grid(
            "the matrix's buffer",
            &[0; 3][..rank],
            &region[..rank],
            len,
            size,
        )?;
        let (row, slice) = self.pitch.resolve("the matrix", width, rows)?;
        // With no pixel, or a single row, nothing above has bounded these.
        let reach = slice
            .max(row)
            .max(self.channels)
            .saturating_mul(slices.saturating_add(2));
        if reach.saturating_mul(size) == usize::MAX {
            return Err(Error::invalid(format_args!(
                "the bytes of {self:?} overflow `usize`"
            )));
        }
        let (pixel, row, slice) = (self.channels * size, row * size, slice * size);
        Ok(Frame {
            grid: Grid {
                start: 0,
                row,
                slice,
            },
            pixel,
            size: [self.cols, rows, slices],
            is_3d: self.slices.is_some(),
            form: Form::Full,
            scale: (1, 1),
        })
    }
}

impl From<[usize; 2]> for MatrixLayout {
    fn from([rows, cols]: [usize; 2]) -> Self {
        Self::new(rows, cols)
    }
}

/// Which integers follow a matrix's pointer where no annotation says so.
#[derive(Clone, Copy, Debug)]
pub(super) enum Form {
    PtrOnly,
    NoSize,
    Full,
}

/// A matrix without its buffer and its type.
#[derive(Clone, Copy, Debug)]
pub struct Frame {
    pub(super) grid: Grid,
    /// The bytes of all channels of a column.
    pub(super) pixel: usize,
    /// Columns, rows and slices.
    pub(super) size: [usize; 3],
    pub(super) is_3d: bool,
    pub(super) form: Form,
    /// What the columns are multiplied and then divided by for a kernel.
    pub(super) scale: (usize, usize),
}

impl Frame {
    /// The names of the parts, in the order of `MatrixParams::parts`.
    pub(crate) const PARTS: [&str; 6] =
        ["slice step", "step", "offset", "slices", "rows", "columns"];

    /// The values of the parts. One beyond `usize` saturates, and so does not fit `int` either.
    #[inline]
    pub(crate) fn parts(&self) -> [usize; 6] {
        let (Grid { start, row, slice }, [cols, rows, slices]) = (self.grid, self.size);
        let cols = cols
            .checked_mul(self.scale.0)
            .map_or(usize::MAX, |cols| cols / self.scale.1);
        [slice, row, start, slices, rows, cols]
    }

    /// The parts that its form has, in the order of `cv::ocl`.
    pub(crate) fn form(&self) -> &'static [usize] {
        match (self.form, self.is_3d) {
            (Form::PtrOnly, _) => &[],
            (Form::NoSize, false) => &[1, 2],
            (Form::NoSize, true) => &[0, 1, 2],
            (Form::Full, false) => &[1, 2, 4, 5],
            (Form::Full, true) => &[0, 1, 2, 3, 4, 5],
        }
    }

    /// Its size, with the width in bytes.
    pub(super) fn extent(&self) -> [usize; 3] {
        let [cols, rows, slices] = self.size;
        [cols * self.pixel, rows, slices]
    }

    pub(super) fn bytes(&self) -> usize {
        match self.extent() {
            extent if extent.contains(&0) => 0,
            extent => extent.iter().product(),
        }
    }

    /// The part of it within a range of one axis.
    pub(super) fn narrow(mut self, axis: usize, range: Range<usize>) -> Self {
        self.grid.start += range.start * [self.pixel, self.grid.row, self.grid.slice][axis];
        self.size[axis] = range.len();
        self
    }
}
