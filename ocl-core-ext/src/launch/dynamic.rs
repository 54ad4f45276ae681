//! Checks at run time what the compiler checks for a typed kernel: that an argument suits its parameter.

use ocl_core_ext_compiler::contract::{Contract, MatrixParams, Role, Supply};
use ocl_core_ext_compiler::{ImageAccess, ParamType, Scalar, Type};

use super::argument::Arg;
use super::bind;
pub use super::given::{Argument, Given, IntoGiven};
use super::given::{Form, Pointer};
use super::images::{Offered, Wanted};
use super::interned::device_layout;
use super::matrices::require_slices;
use super::stored::Stored;
use crate::driver::{Error, MemFlags, Result};
use crate::memory::matrix::Frame;
use crate::types::layout::{Layout, Shape};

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
    types: Vec<Expected>,
}

/// What a parameter's role leaves open of its type.
#[derive(Clone, Copy)]
enum Expected {
    /// The layout of a value or a pointee.
    Layout(&'static Layout),
    Image(Wanted),
    /// A pointer to `void`, or a sampler.
    Anything,
}

impl Signature {
    pub fn new(contract: &Contract) -> Self {
        let types = contract.params.iter().map(|param| match param.ty {
            ParamType::Pointer {
                pointee: Type::Void,
                ..
            }
            | ParamType::Sampler => Expected::Anything,
            ParamType::Image {
                shape,
                access,
                class,
            } => Expected::Image(Wanted {
                shape,
                access,
                class,
            }),
            ParamType::Value(ref ty)
            | ParamType::Pointer {
                pointee: ref ty, ..
            } => Expected::Layout(device_layout(ty)),
        });
        Self {
            contract: contract.clone(),
            types: types.collect(),
        }
    }

    /// Checks an argument, and writes it to the places of the parameters that it fills. Returns the
    /// index after those, apart from the ones that an annotation fills.
    pub fn place<'a>(
        &self,
        index: usize,
        given: Given<'a>,
        args: &mut [Stored<'a>],
    ) -> Result<usize> {
        let contract = &self.contract;
        let refuse = |why| {
            Error::invalid(format_args!(
                "`{}` of `{}` {why}",
                contract.params[index].declaration, contract.name
            ))
        };
        self.check(index, &given).map_err(refuse)?;
        let mut next = index + 1;
        let arg = match (given.form, self.types[index]) {
            (Form::Value(value, _), _) => {
                args[index] = value;
                return Ok(next);
            }
            (Form::Local(arg) | Form::Sampler(arg), _) => arg,
            (Form::Buffer(pointer), _) => pointer.arg,
            (Form::Bytes(bytes), _) => Arg::bytes(bytes),
            (Form::Image(surface), Expected::Image(wanted)) => Arg::Image(surface, wanted),
            (Form::ForeignImage(mem), Expected::Image(wanted)) => Arg::ForeignImage(mem, wanted),
            (Form::Null, _) => Arg::Null,
            (form @ (Form::Image(_) | Form::ForeignImage(_)), _) => {
                return Err(refuse(format!("cannot take {form}")));
            }
            (Form::Matrix(pointer, frame), _) => {
                let places = match self.annotated(index) {
                    Some(matrix) => {
                        require_slices(frame, matrix.parts.map(|part| part.is_some()))
                            .map_err(|why| refuse(why.into()))?;
                        matrix.parts
                    }
                    None => {
                        next += frame.form().len();
                        self.following(index, frame).map_err(refuse)?
                    }
                };
                let values = frame.parts();
                let parts = (0..)
                    .zip(places)
                    .filter_map(|(part, place)| Some((part, place?)));
                for (part, place) in parts.clone() {
                    bind::matrix_part(contract, &contract.params[place], part, values[part])?;
                }
                parts.for_each(|(part, place)| {
                    args[place] = Stored::Lent(Arg::Part(part, values[part]))
                });
                pointer.arg
            }
        };
        args[index] = Stored::Lent(arg);
        Ok(next)
    }

    fn annotated(&self, pointer: usize) -> Option<&MatrixParams> {
        self.contract
            .matrices
            .iter()
            .find(|matrix| matrix.pointer == pointer)
    }

    /// The places of a matrix's parts right after its pointer, if the parameters there can take them.
    fn following(&self, pointer: usize, frame: &Frame) -> Result<[Option<usize>; 6], String> {
        let mut places = [None; 6];
        for (place, &part) in (pointer + 1..).zip(frame.form()) {
            let obstacle = match self.contract.params.get(place) {
                None => "the kernel has no more parameters".into(),
                Some(param)
                    if !matches!(param.role, Role::Integer(Scalar::Int | Scalar::Uint, 1)) =>
                {
                    format!("the next parameter is `{}`", param.declaration)
                }
                Some(param) if matches!(param.supply, Supply::Computed | Supply::Matrix) => {
                    format!("`{}` gets its value from an annotation", param.declaration)
                }
                Some(_) => {
                    places[part] = Some(place);
                    continue;
                }
            };
            return Err(format!(
                "is given a matrix that needs an `int` for its {}, but {obstacle}; `no_size` and `ptr_only` pick shorter forms",
                Frame::PARTS[part]
            ));
        }
        Ok(places)
    }

    fn check(&self, index: usize, given: &Given<'_>) -> Result<(), String> {
        let param = &self.contract.params[index];
        let refusal = || format!("cannot take {}", given.form);
        let expected = *self.types.get(index).ok_or_else(refusal)?;
        let same = |ours: &Layout| match expected {
            Expected::Layout(theirs) if !ours.matches(theirs) => {
                Err(match (&ours.shape, &theirs.shape, ours.mismatch(theirs)) {
                    (Shape::Struct(_), Shape::Struct(_), Some(field)) => {
                        format!("{}: {field}", refusal())
                    }
                    _ => refusal(),
                })
            }
            _ => Ok(()),
        };
        let borrowed = |written: bool, article: &str, kind: &str| match written && !given.mutable {
            true => Err(format!(
                "is written, so it takes `&mut` of {article} {kind} and not `&`"
            )),
            false => Ok(()),
        };
        let allowed =
            |pointer: &Pointer<'_>, written: bool, kind: &str| match (written, pointer.flags) {
                (true, MemFlags::READ_ONLY) => {
                    Err(format!("is written, and cannot take a `ReadOnly` {kind}"))
                }
                (false, MemFlags::WRITE_ONLY) => {
                    Err(format!("is read, and cannot take a `WriteOnly` {kind}"))
                }
                _ => borrowed(written, "a", kind),
            };
        if matches!(param.supply, Supply::Computed | Supply::Matrix) {
            return Err("gets its value from an annotation, and takes no argument".into());
        }
        match (param.role, &given.form, expected) {
            (Role::Integer(..) | Role::Value(_), Form::Value(_, ours), _) => same(ours),
            (Role::Integer(..) | Role::Value(_), Form::Bytes(bytes), Expected::Layout(layout)) => {
                match layout.size {
                    size if size == bytes.len() => Ok(()),
                    size => Err(format!("has {size} bytes, and {}", refusal())),
                }
            }
            (Role::Local(_), Form::Local(_), _) | (Role::Sampler, Form::Sampler(_), _) => Ok(()),
            (Role::Buffer { optional: true, .. }, Form::Null, _) => Ok(()),
            (Role::Buffer { .. }, Form::Buffer(_), _) if self.annotated(index).is_some() => {
                Err(format!("is a `//@ matrix`, and {}", refusal()))
            }
            (Role::Buffer { written, .. }, Form::Buffer(pointer), _) => {
                same(pointer.element)?;
                allowed(pointer, written, "buffer")
            }
            (Role::Buffer { written, .. }, Form::Matrix(pointer, _), _) => {
                // OpenCV's kernels point to bytes, whatever the element is.
                if !matches!(expected, Expected::Layout(Layout { name: "uchar", .. })) {
                    same(pointer.element)?;
                }
                allowed(pointer, written, "matrix")
            }
            (_, Form::Image(surface), Expected::Image(wanted)) => {
                wanted.check(Offered::of(surface))?;
                borrowed(wanted.access != ImageAccess::ReadOnly, "an", "image")
            }
            (_, Form::ForeignImage(_), Expected::Image(wanted)) => {
                borrowed(wanted.access != ImageAccess::ReadOnly, "an", "image")
            }
            _ => Err(refusal()),
        }
    }
}
