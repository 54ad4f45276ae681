//! Whether a buffer, an image or a matrix owns its memory or borrows it: their last type parameter.

use std::marker::PhantomData;

/// Names types without owning them.
pub(super) type Marker<T> = PhantomData<fn() -> T>;

/// It owns its memory, alone or with the parts from [`Buffer::sub_buffer`](crate::Buffer::sub_buffer), and the last
/// owner releases it. This is the default; see [`View`] for an example.
#[derive(Debug)]
pub enum Owned {}

/// It borrows another's memory, and cannot change it.
///
/// ```
/// use ocl_core_ext::{Buffer, Device, Mutable, Queue, ReadWrite, Result, View};
///
/// fn clear(buffer: &mut Buffer<u32, ReadWrite, impl Mutable>) -> Result<()> {
///     buffer.fill(0)
/// }
///
/// let queue = Queue::new(&Device::best()?)?;
/// let mut whole = Buffer::from_slice(&queue, &[1u32, 2, 3])?;
/// clear(&mut whole.slice_mut(..1)?)?;
/// let start: Buffer<u32, ReadWrite, View<'_>> = whole.slice(..2)?;
/// assert_eq!(start.to_vec()?, [0, 2]);
/// # Ok::<(), ocl_core_ext::Error>(())
/// ```
#[derive(Debug)]
pub struct View<'a>(PhantomData<&'a ()>);

/// It borrows another's memory, and may change it. See [`View`] for an example.
#[derive(Debug)]
pub struct ViewMut<'a>(PhantomData<&'a ()>);

mod sealed {
    pub trait Sealed {}
}

/// [`Owned`] or [`ViewMut`].
#[diagnostic::on_unimplemented(
    message = "a `{Self}` cannot change the memory that it borrows",
    note = "take the view with a method that ends in `_mut`, or with `shared`"
)]
pub trait Mutable: sealed::Sealed {}

impl sealed::Sealed for Owned {}
impl sealed::Sealed for ViewMut<'_> {}
impl Mutable for Owned {}
impl Mutable for ViewMut<'_> {}

/// [`Owned`] alone. Views of one buffer can be many, so borrowing one mutably excludes nothing.
#[diagnostic::on_unimplemented(
    message = "a `{Self}` cannot be mapped",
    label = "this borrows its memory",
    note = "map that range of the buffer that owns the memory, or use `read` and `write`"
)]
pub trait Mappable {}

impl Mappable for Owned {}
