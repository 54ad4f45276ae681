use ocl_core_ext::{Result, kernels};

kernels!(mod m, source = "kernel void k(float3 position) {}");

fn call(kernel: &m::K) -> Result<()> {
    kernel.args([0.0f32; 4]).run_task(true)
}

fn main() {}
