// The demo's kernels. All but the fractal use integers, so that a host can match them exactly.

#define BINS 256

/// Draws a Julia set.
//@ global = [width, height]
kernel void fractal(global uchar4 *pixels, int width, int height) {
    int x = get_global_id(0), y = get_global_id(1);
    float2 z = (float2)(x - width / 2, y - height / 2) * (3.2f / width);
    int steps = 0;
    for (; steps < 255 && dot(z, z) < 4.0f; steps++)
        z = (float2)(z.x * z.x - z.y * z.y - 0.8f, 2.0f * z.x * z.y + 0.156f);
    pixels[y * width + x] = convert_uchar4_sat((int4)(steps * 2, steps * 3, 40 + steps * 5, 255));
}

/// The brightness of each pixel, by the weights of BT.601.
//@ global = [len(pixels)]
kernel void grey(global uchar *out, global const uchar4 *pixels) {
    size_t i = get_global_id(0);
    uchar4 pixel = pixels[i];
    out[i] = (77 * pixel.x + 150 * pixel.y + 29 * pixel.z + 128) >> 8;
}

/// The pixel nearest to (x, y).
int at(global const uchar *in, int x, int y, int width, int height) {
    return in[clamp(y, 0, height - 1) * width + clamp(x, 0, width - 1)];
}

/// A binomial blur of 5 by 5.
//@ global = [width, height]
kernel void blur(global uchar *out, global const uchar *in, int width, int height) {
    const int weights[5] = {1, 4, 6, 4, 1};
    int x = get_global_id(0), y = get_global_id(1), sum = 0;
    for (int row = 0; row < 5; row++)
        for (int col = 0; col < 5; col++)
            sum += weights[row] * weights[col] * at(in, x + col - 2, y + row - 2, width, height);
    out[y * width + x] = (sum + 128) >> 8;
}

/// Sobel's gradient, as the sum of its two magnitudes.
//@ global = [width, height]
kernel void edges(global uchar *out, global const uchar *in, int width, int height) {
    int x = get_global_id(0), y = get_global_id(1), across = 0, down = 0;
    for (int row = -1; row <= 1; row++)
        for (int col = -1; col <= 1; col++) {
            int value = at(in, x + col, y + row, width, height);
            across += col * (2 - row * row) * value;
            down += row * (2 - col * col) * value;
        }
    out[y * width + x] = min(abs(across) + abs(down), 255u);
}

/// Adds the count of each value to `bins`. A group counts in local memory first.
//@ n = len(in)
//@ global = [(n + 15) / 16]
//@ local = [_]
kernel void histogram(global uint *bins, global const uchar *in, uint n) {
    local uint counts[BINS];
    for (uint bin = get_local_id(0); bin < BINS; bin += get_local_size(0))
        counts[bin] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (size_t i = get_global_id(0); i < n; i += get_global_size(0))
        atomic_inc(&counts[in[i]]);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint bin = get_local_id(0); bin < BINS; bin += get_local_size(0))
        if (counts[bin] != 0)
            atomic_add(&bins[bin], counts[bin]);
}
