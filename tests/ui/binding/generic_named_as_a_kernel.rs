ocl_core_ext::kernels!(unsafe mod m, generic(Real = [f32, f64]), source = "kernel void real(Real x) {}");

fn main() {}
