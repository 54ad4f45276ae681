use ocl_core_ext::kernels;

kernels!(mod m, source = "
    kernel void count(global int *bins, global const int *x) {
        int bin = x[get_global_id(0)] * 3;
        atomic_inc(&bins[bin & 255]);
    }
");

fn main() {}
