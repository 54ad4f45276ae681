use ocl_core_ext::{Buffer, Result, kernels};

kernels!(unsafe mod k, source = "
    //@ optional mask
    kernel void apply(global const float *mask) {}");

fn run(kernel: &k::Apply, mask: &Buffer<i32>) -> Result<()> {
    kernel.args(Some(mask)).run_task(true)
}

fn main() {}
