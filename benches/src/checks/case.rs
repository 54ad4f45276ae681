//! One kernel in both bindings, and the data that it runs on.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;

use anyhow::{Result, ensure};
use ocl_core_ext::{Buffer, Element, Kernel, Queue};

pub struct Case {
    pub name: &'static str,
    pub checked: fn(&Queue) -> Result<Kernel>,
    pub vouched: fn(&Queue) -> Result<Kernel>,
    /// Takes the side of a square, whose area is about the number of elements.
    pub prepare: fn(&Queue, usize) -> Result<Box<dyn Work>>,
}

/// A case for a kernel of a module that has the bindings `checked` and `vouched`.
macro_rules! case {
    ($name:literal, $module:ident::$kernel:ident, $prepare:expr) => {
        Case {
            name: $name,
            checked: |queue| Ok(Kernel::clone(&*$module::checked::$kernel::new(queue)?)),
            vouched: |queue| Ok(Kernel::clone(&*$module::vouched::$kernel::new(queue)?)),
            prepare: $prepare,
        }
    };
}
pub(super) use case;

pub trait Work {
    /// Clears the output and runs the kernel. Returns the device's seconds.
    fn time(&mut self, kernel: &Kernel) -> Result<f64>;

    /// A hash of the output of one more run.
    fn digest(&mut self, kernel: &Kernel) -> Result<u64>;
}

/// Work whose launches write `len` elements.
pub fn work<T: Element + Copy + Default + Into<f64>>(
    queue: &Queue,
    len: usize,
    launch: impl FnMut(&Kernel, &mut Buffer<T>) -> ocl_core_ext::Result<Duration> + 'static,
) -> Result<Box<dyn Work>> {
    work_of(queue, len, |&value: &T| value.into().to_bits(), launch)
}

/// As [`work`], where `bits` tells elements apart, and is 0 for a cleared one.
pub fn work_of<T: Element + Default>(
    queue: &Queue,
    len: usize,
    bits: fn(&T) -> u64,
    launch: impl FnMut(&Kernel, &mut Buffer<T>) -> ocl_core_ext::Result<Duration> + 'static,
) -> Result<Box<dyn Work>> {
    let out = Buffer::zeros(queue, len)?;
    Ok(Box::new(Launches { out, bits, launch }))
}

struct Launches<T: Element, F> {
    out: Buffer<T>,
    bits: fn(&T) -> u64,
    launch: F,
}

impl<T: Element + Default, F> Work for Launches<T, F>
where
    F: FnMut(&Kernel, &mut Buffer<T>) -> ocl_core_ext::Result<Duration>,
{
    fn time(&mut self, kernel: &Kernel) -> Result<f64> {
        self.out.fill(T::default())?;
        Ok((self.launch)(kernel, &mut self.out)?.as_secs_f64())
    }

    fn digest(&mut self, kernel: &Kernel) -> Result<u64> {
        self.time(kernel)?;
        let bits = Vec::from_iter(self.out.to_vec()?.iter().map(self.bits));
        ensure!(bits.iter().any(|&each| each != 0), "nothing was written");
        let mut hasher = DefaultHasher::new();
        bits.hash(&mut hasher);
        Ok(hasher.finish())
    }
}

/// A buffer whose contents are the same in every process.
pub fn random<T: Element>(
    queue: &Queue,
    len: usize,
    seed: u64,
    mut draw: impl FnMut(&mut fastrand::Rng) -> T,
) -> Result<Buffer<T>> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let data = Vec::from_iter((0..len).map(|_| draw(&mut rng)));
    Ok(Buffer::from_slice(queue, &data)?)
}

/// Small integers, so that sums are exact whatever the driver fuses.
pub fn floats(queue: &Queue, len: usize, seed: u64) -> Result<Buffer<f32>> {
    random(queue, len, seed, |rng| rng.u8(..16).into())
}
