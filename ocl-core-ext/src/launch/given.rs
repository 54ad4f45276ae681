//! What a kernel found at run time takes, as values that know their types.

use std::convert::Infallible;
use std::fmt;

use super::argument::{Arg, AsArg, Local};
use super::foreign::OclElement;
use super::matrices::AsMatrix;
use super::stored::Stored;
use crate::driver::MemFlags;
use crate::memory::image::Surface;
use crate::memory::matrix::Frame;
use crate::memory::{Access, Buffer, Image, Matrix, Mutable, Sampler};
use crate::types::Element;
use crate::types::layout::Layout;

/// An argument with its type.
pub struct Given<'a> {
    pub(super) form: Form<'a>,
    /// Whether it is borrowed by `&mut`.
    pub(super) mutable: bool,
}

pub(super) enum Form<'a> {
    Value(Stored<'a>, &'static Layout),
    Bytes(&'a [u8]),
    Local(Arg<'a>),
    Null,
    Buffer(Pointer<'a>),
    Matrix(Pointer<'a>, &'a Frame),
    Image(&'a Surface),
    ForeignImage(&'a ocl::core::Mem),
    Sampler(Arg<'a>),
}

pub(super) struct Pointer<'a> {
    pub arg: Arg<'a>,
    pub element: &'static Layout,
    /// The access that its type vouches for.
    pub flags: MemFlags,
}

impl<'a> From<Form<'a>> for Given<'a> {
    fn from(form: Form<'a>) -> Self {
        Self {
            form,
            mutable: false,
        }
    }
}

/// Seals [`Argument`].
pub trait IntoGiven<'a> {
    /// The argument with its type.
    fn into_given(self) -> Given<'a>;
}

/// What a kernel found at run time takes: all that a typed kernel does, and `&[u8]` as the raw bytes
/// of a by-value parameter of exactly that size. An optional pointer takes `None`, or a buffer as any
/// pointer does. See [`Call`](crate::Call) for an example.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a kernel's argument",
    note = "pass a value that is an `Element`, `&` or `&mut` of a buffer, an image or a matrix, `&` of a sampler, a `Local`, or `None`"
)]
pub trait Argument<'a>: IntoGiven<'a> {}

#[diagnostic::do_not_recommend]
impl<'a, T: IntoGiven<'a>> Argument<'a> for T {}

impl<'a, T: Element> IntoGiven<'a> for T {
    fn into_given(self) -> Given<'a> {
        Form::Value(Stored::owning(Arg::value(&self)), T::LAYOUT).into()
    }
}

impl<'a, 'b: 'a> IntoGiven<'a> for &'b [u8] {
    fn into_given(self) -> Given<'a> {
        Form::Bytes(self).into()
    }
}

impl<'a, 'b: 'a, const N: usize> IntoGiven<'a> for &'b [u8; N] {
    fn into_given(self) -> Given<'a> {
        Form::Bytes(self).into()
    }
}

impl<'a> IntoGiven<'a> for Local {
    fn into_given(self) -> Given<'a> {
        Form::Local(Arg::Local(self.0)).into()
    }
}

// With a second impl for `Option`, a plain `None` would have no type.
impl<'a> IntoGiven<'a> for Option<Infallible> {
    fn into_given(self) -> Given<'a> {
        Form::Null.into()
    }
}

impl<'a, 'b: 'a> IntoGiven<'a> for &'b Sampler {
    fn into_given(self) -> Given<'a> {
        Form::Sampler(self.as_arg()).into()
    }
}

impl<'a, 'b: 'a> IntoGiven<'a> for &'b ocl::Sampler {
    fn into_given(self) -> Given<'a> {
        Form::Sampler(self.as_arg()).into()
    }
}

/// Makes `&` and `&mut` of a kind of memory arguments.
macro_rules! memory {
    ($([$($generics:tt)*] $memory:ty $(where $hold:ident)?, |$it:ident| $form:expr;)*) => {$(
        impl<'a, 'b: 'a, $($generics)*> IntoGiven<'a> for &'b $memory {
            fn into_given(self) -> Given<'a> {
                let $it = self;
                $form.into()
            }
        }

        impl<'a, 'b: 'a, $($generics)*> IntoGiven<'a> for &'b mut $memory $(where $hold: Mutable)? {
            fn into_given(self) -> Given<'a> {
                Given { mutable: true, ..<&'b $memory>::into_given(self) }
            }
        }
    )*};
}

memory! {
    [T: Element, A: Access, H] Buffer<T, A, H> where H,
        |buffer| Form::Buffer(Pointer { arg: buffer.as_arg(), element: T::LAYOUT, flags: A::FLAGS });
    [T: OclElement] ocl::Buffer<T>,
        |buffer| Form::Buffer(Pointer { arg: buffer.as_arg(), element: T::Ours::LAYOUT, flags: MemFlags::empty() });
    [T: Element, A: Access, H] Matrix<T, A, H> where H,
        |matrix| Form::Matrix(Pointer { arg: matrix.untyped().0, element: T::LAYOUT, flags: A::FLAGS }, &matrix.frame);
    [S, P, A, H] Image<S, P, A, H> where H, |image| Form::Image(&image.surface);
    [T: ocl::OclPrm] ocl::Image<T>, |image| Form::ForeignImage(image.as_core());
}

impl fmt::Display for Form<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Value(_, layout) => write!(f, "a value of `{}`", layout.name),
            Self::Bytes(bytes) => write!(f, "{} raw bytes", bytes.len()),
            Self::Local(_) => f.write_str("local memory"),
            Self::Null => f.write_str("`None`, which is for a pointer marked `//@ optional`"),
            Self::Buffer(pointer) => write!(f, "a buffer of `{}`", pointer.element.name),
            Self::Matrix(pointer, _) => write!(f, "a matrix of `{}`", pointer.element.name),
            Self::Image(_) | Self::ForeignImage(_) => f.write_str("an image"),
            Self::Sampler(_) => f.write_str("a sampler"),
        }
    }
}
