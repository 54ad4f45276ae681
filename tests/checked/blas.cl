kernel void saxpy(global float *y, global const float *x, float a) {
    size_t i = get_global_id(0);
    y[i] += a * x[i];
}

#define TILE 4

//@ global = [n, m]
//@ local = [TILE, TILE]
kernel void matmul(global float *c, global const float *a, global const float *b, uint m, uint n, uint k) {
    local float left[TILE][TILE], right[TILE][TILE];
    uint col = get_global_id(0), row = get_global_id(1), x = get_local_id(0), y = get_local_id(1);
    float sum = 0;
    for (uint t = 0; t < k; t += TILE) {
        left[y][x] = row < m && t + x < k ? a[row * k + t + x] : 0;
        right[y][x] = t + y < k && col < n ? b[(t + y) * n + col] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int i = 0; i < TILE; i++) sum += left[y][i] * right[i][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (row < m && col < n) c[row * n + col] = sum;
}

kernel void reduce(global int *sums, global const int *x, local int *partial, int n) {
    int id = get_local_id(0), sum = 0;
    for (int i = get_global_id(0); i < n; i += get_global_size(0)) sum += x[i];
    partial[id] = sum;
    for (int step = get_local_size(0) / 2; step > 0; step >>= 1) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (id < step) partial[id] += partial[id + step];
    }
    if (id == 0) sums[get_group_id(0)] = partial[0];
}

//@ n = len(pixels)
kernel void histogram(global uint *counts, global const uchar *pixels, uint n) {
    local uint bins[256];
    for (uint i = get_local_id(0); i < 256; i += get_local_size(0)) bins[i] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_global_id(0) < n) atomic_inc(&bins[pixels[get_global_id(0)]]);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint i = get_local_id(0); i < 256; i += get_local_size(0)) atomic_add(counts + i, bins[i]);
}

kernel void fill_rows(global uchar *matrix, int step, int offset) {
    int x = get_global_id(0), y = get_global_id(1);
    *(global int *)(matrix + mad24(y, step, mad24(x, (int)sizeof(int), offset))) = 0x01010101;
}

kernel void gather(global float *y, global const float *x, global const int *index) {
    y[get_global_id(0)] = x[index[get_global_id(0)]];
}
