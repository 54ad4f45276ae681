// Reduces each tile with a work-group.
//
// Neighbouring items read neighbouring elements, and each has all of its loads in flight at once.
// That fills the bus as vector loads would, and needs no alignment beyond the element's.

#define FAN 16
#if GROUP != FAN * FAN
#error two rounds must combine the items of a group
#endif

// A gap after each fan keeps the fans in different banks.
#define FANS (FAN * (FAN + 1))
#ifdef EXPRESSION
#define SHARED (FANS + FAN + TILE)
#else
#define SHARED (FANS + FAN)
#endif

T fold_fan(local const T *values) {
    T v[FAN];
    UNROLL for (uint k = 0; k < FAN; k++)
        v[k] = values[k];
    FOLD(v, FAN, combine);
    return v[0];
}

void reduce_tile(global T *totals, global const T *x, global const T *y, bool is_product, ulong n, T identity,
                 ulong4 order, local T *shared) {
    local T *of_items = shared, *of_fans = shared + FANS;
    uint item = own_item();

    T v[ITEMS];
    if (tile_start() + TILE <= n) {
        UNROLL for (uint k = 0; k < ITEMS; k++)
            v[k] = term(x, y, is_product, striped(k), order);
    } else {
        UNROLL for (uint k = 0; k < ITEMS; k++)
            v[k] = has_striped(k, n) ? term(x, y, is_product, striped(k), order) : identity;
    }

#ifdef EXPRESSION
    // It need not commute, so each item gets a run of neighbours.
    local T *tile = of_fans + FAN;
    UNROLL for (uint k = 0; k < ITEMS; k++)
        tile[item + k * GROUP] = v[k];
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLL for (uint k = 0; k < ITEMS; k++)
        v[k] = tile[item * ITEMS + k];
#endif

    FOLD(v, ITEMS, combine);
    of_items[item + item / FAN] = v[0];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item < FAN)
        of_fans[item] = fold_fan(of_items + item * (FAN + 1));
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item == 0)
        totals[get_group_id(0)] = fold_fan(of_fans);
}
