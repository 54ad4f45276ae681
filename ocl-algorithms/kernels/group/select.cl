// Counts and copies what `keep` accepts of each tile, with a work-group.

#if ITEMS > 16 || GROUP % ITEMS
#error the flags of a run must lie in neighbouring words, and fit half of one
#endif
#define BATCH 4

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

// `ends[g]` is how many are kept of the tiles up to and including `g`. `kept` has `room` for so many, and the rest are left out.
ONE_GROUP_A_TILE
kernel void copy_kept(global void *kept, ulong room, global const void *x, ulong n, global const ulong *ends) {
    // Only places go through local memory, so an element can have any size.
    local uint flags[GROUP + GROUP / ITEMS], square[SQUARE];
    local ushort sources[TILE];
    size_t start = tile_start(), group = get_group_id(0);
    uint item = own_item();
    ulong first = group > 0 ? ends[group - 1] : 0;
    // A gap after each run keeps the runs in different banks.
    flags[item + item / ITEMS] = kept_by_item((global const T *)x, n);
    barrier(CLK_LOCAL_MEM_FENCE);

    // From here on an item has a run of neighbours, whose flags are one bit of neighbouring words.
    uint run = 0, bit = item / (GROUP / ITEMS);
    UNROLL for (uint k = 0; k < ITEMS; k++)
        run += (flags[item % (GROUP / ITEMS) * (ITEMS + 1) + k] & 1 << bit) << k;
    run >>= bit;
    uint rank = group_prefix(popcount(run), square), count = min(square[SQUARE - 1], (uint)TILE);
    UNROLL for (uint k = 0; k < ITEMS; k++)
        if (run >> k & 1)
            sources[rank++ % TILE] = item * ITEMS + k;
    barrier(CLK_LOCAL_MEM_FENCE);

    if (start >= n)
        return;
    uint last = min(n - start, (ulong)TILE) - 1;
    // Several loads are in flight before the first store waits for one.
    for (uint i = item; i < count; i += BATCH * GROUP)
        for (size_t word = 0; word < WORDS; word++) {
            WORD words[BATCH];
            UNROLL for (uint k = 0; k < BATCH; k++) {
                uint source = i + k * GROUP < count ? min((uint)sources[i + k * GROUP], last) : 0;
                words[k] = ((global const WORD *)x)[(start + source) * WORDS + word];
            }
            UNROLL for (uint k = 0; k < BATCH; k++) {
                size_t at = first + (i + k * GROUP);
                if (i + k * GROUP < count && at < room)
                    ((global WORD *)kept)[at * WORDS + word] = words[k];
            }
        }
}
