//! One parameter of a kernel: whether OpenCL allows it, and what the host must pass.

use std::collections::HashMap;

use super::export::{Exporter, Site};
use crate::contract::{Member, Param, Role, Supply};
use crate::text::Problem;
use crate::tree::{self, Alias, Assumptions, Space, Ty};
use crate::{AddressSpace, ParamType, Type};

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
        ty: &tree::Type,
        name: &str,
    ) -> Result<(ParamType, Assumptions), Problem> {
        let refuse =
            |reason: &str| Problem::at(site.place, format!("the parameter `{name}` {reason}"));
        let none = Assumptions::default();
        let pointee = match &ty.ty {
            Ty::Unknown(Some(problem)) => return Err(Problem::clone(problem)),
            Ty::Pointer(pointee) => pointee,
            Ty::Sampler => return Ok((ParamType::Sampler, none)),
            &Ty::Image(shape, access) => {
                return Ok((
                    ParamType::Image {
                        shape,
                        access,
                        class: None,
                    },
                    none,
                ));
            }
            Ty::Opaque(name) => {
                return Err(
                    refuse(&format!("has the type `{name}`, which is not supported")).unmodelled(),
                );
            }
            _ if !matches!(ty.qualifiers.space, None | Some(Space::Private)) => {
                return Err(
                    refuse("has an address space, but is no pointer").note("is a `*` missing?")
                );
            }
            _ => {
                let (value, assumptions) = self.sized(site, ty, name)?;
                return match self.forbidden_by_value(ty) {
                    Some(found) => Err(by_value(site, name, found, matches!(ty.ty, Ty::Record(_)))),
                    None => Ok((ParamType::Value(value), assumptions)),
                };
            }
        };
        let (target, assumptions) = match pointee.ty {
            Ty::Void => (Type::Void, none),
            Ty::Pointer(_) => {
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
        ty: &tree::Type,
        name: &str,
    ) -> Result<(Type, Assumptions), Problem> {
        let layout = ty.layout(site.place)?;
        if layout.size == 0 {
            return Err(Problem::at(
                site.place,
                format!("the type of the parameter `{name}` is empty"),
            )
            .unmodelled());
        }
        Ok((
            self.exporter.export(site, ty, &format!("{name}_t"))?,
            layout.assumptions,
        ))
    }

    fn forbidden_by_value(&mut self, ty: &tree::Type) -> Option<&'static str> {
        match (&ty.ty, &ty.alias) {
            (Ty::Bool, _) => Some("bool"),
            (_, Alias::Size(name)) => Some(name),
            (Ty::Array(element, _), _) => self.forbidden_by_value(element),
            (Ty::Record(record), _) => {
                if let Some(known) = self.forbidden.get(&record.id) {
                    return *known;
                }
                let found = record
                    .body()?
                    .members
                    .iter()
                    .find_map(|member| self.forbidden_by_value(&member.ty));
                self.forbidden.insert(record.id, found);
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
            let (access, shape) = (access.name(), shape.name());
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

/// The most integers of one parameter that rules can use, and the longest array whose elements count.
const MAX_MEMBERS: usize = 64;
const MAX_ARRAY: usize = 16;

/// The integers within a parameter, if it is a struct.
pub(super) fn members(index: usize, param: &Param) -> Vec<Member> {
    let (mut found, mut pending) = (Vec::new(), Vec::new());
    if let ParamType::Value(ty @ Type::Record(_)) = &param.ty {
        pending.push((param.name.to_string(), 0, ty.clone()));
    }
    // A struct may hold any number of others that hold no integer.
    for _ in 0..16 * MAX_MEMBERS {
        let Some((name, offset, ty)) = pending.pop().filter(|_| found.len() < MAX_MEMBERS) else {
            break;
        };
        match ty {
            Type::Scalar(scalar) if !scalar.is_float() => found.push(Member {
                name: name.into(),
                param: index,
                offset,
                scalar,
            }),
            Type::Enum(item) => pending.push((name, offset, Type::Scalar(item.repr))),
            Type::Vector(scalar, lanes) => {
                let named = ["x", "y", "z", "w"]
                    .into_iter()
                    .take(lanes.into())
                    .enumerate()
                    .rev();
                pending.extend(named.map(|(lane, own)| {
                    (
                        format!("{name}.{own}"),
                        offset + lane * scalar.size(),
                        Type::Scalar(scalar),
                    )
                }));
            }
            Type::Array(element, len @ ..=MAX_ARRAY) => {
                pending.extend((0..len).rev().map(|at| {
                    (
                        format!("{name}[{at}]"),
                        offset + at * element.size(),
                        (*element).clone(),
                    )
                }));
            }
            Type::Record(record) if !record.is_union => {
                let fields = record.fields.iter().take(4 * MAX_MEMBERS).rev();
                pending.extend(fields.map(|field| {
                    (
                        format!("{name}.{}", field.name),
                        offset + field.offset,
                        field.ty.clone(),
                    )
                }));
            }
            _ => {}
        }
    }
    found
}
