// Kernels as a scientist writes them, with no thought for what a library might make of them.

// Products and sums that add into memory.

kernel void matrix_product(global float *c, global float *a, global float *b, int n) {
    int j = get_global_id(0), i = get_global_id(1);
    if (i < n && j < n) {
        c[i * n + j] = 0.0f;
        for (int k = 0; k < n; k++)
            c[i * n + j] += a[i * n + k] * b[k * n + j];
    }
}

kernel void gram_update(global float *g, global const float *a, float weight, int n) {
    int j = get_global_id(0), i = get_global_id(1);
    if (i < n && j < n)
        for (int k = 0; k < n; k++)
            g[i * n + j] += weight * a[k * n + i] * a[k * n + j];
}

kernel void matrix_vector(global float *y, global float *a, global float *x, int n) {
    int i = get_global_id(0);
    if (i < n)
        for (int j = 0; j < n; j++)
            y[i] += a[i * n + j] * x[j];
}

kernel void transposed_vector(global float *y, global const float *a, global const float *x, int n) {
    int j = get_global_id(0);
    if (j < n)
        for (int i = 0; i < n; i++)
            y[j] += a[i * n + j] * x[i];
}

kernel void column_means(global float *means, global const float *table, int rows, int columns) {
    int column = get_global_id(0);
    if (column >= columns) return;
    means[column] = 0.0f;
    for (int row = 0; row < rows; row++)
        means[column] += table[row * columns + column];
    means[column] /= rows;
}

kernel void fir_filter(global float *out, global const float *signal, global const float *taps, int count, int n) {
    int i = get_global_id(0);
    if (i >= n) return;
    out[i] = 0.0f;
    for (int k = 0; k < count; k++)
        out[i] += taps[k] * signal[i + k];
}

kernel void saxpy(global float *y, global const float *x, float a, int n) {
    int i = get_global_id(0);
    if (i < n) y[i] += a * x[i];
}

// Stencils.

kernel void jacobi(global float *next, global const float *u, int nx, int ny) {
    int x = get_global_id(0), y = get_global_id(1), at = y * nx + x;
    if (x > 0 && x < nx - 1 && y > 0 && y < ny - 1)
        next[at] = 0.25f * (u[at - 1] + u[at + 1] + u[at - nx] + u[at + nx]);
}

kernel void heat_3d(global float *next, global const float *t, float rate, int n) {
    int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2), at = (z * n + y) * n + x;
    if (x < 1 || y < 1 || z < 1 || x > n - 2 || y > n - 2 || z > n - 2) return;
    float around = t[at - 1] + t[at + 1] + t[at - n] + t[at + n] + t[at - n * n] + t[at + n * n];
    next[at] = t[at] + rate * (around - 6.0f * t[at]);
}

kernel void wave(global float *u, global float *v, global const float *old, float dt, int n) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= n || y >= n) return;
    int left = max(x - 1, 0), right = min(x + 1, n - 1), up = max(y - 1, 0), down = min(y + 1, n - 1);
    v[y * n + x] += dt * (old[y * n + left] + old[y * n + right] + old[up * n + x] + old[down * n + x] - 4.0f * old[y * n + x]);
    u[y * n + x] = old[y * n + x] + dt * v[y * n + x];
}

kernel void convolve(global float *out, global const float *in, constant float *weights, int radius, int n) {
    int x = get_global_id(0), y = get_global_id(1), side = 2 * radius + 1;
    if (x >= n || y >= n) return;
    float sum = 0.0f;
    for (int dy = -radius; dy <= radius; dy++)
        for (int dx = -radius; dx <= radius; dx++)
            sum += weights[(dy + radius) * side + dx + radius] * in[clamp(y + dy, 0, n - 1) * n + clamp(x + dx, 0, n - 1)];
    out[y * n + x] = sum;
}

// Filters on bytes.

kernel void box_filter(global uchar *out, global const uchar *in, int radius, int n) {
    int x = get_global_id(0), y = get_global_id(1), sum = 0;
    if (x >= n || y >= n) return;
    for (int dy = -radius; dy <= radius; dy++)
        for (int dx = -radius; dx <= radius; dx++)
            sum += in[clamp(y + dy, 0, n - 1) * n + clamp(x + dx, 0, n - 1)];
    out[y * n + x] = sum / ((2 * radius + 1) * (2 * radius + 1));
}

kernel void erode(global uchar *out, global const uchar *in, int n) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= n || y >= n) return;
    uchar least = 255;
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++)
            if (x + dx >= 0 && x + dx < n && y + dy >= 0 && y + dy < n)
                least = min(least, in[(y + dy) * n + x + dx]);
    out[y * n + x] = least;
}

kernel void threshold(global uchar *out, global const uchar *in, int level, int n) {
    int i = get_global_id(0);
    if (i < n) out[i] = in[i] > level ? 255 : 0;
}

// Particles, clusters and sparse matrices.

kernel void gravity(global float *force, global const float *bodies, float softening, int n) {
    int i = get_global_id(0);
    if (i >= n) return;
    for (int j = 0; j < n; j++) {
        float dx = bodies[4 * j] - bodies[4 * i], dy = bodies[4 * j + 1] - bodies[4 * i + 1], dz = bodies[4 * j + 2] - bodies[4 * i + 2];
        float inverse = rsqrt(dx * dx + dy * dy + dz * dz + softening), pull = bodies[4 * j + 3] * inverse * inverse * inverse;
        force[3 * i] += pull * dx;
        force[3 * i + 1] += pull * dy;
        force[3 * i + 2] += pull * dz;
    }
}

kernel void nearest_centre(global int *label, global const float *points, global const float *centres, int k, int dimensions, int n) {
    int i = get_global_id(0), best = 0;
    if (i >= n) return;
    float least = INFINITY;
    for (int c = 0; c < k; c++) {
        float distance = 0.0f;
        for (int d = 0; d < dimensions; d++) {
            float difference = points[d * n + i] - centres[c * dimensions + d];
            distance += difference * difference;
        }
        if (distance < least) { least = distance; best = c; }
    }
    label[i] = best;
}

kernel void sparse_rows(global float *y, global const int *starts, global const int *columns, global const float *values, global const float *x, int n) {
    int row = get_global_id(0);
    if (row >= n) return;
    y[row] = 0.0f;
    for (int entry = starts[row]; entry < starts[row + 1]; entry++)
        y[row] += values[entry] * x[columns[entry]];
}

// Kernels that are already tuned by hand.

#define TILE 16

__attribute__((reqd_work_group_size(TILE, TILE, 1)))
kernel void tiled_product(global float *restrict c, global const float *restrict a, global const float *restrict b, int n) {
    local float left[TILE][TILE], right[TILE][TILE];
    int x = get_local_id(0), y = get_local_id(1), j = get_global_id(0), i = get_global_id(1);
    float sum = 0.0f;
    for (int start = 0; start < n; start += TILE) {
        left[y][x] = a[i * n + start + x];
        right[y][x] = b[(start + y) * n + j];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < TILE; k++) sum += left[y][k] * right[k][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    c[i * n + j] = sum;
}

__attribute__((reqd_work_group_size(TILE, TILE, 1)))
kernel void tiled_transpose(global float *restrict out, global const float *restrict in, int n) {
    local float tile[TILE][TILE + 1];
    int x = get_local_id(0), y = get_local_id(1), left = get_group_id(0) * TILE, top = get_group_id(1) * TILE;
    tile[y][x] = in[(top + y) * n + left + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[(left + y) * n + top + x] = tile[x][y];
}

kernel void wide_saxpy(global float *restrict y, global const float *restrict x, float a, int quads) {
    int i = get_global_id(0);
    if (i < quads) vstore4(vload4(i, y) + a * vload4(i, x), i, y);
}
