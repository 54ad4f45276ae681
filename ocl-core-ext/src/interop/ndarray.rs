//! Conversions to and from the `ndarray` crate's arrays.

use ndarray::{Array, ArrayBase, Data, Dimension, IntoDimension, IxDyn};

use crate::device::Queue;
use crate::driver::{Error, Result};
use crate::memory::{Buffer, Matrix, MatrixLayout};
use crate::types::{Element, zeroed_vec};

/// Lends an array's elements row by row, whatever its strides.
fn in_order<T: Element + Clone, R>(
    array: &ArrayBase<impl Data<Elem = T>, impl Dimension>,
    take: impl FnOnce(&[T]) -> Result<R>,
) -> Result<R> {
    if let Some(elements) = array.as_slice() {
        return take(elements);
    }
    let mut elements = zeroed_vec::<T>(array.len())?;
    (elements.iter_mut().zip(array)).for_each(|(to, from)| to.clone_from(from));
    take(&elements)
}

/// With the feature `ndarray`.
impl<T: Element + Clone> Buffer<T> {
    /// A buffer with a copy of an array's elements, row by row.
    ///
    /// # Errors
    /// As for [`Buffer::zeros`].
    pub fn from_array(
        queue: &Queue,
        array: &ArrayBase<impl Data<Elem = T>, impl Dimension>,
    ) -> Result<Self> {
        in_order(array, |elements| Self::from_slice(queue, elements))
    }
}

impl<T: Element, A, H> Buffer<T, A, H> {
    /// Waits for earlier commands, and returns all elements as an array of this shape.
    ///
    /// # Errors
    /// The shape has another number of elements, or as for [`to_vec`](Self::to_vec).
    pub fn to_array<D: IntoDimension>(&self, shape: D) -> Result<Array<T, D::Dim>> {
        let shape = shape.into_dimension();
        Array::from_shape_vec(shape.clone(), self.to_vec()?).map_err(|_| {
            Error::invalid(format_args!(
                "the shape {:?} does not have the buffer's {} elements",
                shape.slice(),
                self.len()
            ))
        })
    }
}

/// With the feature `ndarray`. The axes are `(rows, cols)`, `(rows, cols, channels)` or `(slices, rows, cols, channels)`.
impl<T: Element + Clone> Matrix<T> {
    /// A matrix with a copy of an array.
    ///
    /// # Errors
    /// The array does not have 2 to 4 axes, or as for [`Matrix::zeros`].
    pub fn from_array(
        queue: &Queue,
        array: &ArrayBase<impl Data<Elem = T>, impl Dimension>,
    ) -> Result<Self> {
        let layout = match *array.shape() {
            [rows, cols] => MatrixLayout::new(rows, cols),
            [rows, cols, channels] => MatrixLayout::new(rows, cols).channels(channels),
            [slices, rows, cols, channels] => MatrixLayout::new(rows, cols)
                .channels(channels)
                .slices(slices),
            ref shape => {
                return Err(Error::invalid(format_args!(
                    "a matrix has 2 to 4 axes, and this array has the shape {shape:?}"
                )));
            }
        };
        in_order(array, |elements| Self::from_slice(queue, layout, elements))
    }
}

impl<T: Element, A, H> Matrix<T, A, H> {
    /// Waits for earlier commands, and returns all elements with the axes that [`from_array`](Matrix::from_array)
    /// takes. A dynamic array has all four.
    ///
    /// # Errors
    /// An axis that `D` lacks is not 1, or as for [`to_vec`](Self::to_vec).
    pub fn to_array<D: Dimension>(&self) -> Result<Array<T, D>> {
        let (all, rank) = (
            [self.slices(), self.rows(), self.cols(), self.channels()],
            D::NDIM.unwrap_or(4),
        );
        let refuse = || Error::invalid(format_args!("a {self:?} is no array of {rank} axes"));
        let shape = match (rank, all) {
            (2, [1, .., 1]) => &all[1..3],
            (3, [1, ..]) => &all[1..],
            (4, _) => &all,
            _ => return Err(refuse()),
        };
        Array::from_shape_vec(IxDyn(shape), self.to_vec()?)
            .and_then(Array::into_dimensionality)
            .map_err(|_| refuse())
    }
}
