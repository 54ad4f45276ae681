//! Matrices that borrow another's memory, and the forms in which a kernel gets one.

use std::ops::RangeBounds;

use super::layout::{Form, Frame};
use super::typed::Matrix;
use crate::device::Queue;
use crate::driver::{Error, Result};
use crate::memory::buffer::Buffer;
use crate::memory::buffer::within;
use crate::memory::ownership::{Mutable, View, ViewMut};
use crate::types::Element;

/// Views. Each is a kernel's argument as a matrix is, and may start anywhere.
impl<T: Element, A, H> Matrix<T, A, H> {
    /// All of it.
    pub fn view(&self) -> Matrix<T, A, View<'_>> {
        self.lend(self.frame)
    }

    /// All of it, as a view that may be changed and may be taken several times: for in-place work,
    /// and for two regions of one matrix.
    pub fn shared(&self) -> Matrix<T, A, ViewMut<'_>> {
        self.lend(self.frame)
    }

    /// A region of interest, in every slice.
    ///
    /// # Errors
    /// A range leaves the matrix.
    pub fn roi(
        &self,
        rows: impl RangeBounds<usize>,
        cols: impl RangeBounds<usize>,
    ) -> Result<Matrix<T, A, View<'_>>> {
        Ok(self.lend(self.region(rows, cols)?))
    }

    /// As [`roi`](Self::roi), to be changed.
    ///
    /// # Errors
    /// A range leaves the matrix.
    pub fn roi_mut(
        &mut self,
        rows: impl RangeBounds<usize>,
        cols: impl RangeBounds<usize>,
    ) -> Result<Matrix<T, A, ViewMut<'_>>>
    where
        H: Mutable,
    {
        Ok(self.lend(self.region(rows, cols)?))
    }

    /// A region of interest in a range of the slices.
    ///
    /// # Errors
    /// A range leaves the matrix.
    pub fn roi_3d(
        &self,
        slices: impl RangeBounds<usize>,
        rows: impl RangeBounds<usize>,
        cols: impl RangeBounds<usize>,
    ) -> Result<Matrix<T, A, View<'_>>> {
        Ok(self.lend(
            self.region(rows, cols)?
                .narrow(2, within(slices, self.slices(), "slices")?),
        ))
    }

    /// As [`roi_3d`](Self::roi_3d), to be changed.
    ///
    /// # Errors
    /// A range leaves the matrix.
    pub fn roi_3d_mut(
        &mut self,
        slices: impl RangeBounds<usize>,
        rows: impl RangeBounds<usize>,
        cols: impl RangeBounds<usize>,
    ) -> Result<Matrix<T, A, ViewMut<'_>>>
    where
        H: Mutable,
    {
        Ok(self.lend(
            self.region(rows, cols)?
                .narrow(2, within(slices, self.slices(), "slices")?),
        ))
    }

    /// The same rows and columns, with the bytes of a column's channels as elements of `U`.
    ///
    /// A matrix whose depth is known only at run time is one of `u8`, with a channel for each byte.
    ///
    /// # Errors
    /// A column or a step is no whole number of `U`, or its buffer is a slice whose start is not aligned for `U`.
    pub fn cast<U: Element>(&self) -> Result<Matrix<U, A, View<'_>>> {
        self.recast()
    }

    /// As [`cast`](Self::cast), to be changed.
    ///
    /// # Errors
    /// As for `cast`.
    pub fn cast_mut<U: Element>(&mut self) -> Result<Matrix<U, A, ViewMut<'_>>>
    where
        H: Mutable,
    {
        self.recast()
    }

    /// A view whose transfers use another queue of the same context.
    ///
    /// # Errors
    /// The queue is of another context.
    pub fn on(&self, queue: &Queue) -> Result<Matrix<T, A, View<'_>>> {
        self.lend_to(queue)
    }

    /// As [`on`](Self::on), to be changed.
    ///
    /// # Errors
    /// The queue is of another context.
    pub fn on_mut(&mut self, queue: &Queue) -> Result<Matrix<T, A, ViewMut<'_>>>
    where
        H: Mutable,
    {
        self.lend_to(queue)
    }

    fn lend<U: Element, G>(&self, frame: Frame) -> Matrix<U, A, G> {
        Matrix::framed(Buffer::new(self.buffer.region.lend()), frame)
    }

    fn lend_to<G>(&self, queue: &Queue) -> Result<Matrix<T, A, G>> {
        let region = self.buffer.region.lend_to(queue, "the matrix")?;
        Ok(Matrix::framed(Buffer::new(region), self.frame))
    }

    fn region(
        &self,
        rows: impl RangeBounds<usize>,
        cols: impl RangeBounds<usize>,
    ) -> Result<Frame> {
        let (rows, cols) = (
            within(rows, self.rows(), "rows")?,
            within(cols, self.cols(), "columns")?,
        );
        Ok(self.frame.narrow(1, rows).narrow(0, cols))
    }

    fn recast<U: Element, G>(&self) -> Result<Matrix<U, A, G>> {
        let (pixel, step, size) = (self.frame.pixel, self.step(), size_of::<U>());
        if !pixel.is_multiple_of(size) || !step.is_multiple_of(size) {
            return Err(Error::invalid(format_args!(
                "a matrix with columns of {pixel} bytes and a step of {step} is not one of `{}`, which has {size} bytes",
                U::CL_NAME
            )));
        }
        self.buffer.region.require_alignment::<U>()?;
        Ok(self.lend(self.frame))
    }
}

/// The forms of `cv::ocl::KernelArg`, usually picked on a view: `&matrix.view().no_size()`.
///
/// A `//@ matrix` annotation decides which integers its kernel gets. A kernel found at run time that
/// has none gets step, offset, rows and columns, or in three dimensions slice step, step, offset,
/// slices, rows and columns, unless the form leaves some out.
impl<T, A, H> Matrix<T, A, H> {
    /// Only the pointer, which is to the start of the whole buffer.
    pub fn ptr_only(mut self) -> Self {
        self.frame.form = Form::PtrOnly;
        self
    }

    /// The pointer, the steps and the offset.
    pub fn no_size(mut self) -> Self {
        self.frame.form = Form::NoSize;
        self
    }

    /// The kernel gets `cols * wscale / iwscale` columns, with or without an annotation.
    ///
    /// # Errors
    /// `iwscale` is 0.
    pub fn scaled(mut self, wscale: usize, iwscale: usize) -> Result<Self> {
        if iwscale == 0 {
            return Err(Error::invalid(format_args!(
                "cannot scale a matrix's columns by {wscale} / 0"
            )));
        }
        self.frame.scale = (wscale, iwscale);
        Ok(self)
    }
}
