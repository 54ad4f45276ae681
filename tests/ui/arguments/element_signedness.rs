use ocl_core_ext::{Buffer, Result, kernels};

kernels!(unsafe mod m, source = "kernel void k(global const uchar *bytes) {}");

fn call(kernel: &m::K, bytes: &Buffer<i8>) -> Result<()> {
    kernel.args(bytes).run(1, [8], None, true)
}

fn main() {}
