use ocl_core_ext::{Result, kernels};

kernels!(mod m, source = "kernel void k(float2 position) {}");

fn call(kernel: &m::K) -> Result<()> {
    kernel.args([1, 2]).run_task(true)
}

fn main() {}
