// Counts and copies what `keep` accepts of each tile, with one item.

ONE_GROUP_A_TILE
kernel void count_kept(global ulong *counts, global const void *x, ulong n) {
    size_t start = tile_start(), end = tile_end(n);
    uint count = 0;
    for (size_t i = start; i < end; i++)
        count += keep(((global const T *)x)[i]);
    counts[get_group_id(0)] = count;
}

// `ends[g]` is how many are kept of the tiles up to and including `g`. `kept` has `room` for so many, and the rest are left out.
ONE_GROUP_A_TILE
kernel void copy_kept(global void *kept, ulong room, global const void *x, ulong n, global const ulong *ends) {
    size_t start = tile_start(), end = tile_end(n), group = get_group_id(0);
    size_t at = group > 0 ? ends[group - 1] : 0, limit = min(ends[group], room);
    for (size_t i = start; i < end && at < limit; i++) {
        bool is_kept = keep(((global const T *)x)[i]);
        // A small element costs less to copy and overwrite than a mispredicted branch does.
        if (WORDS <= 4 || is_kept)
            move(kept, at, x, i);
        at += is_kept;
    }
}
