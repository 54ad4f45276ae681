//! What a kernel found at run time takes, and how its parameters are named.

use std::convert::Infallible;

use ocl_core_ext_compiler::contract::Contract;

use super::borrowed::{Arg, AsArg};
use super::buffers::Local;
use super::foreign::OclElement;
use super::matrices::AsMatrix;
use super::signature::{Destination, MemoryType};
use crate::driver::{Error, MemFlags, Result};
use crate::memory::{Access, Buffer, Image, Matrix, Mutable, Sampler};
use crate::types::Element;

/// Seals [`ParamKey`].
pub trait FindParam {
    /// The parameter's index.
    fn find(&self, contract: &Contract) -> Result<usize>;
}

/// A parameter's index (`usize`) or name (`&str`). See [`Call`](crate::Call) for an example.
pub trait ParamKey: FindParam {}

impl ParamKey for usize {}
impl ParamKey for &str {}

impl FindParam for usize {
    fn find(&self, contract: &Contract) -> Result<usize> {
        let (kernel, count) = (&contract.name, contract.params.len());
        let beyond = || {
            Error::invalid(format_args!(
                "`{kernel}` has {count} parameters, so none has the index {self}"
            ))
        };
        Some(*self)
            .filter(|&index| index < count)
            .ok_or_else(beyond)
    }
}

impl FindParam for &str {
    fn find(&self, contract: &Contract) -> Result<usize> {
        contract
            .params
            .iter()
            .position(|param| param.name == *self)
            .ok_or_else(|| {
                let names: Vec<_> = contract.params.iter().map(|param| &*param.name).collect();
                Error::invalid(format_args!(
                    "`{}` has no parameter `{self}`; its parameters are [{}]",
                    contract.name,
                    names.join(", ")
                ))
            })
    }
}

/// Seals [`Argument`].
pub trait Pass<'a> {
    /// Offers the argument to a parameter, and returns the index of the next.
    fn pass(self, to: Destination<'_, 'a>) -> Result<usize>;
}

/// What a kernel found at run time takes: all that a typed kernel does, and `&[u8]` as the raw bytes
/// of a by-value parameter of exactly that size. An optional pointer takes `None`, or a buffer as any
/// pointer does. See [`Call`](crate::Call) for an example.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a kernel's argument",
    note = "pass a value that is an `Element`, `&` or `&mut` of a buffer, an image or a matrix, `&` of a sampler, a `Local`, or `None`"
)]
pub trait Argument<'a>: Pass<'a> {}

#[diagnostic::do_not_recommend]
impl<'a, T: Pass<'a>> Argument<'a> for T {}

impl<'a, T: Element> Pass<'a> for T {
    fn pass(self, to: Destination<'_, 'a>) -> Result<usize> {
        to.value(Arg::value(&self), T::LAYOUT)
    }
}

impl<'a, 'b: 'a> Pass<'a> for &'b [u8] {
    fn pass(self, to: Destination<'_, 'a>) -> Result<usize> {
        to.raw_bytes(self)
    }
}

impl<'a, 'b: 'a, const N: usize> Pass<'a> for &'b [u8; N] {
    fn pass(self, to: Destination<'_, 'a>) -> Result<usize> {
        to.raw_bytes(self)
    }
}

impl<'a> Pass<'a> for Local {
    fn pass(self, to: Destination<'_, 'a>) -> Result<usize> {
        to.local(self.0)
    }
}

// With a second impl for `Option`, a plain `None` would have no type.
impl<'a> Pass<'a> for Option<Infallible> {
    fn pass(self, to: Destination<'_, 'a>) -> Result<usize> {
        to.null()
    }
}

impl<'a, 'b: 'a> Pass<'a> for &'b Sampler {
    fn pass(self, to: Destination<'_, 'a>) -> Result<usize> {
        to.sampler(self.as_arg())
    }
}

impl<'a, 'b: 'a> Pass<'a> for &'b ocl::Sampler {
    fn pass(self, to: Destination<'_, 'a>) -> Result<usize> {
        to.sampler(self.as_arg())
    }
}

/// Makes `&` and `&mut` of a kind of memory arguments.
macro_rules! memory {
    ($([$($generics:tt)*] $memory:ty $(where $hold:ident)?, |$it:ident, $to:ident, $is_mut:ident| $pass:expr;)*) => {$(
        impl<'a, 'b: 'a, $($generics)*> Pass<'a> for &'b $memory {
            fn pass(self, $to: Destination<'_, 'a>) -> Result<usize> {
                let ($it, $is_mut) = (self, false);
                $pass
            }
        }

        impl<'a, 'b: 'a, $($generics)*> Pass<'a> for &'b mut $memory $(where $hold: Mutable)? {
            fn pass(self, $to: Destination<'_, 'a>) -> Result<usize> {
                let ($it, $is_mut) = (&*self, true);
                $pass
            }
        }
    )*};
}

memory! {
    [T: Element, A: Access, H] Buffer<T, A, H> where H, |buffer, to, is_mut|
        to.buffer(buffer.as_arg(), MemoryType { element: T::LAYOUT, access: A::FLAGS, is_mut });
    [T: OclElement] ocl::Buffer<T>, |buffer, to, is_mut|
        to.buffer(buffer.as_arg(), MemoryType { element: T::Ours::LAYOUT, access: MemFlags::empty(), is_mut });
    [T: Element, A: Access, H] Matrix<T, A, H> where H, |matrix, to, is_mut|
        to.matrix(matrix.untyped().0, &matrix.frame, MemoryType { element: T::LAYOUT, access: A::FLAGS, is_mut });
    [S, P, A, H] Image<S, P, A, H> where H, |image, to, is_mut| to.image(&image.surface, is_mut);
    [T: ocl::OclPrm] ocl::Image<T>, |image, to, is_mut| to.foreign_image(image.as_core(), is_mut);
}
