//! Checks at run time what the compiler checks for a typed kernel: that an argument suits its parameter.

use std::borrow::Cow;

use ocl_core_ext_syntax::contract::{Contract, Role, Supply};
use ocl_core_ext_syntax::{ParamType, Parameter, Type};

use super::argument::{Arg, AsArg, Local};
use super::interned::device_layout;
use crate::driver::{Error, Result};
use crate::memory::{Access, Buffer};
use crate::types::layout::{Layout, Shape};
use crate::types::{Element, bytes_of};

/// An argument with its type.
pub struct Given<'a> {
    arg: Arg<'a>,
    ty: GivenType,
}

enum GivenType {
    Value(&'static Layout),
    Bytes(usize),
    Local,
    Buffer {
        element: &'static Layout,
        mutable: bool,
        flags: u64,
    },
}

/// Seals [`Argument`].
pub trait IntoGiven<'a> {
    /// The argument with its type.
    fn into_given(self) -> Given<'a>;
}

/// What a kernel found at run time takes: all that a typed kernel does, and `&[u8]` as the raw bytes
/// of a by-value parameter of exactly that size. See [`Call`](crate::Call) for an example.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a kernel's argument",
    note = "pass a value that is an `Element`, `&` or `&mut` of a buffer, or a `Local`"
)]
pub trait Argument<'a>: IntoGiven<'a> {}

#[diagnostic::do_not_recommend]
impl<'a, T: IntoGiven<'a>> Argument<'a> for T {}

impl<'a, T: Element> IntoGiven<'a> for T {
    fn into_given(self) -> Given<'a> {
        Given {
            arg: Arg::Value(Cow::Owned(bytes_of(&[self]).to_vec())),
            ty: GivenType::Value(T::LAYOUT),
        }
    }
}

impl<'a, 'b: 'a> IntoGiven<'a> for &'b [u8] {
    fn into_given(self) -> Given<'a> {
        Given {
            arg: Arg::Value(Cow::Borrowed(self)),
            ty: GivenType::Bytes(self.len()),
        }
    }
}

impl<'a, 'b: 'a, const N: usize> IntoGiven<'a> for &'b [u8; N] {
    fn into_given(self) -> Given<'a> {
        self.as_slice().into_given()
    }
}

impl<'a> IntoGiven<'a> for Local {
    fn into_given(self) -> Given<'a> {
        Given {
            arg: self.as_arg().into_owned(),
            ty: GivenType::Local,
        }
    }
}

/// Makes `&` and `&mut` of a buffer of `T` arguments, given the flags that its type vouches for.
macro_rules! buffer_argument {
    ([$($generics:tt)*] $buffer:ty, $flags:expr) => {
        buffer_argument!(@ [$($generics)*] &'b $buffer, false, $flags);
        buffer_argument!(@ [$($generics)*] &'b mut $buffer, true, $flags);
    };
    (@ [$($generics:tt)*] $reference:ty, $mutable:literal, $flags:expr) => {
        impl<'a, 'b: 'a, $($generics)*> IntoGiven<'a> for $reference {
            fn into_given(self) -> Given<'a> {
                let ty = GivenType::Buffer { element: T::LAYOUT, mutable: $mutable, flags: $flags };
                Given { arg: AsArg::as_arg(self), ty }
            }
        }
    };
}

buffer_argument!([T: Element, A: Access] Buffer<T, A>, A::FLAGS);
buffer_argument!([T: Element + ocl::OclPrm] ocl::Buffer<T>, 0);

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

/// A kernel's parameters with their types.
pub(super) struct Signature {
    pub contract: Contract,
    /// The layout of each value and each pointee but `void`.
    layouts: Vec<Option<&'static Layout>>,
}

impl Signature {
    pub fn new(contract: &Contract, params: &[Parameter]) -> Self {
        let layouts = params.iter().map(|param| match &param.ty {
            ParamType::Pointer {
                pointee: Type::Void,
                ..
            }
            | ParamType::Image { .. }
            | ParamType::Sampler => None,
            ParamType::Value(ty) | ParamType::Pointer { pointee: ty, .. } => {
                Some(device_layout(ty))
            }
        });
        Self {
            contract: contract.clone(),
            layouts: layouts.collect(),
        }
    }

    /// Checks an argument, and writes it to its parameter's place. Returns the index after it.
    pub fn place<'a>(&self, index: usize, given: Given<'a>, args: &mut [Arg<'a>]) -> Result<usize> {
        let param = &self.contract.params[index];
        self.check(index, &given.ty).map_err(|why| {
            Error::invalid(format_args!(
                "`{}` of `{}` {why}",
                param.declaration, self.contract.name
            ))
        })?;
        args[index] = given.arg;
        Ok(index + 1)
    }

    fn check(&self, index: usize, given: &GivenType) -> Result<(), String> {
        let param = &self.contract.params[index];
        let refusal = || format!("cannot take {given}");
        let wanted = self.layouts.get(index).ok_or_else(refusal)?;
        let same = |ours: &Layout| match wanted {
            Some(theirs) if !ours.matches(theirs) => {
                Err(match (&ours.shape, &theirs.shape, ours.mismatch(theirs)) {
                    (Shape::Struct(_), Shape::Struct(_), Some(field)) => {
                        format!("{}: {field}", refusal())
                    }
                    _ => refusal(),
                })
            }
            _ => Ok(()),
        };
        if matches!(param.supply, Supply::Computed | Supply::Matrix) {
            return Err("gets its value from an annotation, and takes no argument".into());
        }
        match (param.role, given) {
            (Role::Integer(..) | Role::Value(_), GivenType::Value(ours)) => same(ours),
            (Role::Integer(..) | Role::Value(_), &GivenType::Bytes(len)) => {
                match wanted.map_or(0, |layout| layout.size) {
                    size if size == len => Ok(()),
                    size => Err(format!("has {size} bytes, and {}", refusal())),
                }
            }
            (Role::Local(_), GivenType::Local) => Ok(()),
            (
                Role::Buffer { written, .. },
                &GivenType::Buffer {
                    element,
                    mutable,
                    flags,
                },
            ) => {
                same(element)?;
                match (written, flags) {
                    (true, ocl::ffi::CL_MEM_READ_ONLY) => {
                        Err("is written, and cannot take a `ReadOnly` buffer".into())
                    }
                    (false, ocl::ffi::CL_MEM_WRITE_ONLY) => {
                        Err("is read, and cannot take a `WriteOnly` buffer".into())
                    }
                    (true, _) if !mutable => {
                        Err("is written, so it takes `&mut` of a buffer and not `&`".into())
                    }
                    _ => Ok(()),
                }
            }
            _ => Err(refusal()),
        }
    }
}

impl std::fmt::Display for GivenType {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Value(layout) => write!(f, "a value of `{}`", layout.name),
            Self::Bytes(len) => write!(f, "{len} raw bytes"),
            Self::Local => f.write_str("local memory"),
            Self::Buffer { element, .. } => write!(f, "a buffer of `{}`", element.name),
        }
    }
}
