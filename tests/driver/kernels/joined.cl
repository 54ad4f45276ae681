#include <gain.h>

kernel void wanted(global sample_t *x, uint n) {
    size_t i = get_global_id(0);
    x[i] = PLUS(TWICE(x[i] * GAIN) * HALF, n) + BIAS;
}

kernel void unwanted(global sample_t *x) {}
