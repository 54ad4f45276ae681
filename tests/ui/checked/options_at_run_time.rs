use ocl_core_ext::{Queue, kernels};

kernels!(mod m, source = "kernel void clear(global float *x) { int at = 0; x[at] = 0; }");

fn build(queue: &Queue) {
    let _ = m::Clear::with_options(queue, "-D x=(x+99)");
}

fn main() {}
