// One pass of a radix sort, by eight bits, with one item for each tile.

#define DIGITS 256

uint digit_of(T bits, uint shift, ulong4 order) {
    return (key_of(bits, order) >> shift) & (DIGITS - 1);
}

void count(ulong *counts, global const T *keys, ulong n, uint shift, ulong4 order) {
    size_t start = tile_start(), end = tile_end(n);
    for (uint digit = 0; digit < DIGITS; digit++)
        counts[digit] = 0;
    for (size_t i = start; i < end; i++)
        counts[digit_of(keys[i], shift, order)]++;
}

// `next[d]` is where the next key with the digit `d` goes.
void scatter(global T *to_keys, global void *to_values, global const T *keys, global const void *values, ulong n,
             ulong *next, uint shift, ulong4 order) {
    size_t start = tile_start(), end = tile_end(n);
    for (size_t i = start; i < end; i++) {
        T bits = keys[i];
        size_t at = next[digit_of(bits, shift, order)]++;
        if (at < n) {
            to_keys[at] = bits;
            move(to_values, at, values, i);
        }
    }
}

// Counts the keys of tile `g` that have the digit `d`, in `counts[d * tiles + g]`.
ONE_GROUP_A_TILE
kernel void count_digits(global ulong *counts, global const T *keys, ulong n, uint shift, uint in_pairs, ulong4 order) {
    ulong histogram[DIGITS];
    count(histogram, keys, n, shift, order);
    for (size_t digit = 0; digit < DIGITS; digit++)
        counts[digit * get_num_groups(0) + get_group_id(0)] = histogram[digit];
}

// `firsts` is the exclusive scan of the counts.
ONE_GROUP_A_TILE
kernel void sort_by_digit(global T *to_keys, global void *to_values, global const T *keys, global const void *values,
                          ulong n, global const ulong *firsts, uint shift, uint in_pairs, ulong4 order) {
    ulong next[DIGITS];
    for (size_t digit = 0; digit < DIGITS; digit++)
        next[digit] = firsts[digit * get_num_groups(0) + get_group_id(0)];
    scatter(to_keys, to_values, keys, values, n, next, shift, order);
}

void whole_pass(global T *to_keys, global void *to_values, global const T *keys, global const void *values, ulong n,
                uint shift, ulong4 order) {
    ulong next[DIGITS], sum = 0;
    count(next, keys, n, shift, order);
    for (uint digit = 0; digit < DIGITS; digit++) {
        sum += next[digit];
        next[digit] = sum - next[digit];
    }
    scatter(to_keys, to_values, keys, values, n, next, shift, order);
}

// Sorts a single tile by all of its bits, in place.
ONE_GROUP_A_TILE
kernel void sort_tile(global T *keys, global void *values, global T *spare_keys, global void *spare_values,
                      ulong n, ulong4 order) {
    for (uint shift = 0; shift < KEY_BITS; shift += 16) {
        whole_pass(spare_keys, spare_values, keys, values, n, shift, order);
        if (KEY_BITS > 8) {
            whole_pass(keys, values, spare_keys, spare_values, n, shift + 8, order);
        } else {
            for (size_t i = 0; i < n; i++) {
                keys[i] = spare_keys[i];
                move(values, i, spare_values, i);
            }
        }
    }
}
