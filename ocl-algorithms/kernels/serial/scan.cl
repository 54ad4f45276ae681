// Scans each tile with one item.

// A block is summed apart from what lies before it, which keeps the chains of rounding short.
#define BLOCK 1024

V scan_lanes(V v) {
    V zero = ZERO;
    v += (V)(zero.s0, v.s012, v.s3456);
    v += (V)(zero.s01, v.s01, v.s2345);
    return v + (V)(zero.lo, v.lo);
}

// `ends[g]` is the sum of the tiles up to and including `g`. `sums` may be `x`.
ONE_GROUP_A_TILE
kernel void scan(global T *sums, global const T *x, global const T *ends, ulong n, int inclusive) {
    size_t start = tile_start(), end = tile_end(n), group = get_group_id(0);
    T before = (inclusive ? ZERO : (T)0) + (group > 0 ? ends[group - 1] : ZERO);

    for (size_t block = start; block < end; block += BLOCK) {
        size_t block_end = min(block + BLOCK, end), i = block;
        V running = ZERO;
        for (; i + LANES <= block_end; i += LANES) {
            V v = scan_lanes(vload8(0, x + i));
            V own = inclusive ? v : (V)(ZERO, v.s012, v.s3456);
            vstore8(before + (running + own), 0, sums + i);
            running += v.s7;
        }
        T sum = running.s0;
        for (; i < block_end; i++) {
            T next = sum + x[i];
            sums[i] = before + (inclusive ? next : sum);
            sum = next;
        }
        before += sum;
    }
}
