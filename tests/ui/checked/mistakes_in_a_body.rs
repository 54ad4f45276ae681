ocl_core_ext::kernels!(mod norms, source = "
kernel void norm(global float *y) {
    int idx = get_global_id(0);
    y[idz] = sqrtf(y[idx]);
    y[idx] = max(y[idx], idx)
}");

fn main() {}
