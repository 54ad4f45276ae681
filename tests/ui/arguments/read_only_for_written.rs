use ocl_core_ext::{Buffer, ReadOnly, Result, kernels};

kernels!(unsafe mod m, source = "kernel void saxpy(global float *y, global const float *x, float a) {}");

fn call(kernel: &m::Saxpy, y: &mut Buffer<f32, ReadOnly>, x: &Buffer<f32>) -> Result<()> {
    kernel.args(y, x, 2.0).run(1, [8], None, true)
}

fn main() {}
