//! Calls the algorithms, whose kernels must have come with their crate.

use ocl_core_ext::{Buffer, Device, Queue, Result};
use ocl_core_ext_algorithms as alg;

fn main() -> Result<()> {
    let mut x = Buffer::from_slice(&Queue::new(&Device::best()?)?, &[3, 1, 2])?;
    alg::sort(&mut x)?;
    println!("{:?} {}", x.to_vec()?, alg::sum(&x)?);
    Ok(())
}
