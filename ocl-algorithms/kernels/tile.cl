// How every kernel divides its input: work-group `g` takes the `g`-th tile of `GROUP * ITEMS` elements.
//
// The host defines `GROUP`, `ITEMS` and the element `T`. No group ever waits for another.

// Whether a product is fused must not depend on how a launch is specialised.
#pragma OPENCL FP_CONTRACT OFF

#define TILE (GROUP * ITEMS)
#define ONE_GROUP_A_TILE __attribute__((reqd_work_group_size(GROUP, 1, 1)))
#define UNROLL _Pragma("unroll")

// The identity of addition, which for floats is -0.
#define ZERO ((T)-(T)0)

// Combines `v[0..count]` into `v[0]`, neighbours first, so that the tree is balanced and keeps the order.
#define FOLD(v, count, combine)                                   \
    UNROLL for (uint step = 1; step < (count); step *= 2)         \
        UNROLL for (uint k = 0; k + step < (count); k += 2 * step) \
            v[k] = combine(v[k], v[k + step])

size_t tile_start(void) {
    return get_group_id(0) * TILE;
}

// Where this group's tile ends, of `n` elements in all.
size_t tile_end(ulong n) {
    return min(tile_start() + TILE, (size_t)n);
}

// The remainder changes nothing. It tells the compiler that sums with this do not wrap, so that it
// keeps one address and constant offsets where it would keep a register for each element.
uint own_item(void) {
    return (uint)get_local_id(0) % GROUP;
}

// The index of an item's `k`-th element, where neighbouring items take neighbouring elements.
size_t striped(uint k) {
    return tile_start() + get_local_id(0) + k * GROUP;
}

// Whether `striped(k) < n`. Against a constant, the test needs no register for each index.
bool has_striped(uint k, ulong n) {
    return (long)(k * GROUP) < (long)n - (long)striped(0);
}
