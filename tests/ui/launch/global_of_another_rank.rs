use ocl_core_ext::{Buffer, Result, kernels};

kernels!(mod m, source = "//@ global = [len(y)]
    kernel void k(global float *y) {}");

fn call(kernel: &m::K, y: &mut Buffer<f32>) -> Result<()> {
    kernel.args(y).global([4, 4]).launch()
}

fn main() {}
