// The kernels that reduce each tile to one of `totals`. Each strategy has its own `reduce_tile`.

ONE_GROUP_A_TILE
kernel void REDUCE(global T *totals, global const T *x, ulong n, T identity, ulong4 order) {
    local T shared[SHARED];
    reduce_tile(totals, x, x, false, n, identity, order, shared);
}

#ifdef DOT
ONE_GROUP_A_TILE
kernel void dot_product(global T *totals, global const T *x, global const T *y, ulong n) {
    local T shared[SHARED];
    reduce_tile(totals, x, y, true, n, ZERO, 0, shared);
}
#endif
