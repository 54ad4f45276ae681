use ocl_core_ext::{Queue, kernels};

kernels!(mod m, generic(T = [f32, f64]), source = "kernel void scale(global T *x, T by) {}");

fn build(queue: &Queue) {
    let _ = m::Kernels::<i32>::new(queue);
}

fn main() {}
