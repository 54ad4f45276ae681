// Scans each tile with a work-group. `ITEMS` is odd, so that the items' runs start in different banks.

// `ends[g]` is the sum of the tiles up to and including `g`. `sums` may be `x`.
ONE_GROUP_A_TILE
kernel void scan(global T *sums, global const T *x, global const T *ends, ulong n, int inclusive) {
    local T tile[TILE], square[SQUARE];
    size_t group = get_group_id(0);
    uint item = own_item();
    T before = (inclusive ? ZERO : (T)0) + (group > 0 ? ends[group - 1] : ZERO);

    T v[ITEMS];
    UNROLL for (uint k = 0; k < ITEMS; k++)
        v[k] = has_striped(k, n) ? x[striped(k)] : ZERO;
    UNROLL for (uint k = 0; k < ITEMS; k++)
        tile[item + k * GROUP] = v[k];
    barrier(CLK_LOCAL_MEM_FENCE);

    T sum = ZERO;
    UNROLL for (uint k = 0; k < ITEMS; k++) {
        T next = sum + tile[item * ITEMS + k];
        v[k] = inclusive ? next : sum;
        sum = next;
    }
    T prefix = group_prefix(sum, square);
    UNROLL for (uint k = 0; k < ITEMS; k++)
        tile[item * ITEMS + k] = before + (prefix + v[k]);
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);

    UNROLL for (uint k = 0; k < ITEMS; k++)
        if (has_striped(k, n))
            sums[striped(k)] = tile[item + k * GROUP];
}
