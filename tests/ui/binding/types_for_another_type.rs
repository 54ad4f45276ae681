use ocl_core_ext::kernels;

kernels!(mod m, generic(T = [f32]), source = "kernel void scale(global T *x, T by) {}");

impl m::Types for i32 {}

fn main() {}
