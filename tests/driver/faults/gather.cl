kernel void gather(global int *out, global const int *table, global const int *index) {
    size_t i = get_global_id(0);
    out[i] = table[index[i]];
}
