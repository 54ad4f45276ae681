use ocl_core_ext::kernels;

kernels!(mod m, source = "kernel void clear(global float *x) { x[0] = 0; }", options = "-include more.h");

fn main() {}
