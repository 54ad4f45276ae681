use ocl_core_ext::{Buffer, Result, kernels};

kernels!(mod m, generic(T = [f32, f64]), source = "kernel void scale(global T *x, T by) {}");

fn double<T: m::Types>(k: &m::Kernels<T>, x: &mut Buffer<T>) -> Result<()> {
    k.scale.args(x, 2.0f32).run_task(true)
}

fn main() {}
