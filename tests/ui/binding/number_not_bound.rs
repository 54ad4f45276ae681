use ocl_core_ext::{Queue, kernels};

kernels!(mod m, generic(TILE = [16, 32]), source = "kernel void set(global int *x) { *x = TILE; }");

fn build(queue: &Queue) {
    let _ = m::Kernels::<64>::new(queue);
}

fn main() {}
