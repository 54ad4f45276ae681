use ocl_core_ext::{Result, kernels, ocl};

kernels!(unsafe mod k, source = "kernel void scale(global float4 *x) {}");

fn run(kernel: &k::Scale, x: &mut ocl::Buffer<ocl::prm::Int4>) -> Result<()> {
    kernel.args(x).run_task(true)
}

fn main() {}
