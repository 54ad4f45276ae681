// Twenty-four kernels, as in an application's file. Those of one macro differ in a constant.

#define POINTWISE(name, factor)                                                      \
    kernel void name(global uint *y, global const uint *x, uint n) {                 \
        size_t i = get_global_id(0);                                                 \
        if (i < n) y[i] += factor * x[i];                                            \
    }

#define WINDOW(name, width)                                                          \
    kernel void name(global uint *y, global const uint *x, uint n) {                 \
        size_t i = get_global_id(0);                                                 \
        if (i >= n) return;                                                          \
        uint sum = 0;                                                                \
        for (uint k = 0; k < width; k++) sum += x[min(i + k, (size_t)n - 1)];        \
        y[i] += sum;                                                                 \
    }

POINTWISE(k1, 1) POINTWISE(k2, 2) POINTWISE(k3, 3) POINTWISE(k4, 4)
POINTWISE(k5, 5) POINTWISE(k6, 6) POINTWISE(k7, 7) POINTWISE(k8, 8)
POINTWISE(k9, 9) POINTWISE(k10, 10) POINTWISE(k11, 11) POINTWISE(k12, 12)
WINDOW(k13, 13) WINDOW(k14, 14) WINDOW(k15, 15) WINDOW(k16, 16)
WINDOW(k17, 17) WINDOW(k18, 18) WINDOW(k19, 19) WINDOW(k20, 20)
WINDOW(k21, 21) WINDOW(k22, 22) WINDOW(k23, 23) WINDOW(k24, 24)
