//! The arguments of one kernel, which we and C share, so that both work on the very same memory.

use std::ffi::c_void;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use anyhow::{Result, bail};
use ocl_core_ext::{Buffer, Call, Kernel, Queue, Uchar4, bytemuck, ocl};

use crate::peers::check;

pub enum Operand {
    Int(i32),
    Uint(u32),
    Float(f32),
    /// The first contents of a buffer.
    Memory(Kind, Vec<u8>),
}

#[derive(Clone, Copy)]
pub enum Kind {
    Floats,
    Ints,
    Bytes,
    Pixels,
}

fn rng() -> fastrand::Rng {
    static SEED: AtomicU64 = AtomicU64::new(0);
    fastrand::Rng::with_seed(SEED.fetch_add(1, Relaxed))
}

/// Their sums are not exact, so any change to what is fused shows.
pub fn floats(len: usize) -> Operand {
    let mut rng = rng();
    let values = Vec::from_iter((0..len).map(|_| rng.f32() + 0.5));
    Operand::Memory(Kind::Floats, bytemuck::cast_slice(&values).into())
}

pub fn ints(len: usize, value: impl Fn(usize) -> usize) -> Operand {
    let values = Vec::from_iter((0..len).map(|index| value(index) as i32));
    Operand::Memory(Kind::Ints, bytemuck::cast_slice(&values).into())
}

fn noise(kind: Kind, len: usize) -> Operand {
    let mut values = vec![0; len];
    rng().fill(&mut values);
    Operand::Memory(kind, values)
}

pub fn bytes(len: usize) -> Operand {
    noise(Kind::Bytes, len)
}

pub fn pixels(len: usize) -> Operand {
    noise(Kind::Pixels, 4 * len)
}

/// Each operand, with its buffer if it is one.
pub struct Operands(Vec<(Operand, Option<Buffer<u8>>)>);

impl Operands {
    pub fn new(queue: &Queue, operands: Vec<Operand>) -> Result<Self> {
        let with_buffer = |operand| match &operand {
            Operand::Memory(_, data) => {
                Buffer::from_slice(queue, data).map(|own| (operand, Some(own)))
            }
            _ => Ok((operand, None)),
        };
        Ok(Self(
            operands
                .into_iter()
                .map(with_buffer)
                .collect::<Result<_, _>>()?,
        ))
    }

    /// Has a kernel keep them all, and returns its call.
    pub fn give<'k>(&self, kernel: &'k Kernel) -> Result<Call<'k>> {
        for (index, operand) in self.0.iter().enumerate() {
            match operand {
                (Operand::Int(value), _) => kernel.set_static(index, *value),
                (Operand::Uint(value), _) => kernel.set_static(index, *value),
                (Operand::Float(value), _) => kernel.set_static(index, *value),
                (Operand::Memory(kind, _), Some(buffer)) => match (kind, buffer.shared()) {
                    (Kind::Floats, mut own) => {
                        kernel.set_static(index, &mut own.cast_mut::<f32>()?)
                    }
                    (Kind::Ints, mut own) => kernel.set_static(index, &mut own.cast_mut::<i32>()?),
                    (Kind::Pixels, mut own) => {
                        kernel.set_static(index, &mut own.cast_mut::<Uchar4>()?)
                    }
                    (Kind::Bytes, mut own) => kernel.set_static(index, &mut own),
                },
                (Operand::Memory(..), None) => bail!("operand {index} has no buffer"),
            }?;
        }
        Ok(kernel.call())
    }

    /// # Safety
    /// They have the types of the kernel's parameters.
    pub unsafe fn give_to_c(&self, kernel: *mut c_void) -> Result<()> {
        for (index, (operand, buffer)) in self.0.iter().enumerate() {
            let bytes = match (operand, buffer) {
                (Operand::Int(value), _) => value.to_ne_bytes().to_vec(),
                (Operand::Uint(value), _) => value.to_ne_bytes().to_vec(),
                (Operand::Float(value), _) => value.to_ne_bytes().to_vec(),
                (_, buffer) => buffer
                    .as_ref()
                    .map_or(0, |own| own.as_ptr().addr())
                    .to_ne_bytes()
                    .to_vec(),
            };
            // SAFETY: the caller's promise, and the pointer is to so many bytes.
            check(unsafe {
                ocl::ffi::clSetKernelArg(kernel, index as u32, bytes.len(), bytes.as_ptr().cast())
            })?;
        }
        Ok(())
    }

    /// What the buffers hold after one launch on their first contents. `launch` waits for it.
    pub fn outcome(&self, launch: impl FnOnce() -> Result<()>) -> Result<Vec<Vec<u8>>> {
        let (mut before, mut after) = (Vec::new(), Vec::new());
        for (operand, buffer) in &self.0 {
            if let (Operand::Memory(_, data), Some(buffer)) = (operand, buffer) {
                buffer.shared().write(0, data)?;
                buffer.queue().finish()?;
                before.push((data, buffer));
            }
        }
        launch()?;
        for (_, buffer) in &before {
            after.push(buffer.to_vec()?);
        }
        if before.iter().map(|own| own.0).eq(&after) {
            bail!("nothing was written");
        }
        Ok(after)
    }
}
