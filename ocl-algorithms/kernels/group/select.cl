// Counts and copies what `keep` accepts of each tile, with a work-group.

// Bit `k` says whether to keep the element `striped(k)`.
uint kept_by_item(global const T *x, ulong n) {
    uint kept = 0;
    if (tile_start() + TILE <= n) {
        UNROLL for (uint k = 0; k < ITEMS; k++)
            kept |= (uint)keep(x[striped(k)]) << k;
    } else {
        for (uint k = 0; k < ITEMS; k++)
            if (has_striped(k, n))
                kept |= (uint)keep(x[striped(k)]) << k;
    }
    return kept;
}

ONE_GROUP_A_TILE
kernel void count_kept(global ulong *counts, global const void *x, ulong n) {
    local uint square[SQUARE];
    group_prefix(popcount(kept_by_item((global const T *)x, n)), square);
    if (get_local_id(0) == 0)
        counts[get_group_id(0)] = square[SQUARE - 1];
}

// `ends[g]` is how many are kept of the tiles up to and including `g`, and `total` of all.
ONE_GROUP_A_TILE
kernel void copy_kept(global void *kept, ulong total, global const void *x, ulong n, global const ulong *ends) {
    // Only places go through local memory, so an element can have any size.
    local uint flags[GROUP], square[SQUARE];
    local ushort sources[TILE];
    size_t start = tile_start(), group = get_group_id(0);
    uint item = own_item();
    ulong first = group > 0 ? ends[group - 1] : 0;

    flags[item] = kept_by_item((global const T *)x, n);
    barrier(CLK_LOCAL_MEM_FENCE);

    // From here on an item has a run of neighbours.
    uint run = 0;
    UNROLL for (uint k = 0; k < ITEMS; k++) {
        uint i = item * ITEMS + k;
        run |= (flags[i % GROUP] >> (i / GROUP) & 1) << k;
    }
    uint rank = group_prefix(popcount(run), square), count = square[SQUARE - 1];
    UNROLL for (uint k = 0; k < ITEMS; k++) {
        if (run >> k & 1)
            sources[min(rank, (uint)TILE - 1)] = item * ITEMS + k;
        rank += run >> k & 1;
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    for (uint i = item; i < min(count, (uint)TILE); i += GROUP) {
        size_t at = first + i, source = start + sources[i];
        if (at < total && source < n)
            move(kept, at, x, source);
    }
}
