// Kernels that take next to no time, so that the host's share shows. They guard themselves, as the
// peers need, so that all set the same arguments.

//@ requires n <= len(y) && len(x) == len(y)
kernel void three(global uint *y, global const uint *x, uint n) {
    size_t i = get_global_id(0);
    if (i < n) y[i] += x[i];
}

//@ requires n <= len(y) && len(x) == len(y) && len(u) == len(y) && len(v) == len(y)
kernel void twelve(global uint *y, global const uint *x, uint n, global const uint *u,
                   global const uint *v, uint a, uint b, uint c, int d, int e, float f, float g) {
    size_t i = get_global_id(0);
    if (i < n) y[i] += a * x[i] + b * u[i] + c * v[i] + d + e + (uint)(f * g);
}
