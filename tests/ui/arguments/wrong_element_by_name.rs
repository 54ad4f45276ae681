use ocl_core_ext::{Buffer, Result, kernels};

kernels!(unsafe mod m, source = "kernel void saxpy(global float *y, global const float *x, float a) {}");

fn call(kernel: &m::Saxpy, y: &mut Buffer<f32>, x: &Buffer<i32>) -> Result<()> {
    kernel.with(m::SaxpyArgs { y, x, a: 2.0 }).run(1, [8], None, true)
}

fn main() {}
