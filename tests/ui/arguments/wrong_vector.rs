use ocl_core_ext::{Float3, Result, kernels};

kernels!(unsafe mod m, source = "kernel void k(float4 colour) {}");

fn call(kernel: &m::K, colour: Float3) -> Result<()> {
    kernel.args(colour).run(1, [8], None, true)
}

fn main() {}
