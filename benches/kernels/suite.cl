// Kernels that want different local sizes. All have one signature, and whole numbers for data, so
// that results are exact. The peers round by hand, and define BY_HAND for the guard that this needs.

#ifdef BY_HAND
#define INSIDE(condition) if (!(condition)) return
#else
#define INSIDE(condition)
#endif

#define PARAMETERS global float *out, global const float *a, global const float *b, int w, int h, int d
#define LINE int x = get_global_id(0); INSIDE(x < w)
#define PLANE int x = get_global_id(0), y = get_global_id(1); INSIDE(x < w && y < h)
#define VOLUME int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2); INSIDE(x < w && y < h && z < d)
#define AT(x, y) a[clamp(y, 0, h - 1) * w + clamp(x, 0, w - 1)]
#define CELL(x, y, z) a[(clamp(z, 0, d - 1) * h + clamp(y, 0, h - 1)) * w + clamp(x, 0, w - 1)]

kernel void pointwise(PARAMETERS) {
    LINE;
    out[x] = 2 * a[x] + b[x];
}

kernel void column_sums(PARAMETERS) {
    LINE;
    float sum = 0;
    for (int y = 0; y < h; y++) sum += a[y * w + x];
    out[x] = sum;
}

kernel void blend(PARAMETERS) {
    PLANE;
    out[y * w + x] = 3 * a[y * w + x] + b[y * w + x];
}

kernel void transpose(PARAMETERS) {
    PLANE;
    out[x * h + y] = a[y * w + x];
}

kernel void stencil(PARAMETERS) {
    PLANE;
    out[y * w + x] = AT(x - 1, y) + AT(x + 1, y) + AT(x, y - 1) + AT(x, y + 1) - 4 * AT(x, y);
}

kernel void image_filter(PARAMETERS) {
    PLANE;
    float sum = 0;
    for (int j = 0; j < 5; j++)
        for (int i = 0; i < 5; i++) sum += b[j * 5 + i] * AT(x + i - 2, y + j - 2);
    out[y * w + x] = sum;
}

kernel void matrix_product(PARAMETERS) {
    PLANE;
    float sum = 0;
    for (int k = 0; k < d; k++) sum += a[y * d + k] * b[k * w + x];
    out[y * w + x] = sum;
}

// Neighbours run for different times.
kernel void collatz(PARAMETERS) {
    PLANE;
    int steps = 0;
    for (uint n = x / 8 + y / 8 + 1; n != 1 && steps < 100; steps++) n = n & 1 ? 3 * n + 1 : n / 2;
    out[y * w + x] = steps;
}

kernel void stencil_3d(PARAMETERS) {
    VOLUME;
    out[(z * h + y) * w + x] = CELL(x - 1, y, z) + CELL(x + 1, y, z) + CELL(x, y - 1, z) + CELL(x, y + 1, z)
                             + CELL(x, y, z - 1) + CELL(x, y, z + 1) - 6 * CELL(x, y, z);
}

kernel void swap_axes_3d(PARAMETERS) {
    VOLUME;
    out[(x * h + y) * d + z] = a[(z * h + y) * w + x];
}
