//! One parameter of a kernel: whether OpenCL allows it, and what the host must pass.

use std::collections::HashMap;

use super::export::{Exporter, Site};
use crate::contract::{Param, Role, Supply};
use crate::parse::{Assumptions, CType, Shape, Space, Variable};
use crate::text::Problem;
use crate::{AddressSpace, ImageAccess, ImageShape, ParamType, Type};

/// Judges parameters, and remembers the types that they use.
#[derive(Default)]
pub(super) struct Signatures {
    exporter: Exporter,
    /// For each record, the type in it that cannot be passed by value.
    forbidden: HashMap<usize, Option<&'static str>>,
}

impl Signatures {
    /// The type of a parameter, and what its layout rests on.
    pub(super) fn parameter(
        &mut self,
        site: &Site<'_>,
        param: &Variable,
        name: &str,
    ) -> Result<(ParamType, Assumptions), Problem> {
        let (ty, symbols) = (&param.ty, &site.program.symbols);
        let refuse =
            |reason: &str| Problem::at(site.place, format!("the parameter `{name}` {reason}"));
        let none = Assumptions::default();
        let pointee = match &ty.shape {
            Shape::Unknown(problem) => return Err(Problem::clone(problem)),
            Shape::Pointer(pointee) => pointee,
            Shape::Sampler => return Ok((ParamType::Sampler, none)),
            Shape::Image(shape) => {
                let access = ty.qualifiers.access.unwrap_or(ImageAccess::ReadOnly);
                return Ok((
                    ParamType::Image {
                        shape: *shape,
                        access,
                        class: None,
                    },
                    none,
                ));
            }
            Shape::Opaque(type_name) => {
                return Err(refuse(&format!(
                    "has the type `{}`, which is not supported",
                    symbols.text(*type_name)
                )));
            }
            _ if !matches!(ty.qualifiers.space, None | Some(Space::Private)) => {
                return Err(
                    refuse("has an address space, but is no pointer").note("is a `*` missing?")
                );
            }
            _ => {
                let (value, assumptions) = self.sized(site, ty, name)?;
                return match self.forbidden_by_value(site, ty) {
                    Some(found) => Err(by_value(
                        site,
                        name,
                        found,
                        matches!(ty.shape, Shape::Record(_)),
                    )),
                    None => Ok((ParamType::Value(value), assumptions)),
                };
            }
        };
        let (target, assumptions) = match pointee.shape {
            Shape::Void => (Type::Void, none),
            Shape::Pointer(_) => {
                return Err(refuse(
                    "is a pointer to a pointer, which a kernel cannot take",
                ));
            }
            _ => self.sized(site, pointee, name)?,
        };
        let space = match pointee.qualifiers.space {
            Some(Space::Global) => AddressSpace::Global,
            Some(Space::Constant) => AddressSpace::Constant,
            Some(Space::Local) => AddressSpace::Local,
            _ => {
                return Err(refuse(
                    "must point to `global`, `constant` or `local` memory",
                ));
            }
        };
        let is_const = pointee.qualifiers.is_const || space == AddressSpace::Constant;
        Ok((
            ParamType::Pointer {
                space,
                pointee: target,
                is_const,
            },
            assumptions,
        ))
    }

    fn sized(
        &mut self,
        site: &Site<'_>,
        ty: &CType,
        name: &str,
    ) -> Result<(Type, Assumptions), Problem> {
        let layout = site.scope.layout(ty, site.place, &site.program.symbols)?;
        if layout.size == 0 {
            return Err(Problem::at(
                site.place,
                format!("the type of the parameter `{name}` is empty"),
            ));
        }
        Ok((
            self.exporter.export(site, ty, &format!("{name}_t"))?,
            layout.assumptions,
        ))
    }

    fn forbidden_by_value(&mut self, site: &Site<'_>, ty: &CType) -> Option<&'static str> {
        match &ty.shape {
            Shape::Bool => Some("bool"),
            Shape::Size(name, _) => Some(name),
            Shape::Array(element, _) => self.forbidden_by_value(site, element),
            Shape::Record(index) => {
                if let Some(known) = self.forbidden.get(index) {
                    return *known;
                }
                let body = site.scope.records[*index].body.as_ref()?.as_ref().ok()?;
                let found = body
                    .members
                    .iter()
                    .find_map(|member| self.forbidden_by_value(site, &member.ty));
                self.forbidden.insert(*index, found);
                found
            }
            _ => None,
        }
    }
}

fn by_value(site: &Site<'_>, name: &str, found: &str, in_record: bool) -> Problem {
    let verb = if in_record { "holds" } else { "is" };
    let instead = match found {
        "bool" => "`uchar` or `int`",
        "size_t" | "uintptr_t" => "`uint` or `ulong`",
        _ => "`int` or `long`",
    };
    Problem::at(site.place, format!("the parameter `{name}` {verb} a `{found}`, which a kernel cannot take by value"))
        .note(format!("OpenCL forbids it because its size may differ between the host and the device; use {instead}"))
}

/// A parameter as it is before any annotation.
pub(super) fn describe(name: &str, ty: &ParamType) -> Param {
    let (declaration, role) = match ty {
        ParamType::Value(value) => {
            let role = match value {
                Type::Scalar(scalar) if scalar.range().is_some() => Role::Integer(*scalar, 1),
                Type::Vector(scalar, lanes) if scalar.range().is_some() => {
                    Role::Integer(*scalar, *lanes)
                }
                Type::Enum(item) => Role::Integer(item.repr, 1),
                _ => Role::Value(value.size()),
            };
            (format!("{value} {name}"), role)
        }
        ParamType::Pointer {
            space,
            pointee,
            is_const,
        } => {
            let (element, constant) = (pointee.size(), *space == AddressSpace::Constant);
            let buffer = Role::Buffer {
                element,
                written: !is_const,
                constant,
                optional: false,
            };
            let (qualifiers, role) = match (space, is_const) {
                (AddressSpace::Global, false) => ("global", buffer),
                (AddressSpace::Global, true) => ("global const", buffer),
                (AddressSpace::Constant, _) => ("constant", buffer),
                (AddressSpace::Local, false) => ("local", Role::Local(element)),
                (AddressSpace::Local, true) => ("local const", Role::Local(element)),
            };
            let target = pointee.to_string();
            match target.split_once('[') {
                Some((base, bounds)) => (format!("{qualifiers} {base} (*{name})[{bounds}"), role),
                None => (format!("{qualifiers} {target} *{name}"), role),
            }
        }
        ParamType::Image { shape, access, .. } => {
            let access = match access {
                ImageAccess::ReadOnly => "read_only",
                ImageAccess::WriteOnly => "write_only",
                ImageAccess::ReadWrite => "read_write",
            };
            let shape = match shape {
                ImageShape::Image1d => "image1d_t",
                ImageShape::Image1dArray => "image1d_array_t",
                ImageShape::Image1dBuffer => "image1d_buffer_t",
                ImageShape::Image2d => "image2d_t",
                ImageShape::Image2dArray => "image2d_array_t",
                ImageShape::Image3d => "image3d_t",
            };
            (format!("{access} {shape} {name}"), Role::Image)
        }
        ParamType::Sampler => (format!("sampler_t {name}"), Role::Sampler),
    };
    Param {
        name: name.to_owned().into(),
        declaration: declaration.into(),
        ty: ty.clone(),
        role,
        supply: Supply::Caller,
    }
}
