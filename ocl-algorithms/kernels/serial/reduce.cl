// Reduces each tile with one item.

// It shares nothing, but C has no empty array.
#define SHARED 1

#ifdef ROUNDS

// A sum of floats is a balanced tree, whose leaves are summed in registers.
#define VECTORS 16
#define LEAF (VECTORS * LANES)
#define LEVELS 10
#if TILE % LEAF || TILE / LEAF >= 1 << LEVELS
#error a tile must be whole leaves, and fit the levels
#endif
#define ADD(a, b) ((a) + (b))

V whole_leaf(global const T *x, global const T *y, bool is_product) {
    V v[VECTORS];
    UNROLL for (uint k = 0; k < VECTORS; k++)
        v[k] = is_product ? vload8(k, x) * vload8(k, y) : vload8(k, x);
    FOLD(v, VECTORS, ADD);
    return v[0];
}

V last_leaf(global const T *x, global const T *y, bool is_product, size_t start, ulong n) {
    T terms[LEAF];
    for (size_t i = 0; i < LEAF; i++)
        terms[i] = start + i < n ? term(x, y, is_product, start + i, 0) : ZERO;
    V v[VECTORS];
    UNROLL for (uint k = 0; k < VECTORS; k++)
        v[k] = vload8(k, terms);
    FOLD(v, VECTORS, ADD);
    return v[0];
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

T total_of_tile(global const T *x, global const T *y, bool is_product, ulong n, T identity, ulong4 order) {
    size_t start = tile_start(), end = tile_end(n);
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
