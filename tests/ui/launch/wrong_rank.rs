use ocl_core_ext::{Buffer, Result, kernels};

kernels!(unsafe mod m, source = "
    //@ dims 2
    kernel void k(global float *y) {}");

fn call(kernel: &m::K, y: &mut Buffer<f32>) -> Result<()> {
    kernel.args(y).run(1, [8], None, true)
}

fn main() {}
