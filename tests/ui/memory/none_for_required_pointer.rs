use ocl_core_ext::{Buffer, Result, kernels};

kernels!(unsafe mod k, source = "kernel void twice(global float *y, global const float *x) {}");

fn run(kernel: &k::Twice, y: &mut Buffer<f32>) -> Result<()> {
    kernel.args(y, None).run_task(true)
}

fn main() {}
