//! Compares local sizes with `profile`, and then shows what a `Profiler` saw of the whole program.

use ocl_core_ext::{Buffer, Device, ProfileTable, Profiler, Queue, Result, kernels};

kernels!(mod blas = "kernels/blas.cl");

const LEN: usize = 1_000_003;

fn main() -> Result<()> {
    let queue = Queue::new(&Device::best()?)?;
    let profiler = Profiler::start();
    let x = Buffer::from_slice(&queue, &vec![1.0f32; LEN])?;
    let mut y = Buffer::<f32>::zeros(&queue, LEN)?;

    let saxpy = blas::Saxpy::new(&queue)?;
    let launch = saxpy.args(&mut y, &x, 2.0);
    // An item reads two floats and writes one.
    let profile = |local| Ok(launch.profile(1, [LEN], local)?.with_bytes(12 * LEN));
    let table: Result<ProfileTable> = [Some([8]), Some([128]), None]
        .into_iter()
        .map(profile)
        .collect();

    println!("{}\n\n{}\n\n{}", queue.device(), table?, profiler.report());
    Ok(())
}
