// What a reduction combines, and how. The host defines one of SUM, LEAST and EXPRESSION,
// and with the last it defines `combine` too.

#if defined(SUM)
T combine(T a, T b) {
    return a + b;
}
#elif defined(LEAST)
T combine(T a, T b) {
    return a < b ? a : b;
}
#endif

// `is_product` is a constant in each kernel.
T term(global const T *x, global const T *y, bool is_product, size_t i, ulong4 order) {
#ifdef LEAST
    return key_of(x[i], order) | (T)-is_nan(x[i], order);
#else
    return is_product ? (T)(x[i] * y[i]) : x[i];
#endif
}
