use ocl_core_ext::{Result, kernels};

kernels!(unsafe mod m, source = "kernel void k(uint count) {}");

fn call(kernel: &m::K, count: i32) -> Result<()> {
    kernel.args(count).run(1, [8], None, true)
}

fn main() {}
