use ocl_core_ext::{Queue, Result, kernels};

kernels!(unsafe mod m, source = "kernel void k(global float *y) {}");

fn call(kernel: &m::K, queue: &Queue) -> Result<()> {
    m::K::with_options(queue, "-D N=4").map(|_| println!("{kernel:?}"))
}

fn main() {}
