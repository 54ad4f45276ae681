// Reduces each tile with one item.

// It shares nothing, but C has no empty array.
#define SHARED 1

#ifdef ROUNDS

// A sum of floats is a balanced tree. Runs of a few vectors make a leaf, and leaves make the tile.
#define RUN 4
#define RUNS 16
#define LEAF (RUNS * RUN * LANES)
#define LEVELS 8
#if TILE % LEAF || TILE / LEAF >= 1 << LEVELS
#error a tile must be whole leaves, and fit the levels
#endif
#define ADD(a, b) ((a) + (b))

V whole_leaf(global const T *x, global const T *y, bool is_product) {
    V runs[RUNS];
    // Unrolled, the loads may go backwards through memory, and the processor then prefetches nothing.
    _Pragma("unroll 1") for (size_t run = 0; run < RUNS; run++) {
        V v[RUN];
        UNROLL for (uint k = 0; k < RUN; k++)
            v[k] = is_product ? vload8(run * RUN + k, x) * vload8(run * RUN + k, y) : vload8(run * RUN + k, x);
        FOLD(v, RUN, ADD);
        runs[run] = v[0];
    }
    FOLD(runs, RUNS, ADD);
    return runs[0];
}

V last_leaf(global const T *x, global const T *y, bool is_product, size_t start, ulong n) {
    T terms[LEAF];
    for (size_t i = 0; i < LEAF; i++)
        terms[i] = start + i < n ? term(x, y, is_product, start + i, 0) : ZERO;
    for (size_t count = LEAF / LANES / 2; count > 0; count /= 2)
        for (size_t k = 0; k < count; k++)
            vstore8(vload8(2 * k, terms) + vload8(2 * k + 1, terms), k, terms);
    return vload8(0, terms);
}

T total_of_tile(global const T *x, global const T *y, bool is_product, ulong n, T identity, ulong4 order) {
    // `pending[level]` is the sum of `1 << level` leaves, where `leaves` has that bit.
    V pending[LEVELS];
    uint leaves = 0;
    for (size_t start = tile_start(), end = tile_end(n); start < end; start += LEAF, leaves++) {
        V sum = start + LEAF <= n ? whole_leaf(x + start, y + start, is_product) : last_leaf(x, y, is_product, start, n);
        for (uint level = 0; level < LEVELS; level++) {
            if (!(leaves >> level & 1)) {
                pending[level] = sum;
                break;
            }
            sum += pending[level];
        }
    }
    V sum = identity;
    for (uint level = 0; level < LEVELS; level++)
        if (leaves >> level & 1)
            sum += pending[level];
    return ((sum.s0 + sum.s1) + (sum.s2 + sum.s3)) + ((sum.s4 + sum.s5) + (sum.s6 + sum.s7));
}

#else

#define QUARTER (TILE / 4)

T total_of_tile(global const T *x, global const T *y, bool is_product, ulong n, T identity, ulong4 order) {
    size_t start = tile_start(), end = tile_end(n);
    // A core has more loads in flight along several streams than along one. Each has its own total, to keep the order.
    if (start + TILE <= n) {
        T a = identity, b = identity, c = identity, d = identity;
        for (size_t i = start; i < start + QUARTER; i++) {
            a = combine(a, term(x, y, is_product, i, order));
            b = combine(b, term(x, y, is_product, i + QUARTER, order));
            c = combine(c, term(x, y, is_product, i + 2 * QUARTER, order));
            d = combine(d, term(x, y, is_product, i + 3 * QUARTER, order));
        }
        return combine(combine(a, b), combine(c, d));
    }
    T total = identity;
    for (size_t i = start; i < end; i++)
        total = combine(total, term(x, y, is_product, i, order));
    return total;
}

#endif

void reduce_tile(global T *totals, global const T *x, global const T *y, bool is_product, ulong n, T identity,
                 ulong4 order, local T *shared) {
    totals[get_group_id(0)] = total_of_tile(x, y, is_product, n, identity, order);
}
