#ifndef STEP
#define STEP 1
#endif

//@ requires n <= len(y) && len(x) == len(y)
kernel void advance(global uint *y, global const uint *x, uint n) {
    size_t i = get_global_id(0);
    if (i < n) y[i] += STEP * x[i];
}
