#![deny(unused_must_use)]

use ocl_core_ext::{Buffer, Result, kernels};

kernels!(unsafe mod m, source = "kernel void k(global float *y) {}");

fn call(kernel: &m::K, y: &mut Buffer<f32>) -> Result<()> {
    kernel.args(y);
    Ok(())
}

fn main() {}
