// Maps the bits of a number to an unsigned key that has its order. `src/order.rs` makes the masks.

#define KEY_BITS (8 * (uint)sizeof(T))

// Inverts the bits of `order.y` if the top bit is set, which they do not include.
T fold_negative(T bits, ulong4 order) {
    return bits ^ ((T)order.y & (T)-(bits >> (KEY_BITS - 1)));
}

T key_of(T bits, ulong4 order) {
    return fold_negative(bits, order) ^ (T)order.x;
}

T bits_of(T key, ulong4 order) {
    return fold_negative(key ^ (T)order.x, order);
}

bool is_nan(T bits, ulong4 order) {
    return (T)(bits & (T)order.y) > (T)order.z;
}
