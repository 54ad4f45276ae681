use ocl_core_ext::{Buffer, Queue, Result, kernels};

kernels!(mod m, source = "
    kernel void count(global int *counts) {}
    kernel void scale(global float *values) {}");

fn call(queue: &Queue, k: &m::Kernels) -> Result<()> {
    let mut x = Buffer::zeros(queue, 8)?;
    k.count.args(&mut x).run_task(true)?;
    k.scale.args(&mut x).run_task(true)
}

fn main() {}
