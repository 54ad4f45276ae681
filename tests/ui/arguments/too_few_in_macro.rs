use ocl_core_ext::{Buffer, Result, args, kernels};

kernels!(unsafe mod m, source = "kernel void saxpy(global float *y, global const float *x, float a) {}");

fn call(kernel: &m::Saxpy, y: &mut Buffer<f32>, x: &Buffer<f32>) -> Result<()> {
    args!(kernel, y, x).run(1, [8], None, true)
}

fn main() {}
