use ocl_core_ext::kernels;

kernels!(mod m, generic(GAIN = [0.5, 1.5]), source = "kernel void scale(global float *x) { *x *= GAIN; }");

fn main() {}
