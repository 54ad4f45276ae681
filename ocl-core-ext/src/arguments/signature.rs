//! Checks at run time what the compiler checks for a typed kernel: that an argument suits its parameter.

use std::fmt;

use ocl_core_ext_compiler::contract::{Contract, MatrixParams, Param, Role, Supply};
use ocl_core_ext_compiler::{ImageAccess, ParamType, Scalar, Type};

use super::borrowed::Arg;
use super::facts;
use super::image_type::{ImageParam, ImageType};
use super::layouts::device_layout;
use super::matrices::require_slices;
use super::owned::OwnedArg;
use crate::driver::{Error, MemFlags, Result};
use crate::memory::image::Surface;
use crate::memory::matrix::Frame;
use crate::types::layout::{Layout, Shape};

/// A kernel's parameters with their types.
pub(crate) struct Signature {
    pub contract: Contract,
    types: Vec<Expected>,
}

/// What a parameter's role leaves open of its type.
#[derive(Clone, Copy)]
enum Expected {
    /// The layout of a value or a pointee.
    Layout(&'static Layout),
    Image(ImageParam),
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
            } => Expected::Image(ImageParam {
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

    /// The place in `args`, which has an entry per parameter, for the argument of one that a caller sets.
    pub fn destination<'s, 'a>(
        &'s self,
        index: usize,
        args: &'s mut [OwnedArg<'a>],
    ) -> Result<Destination<'s, 'a>> {
        let destination = Destination {
            contract: &self.contract,
            expected: self.types[index],
            index,
            args,
        };
        match destination.param().supply {
            Supply::Caller | Supply::Static => Ok(destination),
            Supply::Computed | Supply::Matrix => {
                Err(destination.refuse("gets its value from an annotation, and takes no argument"))
            }
        }
    }
}

/// What the Rust type of a buffer or a matrix vouches for.
#[derive(Clone, Copy)]
pub(super) struct MemoryType {
    pub element: &'static Layout,
    pub access: MemFlags,
    /// Whether it is borrowed by `&mut`.
    pub is_mut: bool,
}

/// One parameter, about to get its argument.
///
/// There is a method for each kind of argument. It checks the argument, writes it for the parameters
/// that it fills, and returns the index after those, apart from the ones that an annotation fills.
pub struct Destination<'s, 'a> {
    contract: &'s Contract,
    expected: Expected,
    index: usize,
    args: &'s mut [OwnedArg<'a>],
}

impl<'s, 'a> Destination<'s, 'a> {
    pub(super) fn value(self, value: Arg<'_>, layout: &Layout) -> Result<usize> {
        let given = format_args!("a value of `{}`", layout.name);
        if !matches!(self.param().role, Role::Integer(..) | Role::Value(_)) {
            return Err(self.cannot_take(given));
        }
        self.args[self.index] = match self.expected {
            Expected::Layout(vector) if layout.is_lanes_of(vector) => {
                OwnedArg::padded(value, vector.size)
            }
            _ => (self.require_layout(layout, given)).map(|()| OwnedArg::owning(value))?,
        };
        Ok(self.index + 1)
    }

    pub(super) fn raw_bytes(self, bytes: &'a [u8]) -> Result<usize> {
        let len = bytes.len();
        let given = format_args!("{len} raw bytes");
        match (self.param().role, self.expected) {
            (Role::Integer(..) | Role::Value(_), Expected::Layout(layout)) => match layout.size {
                size if size == bytes.len() => self.accept(Arg::bytes(bytes)),
                size => Err(self.refuse(format_args!("has {size} bytes, and cannot take {given}"))),
            },
            _ => Err(self.cannot_take(given)),
        }
    }

    pub(super) fn local(self, len: usize) -> Result<usize> {
        match self.param().role {
            Role::Local(_) => self.accept(Arg::Local(len)),
            _ => Err(self.cannot_take("local memory")),
        }
    }

    pub(super) fn null(self) -> Result<usize> {
        match self.param().role {
            Role::Buffer { optional: true, .. } => self.accept(Arg::Null),
            _ => Err(self.cannot_take("`None`, which is for a pointer marked `//@ optional`")),
        }
    }

    pub(super) fn sampler(self, sampler: Arg<'a>) -> Result<usize> {
        match self.param().role {
            Role::Sampler => self.accept(sampler),
            _ => Err(self.cannot_take("a sampler")),
        }
    }

    pub(super) fn buffer(self, buffer: Arg<'a>, ty: MemoryType) -> Result<usize> {
        let given = format_args!("a buffer of `{}`", ty.element.name);
        let Role::Buffer { written, .. } = self.param().role else {
            return Err(self.cannot_take(given));
        };
        if self.annotated().is_some() {
            return Err(self.refuse(format_args!("is a `//@ matrix`, and cannot take {given}")));
        }
        self.require_layout(ty.element, given)?;
        self.require_access(written, ty, "buffer")?;
        self.accept(buffer)
    }

    pub(super) fn matrix(self, pointer: Arg<'a>, frame: &Frame, ty: MemoryType) -> Result<usize> {
        let given = format_args!("a matrix of `{}`", ty.element.name);
        let Role::Buffer { written, .. } = self.param().role else {
            return Err(self.cannot_take(given));
        };
        // OpenCV's kernels point to bytes, whatever the element is.
        if !matches!(
            self.expected,
            Expected::Layout(Layout { name: "uchar", .. })
        ) {
            self.require_layout(ty.element, given)?;
        }
        self.require_access(written, ty, "matrix")?;
        let (places, following) = match self.annotated() {
            Some(matrix) => {
                require_slices(frame, matrix.parts.map(|part| part.is_some()))
                    .map_err(|why| self.refuse(why))?;
                (matrix.parts, 0)
            }
            None => (self.following(frame)?, frame.form().len()),
        };
        let (contract, values) = (self.contract, frame.parts());
        let parts = (0..)
            .zip(places)
            .filter_map(|(part, place)| Some((part, place?)));
        for (part, place) in parts.clone() {
            facts::matrix_part(contract, &contract.params[place], part, values[part])?;
        }
        for (part, place) in parts {
            self.args[place] = OwnedArg::Plain(Arg::Part(part, values[part]));
        }
        self.accept(pointer).map(|next| next + following)
    }

    pub(super) fn image(self, surface: &'a Surface, is_mut: bool) -> Result<usize> {
        let param = self.image_param()?;
        (param.check(ImageType::of(surface))).map_err(|why| self.refuse(why))?;
        self.require_borrow(param.access != ImageAccess::ReadOnly, is_mut, "an image")?;
        self.accept(Arg::Image(surface, param))
    }

    pub(super) fn foreign_image(self, mem: &'a ocl::core::Mem, is_mut: bool) -> Result<usize> {
        let param = self.image_param()?;
        self.require_borrow(param.access != ImageAccess::ReadOnly, is_mut, "an image")?;
        self.accept(Arg::ForeignImage(mem, param))
    }

    fn param(&self) -> &'s Param {
        &self.contract.params[self.index]
    }

    fn accept(self, arg: Arg<'a>) -> Result<usize> {
        self.args[self.index] = OwnedArg::Plain(arg);
        Ok(self.index + 1)
    }

    fn refuse(&self, why: impl fmt::Display) -> Error {
        let (param, kernel) = (&self.param().declaration, &self.contract.name);
        Error::invalid(format_args!("`{param}` of `{kernel}` {why}"))
    }

    fn cannot_take(&self, given: impl fmt::Display) -> Error {
        self.refuse(format_args!("cannot take {given}"))
    }

    fn image_param(&self) -> Result<ImageParam> {
        match self.expected {
            Expected::Image(param) => Ok(param),
            _ => Err(self.cannot_take("an image")),
        }
    }

    fn annotated(&self) -> Option<&'s MatrixParams> {
        (self.contract.matrices.iter()).find(|matrix| matrix.pointer == self.index)
    }

    fn require_layout(&self, ours: &Layout, given: fmt::Arguments<'_>) -> Result<()> {
        match self.expected {
            Expected::Layout(theirs) if !ours.matches(theirs) => {
                Err(match (&ours.shape, &theirs.shape, ours.mismatch(theirs)) {
                    (Shape::Struct(_), Shape::Struct(_), Some(field)) => {
                        self.cannot_take(format_args!("{given}: {field}"))
                    }
                    _ => self.cannot_take(given),
                })
            }
            _ => Ok(()),
        }
    }

    fn require_access(&self, written: bool, ty: MemoryType, kind: &str) -> Result<()> {
        match (written, ty.access) {
            (true, MemFlags::READ_ONLY) => Err(self.refuse(format_args!(
                "is written, and cannot take a `ReadOnly` {kind}"
            ))),
            (false, MemFlags::WRITE_ONLY) => Err(self.refuse(format_args!(
                "is read, and cannot take a `WriteOnly` {kind}"
            ))),
            _ => self.require_borrow(written, ty.is_mut, format_args!("a {kind}")),
        }
    }

    fn require_borrow(&self, written: bool, is_mut: bool, what: impl fmt::Display) -> Result<()> {
        match written && !is_mut {
            true => Err(self.refuse(format_args!(
                "is written, so it takes `&mut` of {what} and not `&`"
            ))),
            false => Ok(()),
        }
    }

    /// The places of a matrix's parts right after its pointer, if the parameters there can take them.
    fn following(&self, frame: &Frame) -> Result<[Option<usize>; 6]> {
        let mut places = [None; 6];
        for (place, &part) in (self.index + 1..).zip(frame.form()) {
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
            return Err(self.refuse(format_args!(
                "is given a matrix that needs an `int` for its {}, but {obstacle}; `no_size` and `ptr_only` pick shorter forms",
                Frame::PARTS[part]
            )));
        }
        Ok(places)
    }
}
