use ocl_core_ext::{Buffer, Result, kernels};

kernels!(unsafe mod m, source = "kernel void saxpy(global float *y, global const float *x, float a) {}");

fn call(kernel: &m::Saxpy, mut y: Buffer<f32>) -> Result<()> {
    kernel.args(&mut y, &y, 2.0).run(1, [8], None, true)
}

fn main() {}
