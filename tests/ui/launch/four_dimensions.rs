use ocl_core_ext::{Buffer, Result, kernels};

kernels!(unsafe mod m, source = "kernel void k(global float *y) {}");

fn call(kernel: &m::K, y: &mut Buffer<f32>) -> Result<()> {
    kernel.args(y).run(4, [2, 2, 2, 2], None, true)
}

fn main() {}
