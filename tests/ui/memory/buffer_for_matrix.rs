use ocl_core_ext::{Buffer, Result, kernels};

kernels!(unsafe mod k, source = "
    //@ matrix m(step, offset)
    kernel void clear(global float *m, int step, int offset) {}");

fn run(kernel: &k::Clear, m: &mut Buffer<f32>) -> Result<()> {
    kernel.args(m).run_task(true)
}

fn main() {}
