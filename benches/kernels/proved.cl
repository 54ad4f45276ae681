// Ordinary kernels whose every access is proved, with the operations that a checked binding defines.

kernel void saxpy(global float *y, global const float *x, float a) {
    size_t i = get_global_id(0);
    y[i] += a * x[i];
}

/// Divides by numbers from memory.
kernel void divide(global int *out, global const int *a, global const int *b) {
    int i = get_global_id(0);
    out[i] = a[i] / b[i] + b[i] % a[i];
}

/// Sums the last digits of a number. Its time is all division.
kernel void digits(global int *out, global const int *in, int base) {
    int i = get_global_id(0), rest = in[i], sum = 0;
    for (int place = 0; place < 8; place++) {
        sum += rest % base;
        rest /= base;
    }
    out[i] = sum;
}

/// Converts floats to integers of three widths.
kernel void quantise(global int *out, global const float *in, float scale) {
    int i = get_global_id(0);
    float x = in[i] * scale;
    out[i] = (int)x + (uchar)(x * 0.25f) + (short)(x * x);
}

/// The median of 3 by 3, sorted in a private array.
kernel void median(global float *out, global const float *in, int width, int height) {
    int x = get_global_id(0), y = get_global_id(1);
    float window[9];
    for (int i = 0; i < 9; i++)
        window[i] = in[clamp(y + i / 3 - 1, 0, height - 1) * width + clamp(x + i % 3 - 1, 0, width - 1)];
    for (int i = 0; i < 5; i++)
        for (int j = i + 1; j < 9; j++) {
            float least = fmin(window[i], window[j]);
            window[j] = fmax(window[i], window[j]);
            window[i] = least;
        }
    out[y * width + x] = window[4];
}

kernel void stencil(global float *out, global const float *in, int width, int height) {
    int x = get_global_id(0), y = get_global_id(1), i = y * width + x;
    if (x > 0 && x < width - 1 && y > 0 && y < height - 1)
        out[i] = in[i - 1] + in[i + 1] + in[i - width] + in[i + width] - 4 * in[i];
}

/// The product of two square matrices, without tiles.
kernel void product(global float *c, global const float *a, global const float *b, int n) {
    int col = get_global_id(0), row = get_global_id(1);
    float sum = 0;
    for (int k = 0; k < n; k++)
        sum += a[row * n + k] * b[k * n + col];
    c[row * n + col] = sum;
}
