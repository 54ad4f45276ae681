//! How rows and slices lie in linear memory, and the check that a box stays inside it.

use crate::driver::{Error, Grid, Result, Span};

/// The distance from the start of one row to the next, and from one slice to the next.
///
/// It counts elements, or the pixels of an image.
///
/// ```
/// use ocl_core_ext::{Buffer, Device, Pitch, Queue};
///
/// let queue = Queue::new(&Device::best()?)?;
/// let grid = Buffer::from_slice(&queue, &[1, 2, 3, 4, 5, 6, 7, 8, 9])?;
/// let mut corner = [0; 4];
/// grid.read_rect([1, 1], [2, 2], Pitch::rows(3), &mut corner, Pitch::TIGHT)?;
/// assert_eq!(corner, [5, 6, 8, 9]);
/// # Ok::<(), ocl_core_ext::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pitch {
    row: Option<usize>,
    slice: Option<usize>,
}

impl Pitch {
    /// Rows and slices end where the region does.
    pub const TIGHT: Self = Self {
        row: None,
        slice: None,
    };

    /// Rows that start `row` apart, in slices that end where the region does.
    pub const fn rows(row: usize) -> Self {
        Self {
            row: Some(row),
            slice: None,
        }
    }

    /// Rows that start `row` apart, in slices that start `slice` apart, which is a multiple of `row`.
    pub const fn new(row: usize, slice: usize) -> Self {
        Self {
            row: Some(row),
            slice: Some(slice),
        }
    }

    /// The row pitch and the slice pitch for rows that reach to `width`, in slices that reach to `height`.
    /// They saturate, and so fail any check of a size.
    pub(super) fn resolve(self, what: &str, width: usize, height: usize) -> Result<(usize, usize)> {
        let row = self.row.unwrap_or(width);
        if row < width {
            return Err(Error::invalid(format_args!(
                "the row pitch of {what} is {row}, but its rows reach to {width}"
            )));
        }
        let least = row.saturating_mul(height);
        match self.slice {
            Some(slice) if slice < least || !slice.is_multiple_of(row) => {
                Err(Error::invalid(format_args!(
                    "the slice pitch of {what} is {slice}, but it must be a multiple of the row pitch {row} that holds {height} rows"
                )))
            }
            slice => Ok((row, slice.unwrap_or(least))),
        }
    }

    /// Where a box lies in `len` units of `unit` bytes, if it lies inside them.
    pub(super) fn grid(
        self,
        what: &str,
        origin: &[usize],
        region: &[usize],
        len: usize,
        unit: usize,
    ) -> Result<Grid> {
        let ([x, y, z], size @ [width, height, depth]) = (axes(origin, 0), axes(region, 1));
        let (row, slice) = self.resolve(what, x.saturating_add(width), y.saturating_add(height))?;
        if size.contains(&0) {
            return Ok(Grid::tight([unit, 1, 1]));
        }
        let at = |x: usize, y: usize, z: usize| {
            x.saturating_add(y.saturating_mul(row))
                .saturating_add(z.saturating_mul(slice))
        };
        let start = at(x, y, z);
        let end = start.saturating_add(at(width, height - 1, depth - 1));
        if end > len {
            return Err(Error::invalid(format_args!(
                "the region {region:?} at {origin:?}, with a row pitch of {row}, reaches to {end}, but {what} has {len}"
            )));
        }
        Ok(Grid {
            start: start * unit,
            row: row.saturating_mul(unit),
            slice: slice.saturating_mul(unit),
        })
    }
}

/// Up to three values, with `unused` on the other axes.
pub(super) fn axes(values: &[usize], unused: usize) -> [usize; 3] {
    [0, 1, 2].map(|axis| values.get(axis).copied().unwrap_or(unused))
}

/// Whether a box whose width counts bytes is one range.
pub(super) fn is_contiguous(grid: Grid, [width, height, depth]: [usize; 3]) -> bool {
    (height == 1 || grid.row == width) && (depth == 1 || grid.slice == width * height)
}

/// The span of a buffer's box whose width counts bytes. The host's box starts its memory.
pub(super) fn span(device: Grid, host: Grid, size: [usize; 3]) -> Span {
    match size {
        _ if size.contains(&0) => Span::Bytes { offset: 0, len: 0 },
        _ if is_contiguous(device, size) && is_contiguous(host, size) => Span::Bytes {
            offset: device.start,
            len: size.iter().product(),
        },
        _ => Span::Rect { device, host, size },
    }
}
