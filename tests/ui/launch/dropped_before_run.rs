use ocl_core_ext::{Buffer, Result, kernels};

kernels!(unsafe mod m, source = "kernel void k(global float *y) {}");

fn call(kernel: &m::K, mut y: Buffer<f32>) -> Result<()> {
    let launch = kernel.args(&mut y);
    drop(y);
    launch.run(1, [8], None, true)
}

fn main() {}
