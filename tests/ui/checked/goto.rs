use ocl_core_ext::kernels;

kernels!(mod m, source = "
    kernel void clear(global float *x, int n) {
        if (n < 1) goto end;
        x[0] = 0;
        end:;
    }
");

fn main() {}
