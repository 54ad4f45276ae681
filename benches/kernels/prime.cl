//@ requires len(x) == len(y)
kernel void saxpy(global float *y, global const float *x, float a) {
    size_t i = get_global_id(0);
    y[i] += a * x[i];
}

kernel void saxpy_by_hand(global float *y, global const float *x, float a, uint n) {
    size_t i = get_global_id(0);
    if (i < n) y[i] += a * x[i];
}

kernel void count_down(global uint *y, global const uint *x) {
    size_t i = get_global_id(0);
    y[i] = x[i] + (uint)(get_global_size(0) - i);
}
