// One pass of a radix sort, by eight bits, with a work-group for each tile.
//
// A group first sorts its tile in local memory, four bits at a time. Keys with one digit are then
// neighbours, and go out as one run. A value stays where it is until its key's place is known.
//
// The ends of runs cost most, since they fill only part of a sector. With `PAIRS`, scratch memory
// holds each value beside its key, so that every other pass has half as many.

#define DIGITS 256
#if GROUP != DIGITS || ITEMS > 15
#error each digit needs an item, and the count of its keys must fit four bits
#endif

// Each item has 16 counters of 16 bits. Word `w` holds those of the nibbles `w` and `w + 8`.
#define COUNTER_WORDS 8
#define COUNTER_ROW (GROUP + 32)
#define COUNTERS (COUNTER_WORDS * COUNTER_ROW)

// Where an item has its word `w`. All rows start in one bank, so items that pick different words do not collide.
// A gap after every 32 items lets runs of neighbours start in different banks too.
uint counter(uint w, uint item) {
    return w * COUNTER_ROW + (item + item / 32);
}

uint digit_of(T key, uint shift) {
    return (key >> shift) & (DIGITS - 1);
}

// The place of each key in the tile when that is sorted by one nibble. An item's keys are neighbours.
void rank_keys(uint *ranks, const T *keys, uint shift, local uint *counters, local uint *square) {
    uint item = own_item();
    // Four bits count the item's keys of each nibble, and four hold that count as it was before each key.
    // Packed so, they leave enough registers for more groups to share a compute unit.
    ulong seen = 0, earlier = 0;
    UNROLL for (uint k = 0; k < ITEMS; k++) {
        uint field = 4 * ((uint)(keys[k] >> shift) & 15);
        earlier = earlier * 16 + ((seen >> field) & 15);
        seen += 1UL << field;
    }
    UNROLL for (uint w = 0; w < COUNTER_WORDS; w++)
        counters[counter(w, item)] = ((uint)seen >> 4 * w & 15) | ((uint)(seen >> 32) >> 4 * w & 15) << 16;
    barrier(CLK_LOCAL_MEM_FENCE);

    // The counters lie by nibble and then by item, so their prefix sums are the places.
    uint run = counter(item / 32, item % 32 * COUNTER_WORDS), before[COUNTER_WORDS], sum = 0;
    UNROLL for (uint w = 0; w < COUNTER_WORDS; w++) {
        before[w] = sum;
        sum += counters[run + w];
    }
    uint prefix = group_prefix(sum, square);
    // The nibbles of the upper halves come after all of the lower ones.
    prefix += square[SQUARE - 1] << 16;
    UNROLL for (uint w = 0; w < COUNTER_WORDS; w++)
        counters[run + w] = prefix + before[w];
    barrier(CLK_LOCAL_MEM_FENCE);

    UNROLL for (uint k = 0; k < ITEMS; k++) {
        uint nibble = (uint)(keys[k] >> shift) & 15;
        uint first = counters[counter(nibble & 7, item)] >> 2 * (nibble & 8) & 0xffff;
        ranks[k] = first + (uint)(earlier >> 4 * (ITEMS - 1 - k) & 15);
    }
}

// Sorts the tile by the nibble at `shift`. Each of `sources` goes with its key.
void sort_by_nibble(local T *tile, local ushort *sources, uint shift, local uint *counters, local uint *square) {
    uint item = own_item(), ranks[ITEMS];
    T keys[ITEMS];
    UNROLL for (uint k = 0; k < ITEMS; k++)
        keys[k] = tile[item * ITEMS + k];
    rank_keys(ranks, keys, shift, counters, square);
    UNROLL for (uint k = 0; k < ITEMS; k++)
        tile[min(ranks[k], (uint)TILE - 1)] = keys[k];
#if WORDS
    // These take the keys' registers, which is worth a barrier.
    uint from[ITEMS];
    UNROLL for (uint k = 0; k < ITEMS; k++)
        from[k] = sources[item * ITEMS + k];
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLL for (uint k = 0; k < ITEMS; k++)
        sources[min(ranks[k], (uint)TILE - 1)] = from[k];
#endif
    barrier(CLK_LOCAL_MEM_FENCE);
}

// Loads every `GROUP`-th key from `first` on.
void load_keys(T *bits, global const T *keys, size_t first, ulong n, uint in_pairs, T beyond) {
    long left = (long)n - (long)first;
    if (PAIRS && in_pairs) {
        UNROLL for (uint k = 0; k < ITEMS; k++)
            bits[k] = (long)(k * GROUP) < left ? keys[2 * (first + k * GROUP)] : beyond;
    } else {
        UNROLL for (uint k = 0; k < ITEMS; k++)
            bits[k] = (long)(k * GROUP) < left ? keys[first + k * GROUP] : beyond;
    }
}

// The last tile is filled up with the greatest key, which a stable sort leaves at the end.
void load_tile(local T *tile, local ushort *sources, global const T *keys, ulong n, uint in_pairs, ulong4 order) {
    uint item = own_item();
    T bits[ITEMS], greatest = bits_of((T)-1, order);
    load_keys(bits, keys, striped(0), n, in_pairs, greatest);
    UNROLL for (uint k = 0; k < ITEMS; k++) {
        tile[item + k * GROUP] = key_of(bits[k], order);
        if (WORDS)
            sources[item + k * GROUP] = item + k * GROUP;
    }
}

// Counts the keys of tile `g` that have the digit `d`, in `counts[d * tiles + g]`.
// A group takes `COUNTED` tiles, so that what it writes for each digit fills a sector of memory.
ONE_GROUP_A_TILE
kernel void count_digits(global ulong *counts, global const T *keys, ulong n, uint shift, uint in_pairs, ulong4 order) {
    local uint histograms[COUNTED][DIGITS];
    uint item = own_item();
    UNROLL for (uint t = 0; t < COUNTED; t++)
        histograms[t][item] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint t = 0; t < COUNTED; t++) {
        T bits[ITEMS];
        size_t first = (get_group_id(0) * COUNTED + t) * TILE + item;
        load_keys(bits, keys, first, n, in_pairs, 0);
        UNROLL for (uint k = 0; k < ITEMS; k++)
            if ((long)(k * GROUP) < (long)n - (long)first)
                atomic_inc(&histograms[t][digit_of(key_of(bits[k], order), shift)]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLL for (uint part = 0; part < COUNTED; part++) {
        uint digit = (item + part * GROUP) / COUNTED, t = item % COUNTED;
        counts[(digit * get_num_groups(0) + get_group_id(0)) * COUNTED + t] = histograms[t][digit];
    }
}

// `firsts` is the exclusive scan of the counts.
ONE_GROUP_A_TILE
kernel void sort_by_digit(global T *to_keys, global void *to_values, global const T *keys, global const void *values,
                          ulong n, global const ulong *firsts, uint shift, uint in_pairs, ulong4 order) {
    local T tile[TILE];
    local ushort sources[WORDS ? TILE : 1];
    local uint counters[COUNTERS], square[SQUARE];
    local ulong bases[DIGITS];
    uint item = own_item();

    bases[item] = firsts[item * get_num_groups(0) + get_group_id(0)];
    load_tile(tile, sources, keys, n, in_pairs, order);
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLL for (uint nibble = 0; nibble < 2; nibble++)
        sort_by_nibble(tile, sources, shift + 4 * nibble, counters, square);

    // The first key of each digit makes its base relative to the start of the tile.
    T sorted[ITEMS];
    UNROLL for (uint k = 0; k < ITEMS; k++) {
        uint i = item + k * GROUP;
        sorted[k] = tile[i];
        uint digit = digit_of(sorted[k], shift);
        if (i > 0 && digit_of(tile[i - 1], shift) != digit)
            bases[digit] -= i;
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    // What fills up the last tile gets the places from `n` on.
    bool to_pairs = PAIRS && !in_pairs;
    UNROLL for (uint k = 0; k < ITEMS; k++) {
        size_t at = bases[digit_of(sorted[k], shift)] + (item + k * GROUP);
        if (!to_pairs && at < n)
            to_keys[at] = bits_of(sorted[k], order);
    }

    // All of an item's loads are in flight before its first store waits for one.
    for (size_t word = 0; word < WORDS; word++) {
        WORD words[ITEMS];
#if WORDS && WORD_FITS_KEY
        // Neighbours load neighbours, and the words change places where the keys were.
        if (PAIRS && in_pairs) {
            UNROLL for (uint k = 0; k < ITEMS; k++)
                words[k] = has_striped(k, n) ? keys[2 * striped(k) + 1] : 0;
        } else {
            UNROLL for (uint k = 0; k < ITEMS; k++)
                words[k] = has_striped(k, n) ? ((global const WORD *)values)[striped(k) * WORDS + word] : 0;
        }
        if (WORDS > 1)
            barrier(CLK_LOCAL_MEM_FENCE);
        UNROLL for (uint k = 0; k < ITEMS; k++)
            tile[item + k * GROUP] = words[k];
        barrier(CLK_LOCAL_MEM_FENCE);
        UNROLL for (uint k = 0; k < ITEMS; k++)
            words[k] = tile[min((uint)sources[item + k * GROUP], (uint)TILE - 1)];
#else
        UNROLL for (uint k = 0; k < ITEMS; k++) {
            size_t source = tile_start() + sources[WORDS ? item + k * GROUP : 0];
            words[k] = source < n ? ((global const WORD *)values)[source * WORDS + word] : (WORD)0;
        }
#endif
        UNROLL for (uint k = 0; k < ITEMS; k++) {
            size_t at = bases[digit_of(sorted[k], shift)] + (item + k * GROUP);
#if PAIRS
            if (to_pairs && at < n)
                ((global PAIR *)to_keys)[at] = (PAIR)(bits_of(sorted[k], order), words[k]);
#endif
            if (!to_pairs && at < n)
                ((global WORD *)to_values)[at * WORDS + word] = words[k];
        }
    }
}

// Sorts a single tile by all of its bits, in place.
ONE_GROUP_A_TILE
kernel void sort_tile(global T *keys, global void *values, global T *spare_keys, global void *spare_values,
                      ulong n, ulong4 order) {
    local T tile[TILE];
    local ushort sources[WORDS ? TILE : 1];
    local uint counters[COUNTERS], square[SQUARE];
    uint item = own_item(), length = min(n, (ulong)TILE);

    load_tile(tile, sources, keys, n, false, order);
    for (uint i = item; i < length; i += GROUP)
        move(spare_values, i, values, i);
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    for (uint shift = 0; shift < KEY_BITS; shift += 4)
        sort_by_nibble(tile, sources, shift, counters, square);

    for (uint i = item; i < length; i += GROUP) {
        uint source = WORDS ? sources[i] : 0;
        keys[i] = bits_of(tile[i], order);
        if (source < length)
            move(values, i, spare_values, source);
    }
}
