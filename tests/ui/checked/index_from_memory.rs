use ocl_core_ext::kernels;

kernels!(mod m, source = "
    kernel void gather(global float *y, global const float *x, global const int *index) {
        size_t i = get_global_id(0);
        y[i] = x[index[i]];
    }
");

fn main() {}
