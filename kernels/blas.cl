/// Adds `a * x` to `y`.
//@ global = [len(y)]
//@ requires len(x) == len(y)
kernel void saxpy(global float *y, global const float *x, float a) {
    size_t i = get_global_id(0);
    y[i] += a * x[i];
}
