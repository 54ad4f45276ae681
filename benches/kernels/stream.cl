kernel void transform(global uint *x) {
    size_t i = get_global_id(0);
    x[i] = 3 * x[i] + 1;
}
