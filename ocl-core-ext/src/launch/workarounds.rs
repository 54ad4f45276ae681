//! Keeps a launch away from the faults that some drivers have with certain arguments.

use ocl_core_ext_compiler::ImageShape::Image1dBuffer;
use ocl_core_ext_compiler::contract::{Contract, Param, Role};
use ocl_core_ext_compiler::{ParamType, Type};

use crate::arguments::{Arg, LaunchArgs};
use crate::device::{DeviceInfo, Event, Queue};
use crate::driver::{self, Error, ErrorKind, Mem, Quirk, Quirks, Result};

/// The quirks of a device, where one of them bears on a kernel's parameters.
pub(super) struct Workarounds(Quirks);

impl Workarounds {
    pub fn of(contract: &Contract, device: &DeviceInfo) -> Option<Self> {
        let has = |quirk| device.quirks.has(quirk);
        let is_affected = |param: &Param| match param.role {
            Role::Image | Role::Sampler => {
                has(Quirk::CrashesOnLoneBufferImage) || has(Quirk::DropsSamplersAndBufferImages)
            }
            Role::Buffer { optional, .. } => optional && has(Quirk::CrashesOnNullPointer),
            Role::Value(_) => {
                (has(Quirk::MisreadsPackedStructs) && is_packed_value(param))
                    || (has(Quirk::MisalignsStructs) && is_overaligned_value(param))
            }
            Role::Integer(..) | Role::Local(_) => false,
        };
        (contract.params.iter().any(is_affected)).then_some(Self(device.quirks))
    }

    /// Refuses arguments that the driver would crash on or misread.
    #[cold]
    pub fn check(&self, contract: &Contract, args: LaunchArgs<'_>) -> Result<()> {
        let refuse = |param: &Param, why: &str| {
            let message = format!(
                "{} cannot launch `{}` with `{}` {why}",
                self.0.driver(),
                contract.name,
                param.declaration
            );
            Err(Error::new(ErrorKind::Unsupported, message))
        };
        let pairs = || args.iter().zip(&*contract.params);
        for (arg, param) in pairs() {
            if matches!(arg, Arg::Null) && self.0.has(Quirk::CrashesOnNullPointer) {
                return refuse(param, "as `None`; pass a buffer");
            }
            if self.0.has(Quirk::MisreadsPackedStructs) && is_packed_value(param) {
                return refuse(param, "as a packed struct by value; pass it in a buffer");
            }
            if self.0.has(Quirk::MisalignsStructs) && is_overaligned_value(param) {
                return refuse(
                    param,
                    "by value, since an attribute aligns it to more than 16 bytes; pass it in a buffer",
                );
            }
        }
        let mut objects = pairs().filter_map(|(arg, param)| match arg {
            Arg::Image(_, image) | Arg::ForeignImage(_, image) => Some((Some(image.shape), param)),
            Arg::Buffer(_) | Arg::Foreign(..) => Some((None, param)),
            _ => None,
        });
        match (objects.next(), objects.next()) {
            (Some((Some(Image1dBuffer), param)), None)
                if self.0.has(Quirk::CrashesOnLoneBufferImage) =>
            {
                let why = "as its only buffer or image; give the kernel another, even one that it does not use";
                refuse(param, why)
            }
            _ => Ok(()),
        }
    }

    /// Keeps the samplers and buffer images of the launch that was just enqueued until it has ended,
    /// where the driver holds no reference to them. Our own samplers live as long as their context.
    #[cold]
    pub fn after_launch(&self, queue: &Queue, args: LaunchArgs<'_>) {
        if !self.0.has(Quirk::DropsSamplersAndBufferImages) {
            return;
        }
        let end = || Event::empty(queue).map(|end| end.raw).ok();
        for arg in args.iter() {
            // The launch is under way, so an error must not say that it failed.
            let _: Result<()> = match arg {
                Arg::Image(surface, image) if image.shape == Image1dBuffer => {
                    surface.region.raw().clone().release_after(end());
                    Ok(())
                }
                Arg::ForeignImage(mem, image) if image.shape == Image1dBuffer => {
                    Mem::from_ocl(mem).map(|mem| mem.release_after(end()))
                }
                Arg::ForeignSampler(sampler) => {
                    driver::Sampler::from_ocl(sampler).map(|sampler| sampler.release_after(end()))
                }
                _ => Ok(()),
            };
        }
    }
}

fn is_packed_value(param: &Param) -> bool {
    matches!(&param.ty, ParamType::Value(ty) if is_packed(ty))
}

/// Whether it is a struct that has more alignment than a stack does, and than its numbers and vectors would give it.
fn is_overaligned_value(param: &Param) -> bool {
    fn natural(ty: &Type) -> usize {
        match ty {
            Type::Array(element, _) => natural(element),
            Type::Record(record) => record
                .fields
                .iter()
                .map(|field| natural(&field.ty))
                .fold(1, usize::max),
            _ => ty.align(),
        }
    }
    matches!(&param.ty, ParamType::Value(ty) if ty.align() > 16 && (ty.align() > natural(ty) || is_packed(ty)))
}

/// Whether a type has, at any depth, a struct whose packing moves a member or drops padding.
fn is_packed(ty: &Type) -> bool {
    match ty {
        Type::Array(element, _) => is_packed(element),
        Type::Record(record) => record.fields.iter().any(|field| {
            let align = field.ty.align();
            !field.offset.is_multiple_of(align)
                || !record.size.is_multiple_of(align)
                || is_packed(&field.ty)
        }),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use ocl_core_ext_compiler::{Embedded, Input, Part};

    use super::*;

    #[test]
    fn a_struct_is_packed_if_that_changes_its_layout_at_any_depth() {
        let text = "
            typedef struct __attribute__((packed)) { char a; int b; } moved;
            typedef struct __attribute__((packed)) { int a; char b; } shortened;
            typedef struct __attribute__((packed)) { int a, b; } same;
            typedef struct { moved inner[2]; } outer;
            typedef struct { char a; int b; } plain;
            kernel void k(moved a, shortened b, outer c, same d, plain e, global moved *f) {}";
        let input = Input {
            parts: vec![Part::Text {
                name: "k.cl".into(),
                text: text.into(),
            }],
            ..Input::default()
        };
        let unit = ocl_core_ext_compiler::read(&input, &Embedded(&[]));
        let packed: Vec<_> = unit.kernels[0]
            .contract
            .params
            .iter()
            .map(is_packed_value)
            .collect();
        assert_eq!(packed, [true, true, true, false, false, false]);
    }
}
