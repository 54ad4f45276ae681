use ocl_core_ext::kernels;

kernels!(mod m, source = "
    kernel void mark(global int *y, int n) {
        int at;
        if (n > 0) at = n;
        y[at & 7] = 1;
    }
");

fn main() {}
