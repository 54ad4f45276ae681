#define TILE 16

/// The product of `a` (m by k) and `b` (k by n), by tiles in local memory.
//@ global = [n, m]
//@ requires len(a) >= m * k && len(b) >= k * n && len(c) >= m * n
__attribute__((reqd_work_group_size(TILE, TILE, 1)))
kernel void mat_mul(global float *c, global const float *a, global const float *b, int m, int n, int k) {
    local float a_tile[TILE][TILE], b_tile[TILE][TILE];
    int col = get_global_id(0), row = get_global_id(1);
    int x = get_local_id(0), y = get_local_id(1);
    float sum = 0;
    // Items past the edge load zeros, since every item of a group has to reach each barrier.
    for (int start = 0; start < k; start += TILE) {
        a_tile[y][x] = row < m && start + x < k ? a[row * k + start + x] : 0;
        b_tile[y][x] = start + y < k && col < n ? b[(start + y) * n + col] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int i = 0; i < TILE; i++)
            sum += a_tile[y][i] * b_tile[i][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (row < m && col < n)
        c[row * n + col] = sum;
}
