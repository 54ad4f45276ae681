use ocl_core_ext::kernels;

kernels!(mod m, source = "
    //@ in x
    kernel void clear(global float *x) {
        x[get_global_id(0)] = 0;
    }
");

fn main() {}
