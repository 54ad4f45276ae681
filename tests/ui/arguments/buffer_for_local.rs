use ocl_core_ext::{Buffer, Result, kernels};

kernels!(unsafe mod m, source = "kernel void k(local float *tile) {}");

fn call(kernel: &m::K, x: &mut Buffer<f32>) -> Result<()> {
    kernel.args(x).run(1, [8], [8], true)
}

fn main() {}
