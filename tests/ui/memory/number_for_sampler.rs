use ocl_core_ext::{Result, kernels};

kernels!(unsafe mod k, source = "kernel void sample(sampler_t how) {}");

fn run(kernel: &k::Sample) -> Result<()> {
    kernel.args(&0u32).run_task(true)
}

fn main() {}
