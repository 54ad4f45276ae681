//! What a kernel's rules can know of an argument, and the checks that only the run can make of it.

use ocl_core_ext_compiler::contract::{Contract, Facts, Param, Role};
use ocl_core_ext_compiler::{AddressSpace, ParamType, Scalar};

use super::borrowed::Arg;
use super::foreign;
use super::image_type::ImageType;
use crate::device::Queue;
use crate::driver::{Addressing, Error, Result};
use crate::memory::matrix::Frame;
use crate::memory::{Coordinates, Region};

/// Checks what only the run can tell of an argument, and returns what the rules can know of it.
pub(super) fn of(contract: &Contract, param: &Param, arg: Arg<'_>, queue: &Queue) -> Result<Facts> {
    let (kernel, name) = (&contract.name, &param.name);
    let refuse = |why: &str| Error::invalid(format_args!("`{name}` of `{kernel}` {why}"));
    let about = |error: Error| {
        let kind = error.kind();
        error.explain(kind, format_args!("`{name}` of `{kernel}`"))
    };
    let require_context =
        |owner| queue.require_context(owner, format_args!("`{name}` of `{kernel}`"));
    let info = queue.device().info();
    let buffer = |bytes: usize, alignment: usize| match param.role {
        Role::Buffer { constant: true, .. } if bytes as u64 > info.max_constant_buffer => {
            Err(refuse(&format!(
                "has {bytes} bytes, but a `constant` buffer on {} has at most {}",
                info.name, info.max_constant_buffer
            )))
        }
        Role::Buffer { element, .. } => {
            let len = bytes / element.max(1);
            Ok(Facts::Memory {
                len: len as i128,
                bytes: bytes as i128,
                alignment: alignment as i128,
            })
        }
        _ => Ok(Facts::Opaque),
    };
    Ok(match (arg, param.role) {
        (Arg::Word(word, len), Role::Integer(scalar, lanes)) => {
            integers(scalar, lanes, &word.to_ne_bytes()[..len])
        }
        (Arg::Value(bytes), Role::Integer(scalar, lanes)) => integers(scalar, lanes, bytes),
        (Arg::Local(len), Role::Local(element)) => Facts::local(len, element),
        (Arg::Buffer(region), _) => {
            require_context(region.queue())?;
            return buffer(
                region.bytes(),
                alignment(contract, param, region).map_err(about)?,
            );
        }
        (Arg::Foreign(mem, needed), Role::Buffer { written, .. }) => {
            let (bytes, alignment) = foreign::buffer(mem, written, needed, queue).map_err(about)?;
            return buffer(bytes, alignment);
        }
        (Arg::Null, _) => Facts::NULL,
        (Arg::Part(part, value), _) => matrix_part(contract, param, part, value)?,
        (Arg::Refused(why), _) => return Err(refuse(why)),
        (Arg::Image(surface, wanted), _) => {
            require_context(surface.region.queue())?;
            wanted
                .check(ImageType::of(surface))
                .map_err(|why| refuse(&why))?;
            Facts::Image {
                extent: surface.size.map(|size| size as i128),
            }
        }
        (Arg::ForeignImage(mem, wanted), _) => foreign::image(mem, wanted, queue).map_err(about)?,
        (Arg::Sampler(sampler), _) => {
            require_context(&sampler.queue)?;
            let normalized = sampler.coordinates() == Coordinates::Normalized;
            confinement(sampler.addressing(), normalized)
        }
        (Arg::ForeignSampler(sampler), _) => {
            let (addressing, normalized) = foreign::sampler(sampler, queue).map_err(about)?;
            confinement(addressing, normalized)
        }
        _ => Facts::Opaque,
    })
}

/// The alignment of a buffer's start. One that needs an offset is refused where the kernel can be given none.
fn alignment(contract: &Contract, param: &Param, region: &Region) -> Result<usize> {
    let (info, (whole, start)) = (region.queue().device().info(), region.locate(0));
    let (true, ParamType::Pointer { space, pointee, .. }) = (region.needs_offset(), &param.ty)
    else {
        return Ok(info.base_alignment);
    };
    let alignment = 1 << (start | info.base_alignment).trailing_zeros();
    let why = if alignment < pointee.align().min(info.base_alignment) {
        format!(
            "Its elements need an alignment of {} bytes.",
            pointee.align()
        )
    } else if !contract.variants.can_be_rebuilt {
        "A kernel whose program has variables that outlast a launch cannot be given an offset."
            .into()
    } else if *space == AddressSpace::Constant && whole.size()? as u64 > info.max_constant_buffer {
        "The whole buffer, which would stand for it, is more than `constant` memory holds.".into()
    } else {
        return Ok(alignment);
    };
    region
        .require_object()
        .map(|()| alignment)
        .map_err(|error| error.and(why))
}

/// How far a sampler keeps coordinates inside an image.
fn confinement(addressing: Addressing, normalized: bool) -> Facts {
    let confinement = match addressing {
        Addressing::Clamp | Addressing::ClampToEdge => 2,
        Addressing::Repeat | Addressing::MirroredRepeat => normalized.into(),
        _ => 0,
    };
    Facts::Sampler { confinement }
}

/// The fact of one of a matrix's integers, if its parameter can hold it.
pub(super) fn matrix_part(
    contract: &Contract,
    param: &Param,
    part: usize,
    value: usize,
) -> Result<Facts> {
    match param.role {
        // A value that saturated is not the true one.
        Role::Integer(scalar, 1)
            if value < usize::MAX
                && scalar.range().is_some_and(|(_, max)| value as i128 <= max) =>
        {
            Ok(Facts::integer(value as i128))
        }
        _ => Err(Error::invalid(format_args!(
            "`{}` of `{}` cannot hold {value}, the {} of its matrix",
            param.declaration,
            contract.name,
            Frame::PARTS[part]
        ))),
    }
}

#[inline]
pub(super) fn integers(scalar: Scalar, lanes: u8, bytes: &[u8]) -> Facts {
    #[inline]
    fn read<T: bytemuck::Pod + Into<i128>>(lanes: u8, bytes: &[u8]) -> Facts {
        let mut values = [0; 4];
        for (value, lane) in values
            .iter_mut()
            .zip(bytes.chunks_exact(size_of::<T>()))
            .take(lanes.into())
        {
            *value = bytemuck::pod_read_unaligned::<T>(lane).into();
        }
        Facts::Integer { lanes: values }
    }
    match scalar {
        Scalar::Char => read::<i8>(lanes, bytes),
        Scalar::Uchar => read::<u8>(lanes, bytes),
        Scalar::Short => read::<i16>(lanes, bytes),
        Scalar::Ushort => read::<u16>(lanes, bytes),
        Scalar::Int => read::<i32>(lanes, bytes),
        Scalar::Uint => read::<u32>(lanes, bytes),
        Scalar::Long => read::<i64>(lanes, bytes),
        Scalar::Ulong => read::<u64>(lanes, bytes),
        Scalar::Half | Scalar::Float | Scalar::Double => Facts::Opaque,
    }
}
