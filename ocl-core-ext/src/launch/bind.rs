//! Arguments at a launch: what the rules can know of them, and handing them to the driver.

use std::ffi::c_void;
use std::ptr;

use ocl::ffi;
use ocl_core_ext_syntax::Scalar;
use ocl_core_ext_syntax::contract::{Contract, Fact, Param, Role};

use super::argument::Arg;
use crate::device::Queue;
use crate::driver::{self, Error, Mem, Result};

/// Checks what only the run can tell of an argument, and returns what the rules can know of it.
#[inline]
pub(super) fn observe(
    contract: &Contract,
    param: &Param,
    arg: &Arg<'_>,
    queue: &Queue,
) -> Result<Option<Fact>> {
    let (kernel, name) = (&contract.name, &param.name);
    let bytes = match (arg, param.role) {
        (Arg::Value(bytes), Role::Integer(scalar, lanes)) => {
            return Ok(Some(integers(scalar, lanes, bytes)));
        }
        (&Arg::Local(len), Role::Local(element)) => {
            return Ok(Some(local_memory(len as i128, element)));
        }
        (Arg::Buffer(region), _) => {
            queue.require_context(region.queue(), format_args!("`{name}` of `{kernel}`"))?;
            region.bytes()
        }
        (Arg::Foreign(mem), Role::Buffer { written, .. }) => foreign_size(mem, written, queue)
            .map_err(|error| {
                let kind = error.kind();
                error.explain(kind, format_args!("`{name}` of `{kernel}`"))
            })?,
        _ => return Ok(None),
    };
    let Role::Buffer {
        element, constant, ..
    } = param.role
    else {
        return Ok(None);
    };
    let info = queue.device().info();
    if constant && bytes as u64 > info.max_constant_buffer {
        return Err(Error::invalid(format_args!(
            "`{name}` of `{kernel}` has {bytes} bytes, but a `constant` buffer on {} has at most {}",
            info.name, info.max_constant_buffer
        )));
    }
    let len = if element.is_power_of_two() {
        bytes >> element.trailing_zeros()
    } else {
        bytes / element.max(1)
    };
    // The host's memory is behind some of `ocl`'s buffers, and that is aligned for its elements at best.
    let alignment = match arg {
        Arg::Foreign(mem) => foreign_alignment(mem, info.base_alignment)?,
        _ => info.base_alignment,
    };
    Ok(Some([len as i128, bytes as i128, alignment as i128, 0]))
}

/// A driver aligns local memory for its pointee, and a built-in type's alignment is its size.
#[inline]
pub(super) fn local_memory(len: i128, element: usize) -> Fact {
    [
        len,
        len.saturating_mul(element as i128),
        1 << element.trailing_zeros().min(7),
        0,
    ]
}

#[inline]
fn integers(scalar: Scalar, lanes: u8, bytes: &[u8]) -> Fact {
    #[inline]
    fn read<T: bytemuck::Pod + Into<i128>>(lanes: u8, bytes: &[u8]) -> Fact {
        let mut fact = Fact::default();
        for (value, lane) in fact
            .iter_mut()
            .zip(bytes.chunks_exact(size_of::<T>()))
            .take(lanes.into())
        {
            *value = bytemuck::pod_read_unaligned::<T>(lane).into();
        }
        fact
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
        Scalar::Half | Scalar::Float | Scalar::Double => Fact::default(),
    }
}

/// The size of one of `ocl`'s buffers, whose own `len` can be wrong.
fn foreign_size(mem: &ocl::core::Mem, written: bool, queue: &Queue) -> Result<usize> {
    let mem = Mem::from_ocl(mem)?;
    if mem.value::<usize>(ffi::CL_MEM_CONTEXT)? != queue.context().as_ptr().addr() {
        return Err(Error::invalid(
            "this `ocl::Buffer` belongs to another context than the queue",
        ));
    }
    let (forbidden, words) = match written {
        true => (ffi::CL_MEM_READ_ONLY, "read-only, and the kernel writes it"),
        false => (
            ffi::CL_MEM_WRITE_ONLY,
            "write-only, and the kernel reads it",
        ),
    };
    if mem.value::<u64>(ffi::CL_MEM_FLAGS)? & forbidden != 0 {
        return Err(Error::invalid(format_args!(
            "this `ocl::Buffer` is {words}"
        )));
    }
    mem.value(ffi::CL_MEM_SIZE)
}

fn foreign_alignment(mem: &ocl::core::Mem, base: usize) -> Result<usize> {
    let host: usize = Mem::from_ocl(mem)?.value(ffi::CL_MEM_HOST_PTR)?;
    Ok(1 << (host | base).trailing_zeros())
}

/// Sets one argument. Without `arg`, its value is in `fact`.
///
/// # Safety
/// The kernel's lock is held, and the argument has the parameter's type.
#[inline]
pub(super) unsafe fn set(
    kernel: &driver::Kernel,
    index: usize,
    param: &Param,
    arg: &Arg<'_>,
    fact: &Fact,
) -> Result<()> {
    let (handle, integer): (*mut c_void, [u8; 8]);
    let (size, value) = match (arg, param.role) {
        (Arg::Value(bytes), _) => (bytes.len(), bytes.as_ptr().cast()),
        (Arg::Buffer(region), _) => {
            handle = region.raw().as_ptr();
            (size_of_val(&handle), ptr::from_ref(&handle).cast())
        }
        (Arg::Foreign(mem), _) => {
            handle = mem.as_ptr();
            (size_of_val(&handle), ptr::from_ref(&handle).cast())
        }
        // OpenCL has no empty local memory.
        (_, Role::Local(element)) => ((fact[1] as usize).max(element), ptr::null()),
        (_, Role::Integer(scalar, _)) => {
            integer = (fact[0] as u64).to_ne_bytes();
            let start = if cfg!(target_endian = "big") {
                8 - scalar.size()
            } else {
                0
            };
            (scalar.size(), integer[start..].as_ptr().cast())
        }
        _ => {
            return Err(Error::invalid(format_args!(
                "`{}` has no value",
                param.declaration
            )));
        }
    };
    // SAFETY: the caller's promise, and `value` is null or points to `size` live bytes.
    unsafe { kernel.set(index, size, value) }
}
