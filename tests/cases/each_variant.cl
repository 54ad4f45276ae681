kernel void smooth(global int *y, global const int *x, int n) {
    int i = get_global_id(0);
    y[i] = x[max(i - 1, 0)] + x[min(i + 1, n - 1)];
}

kernel void reverse(global int *x) {
    int own = x[get_local_id(0)];
    barrier(CLK_GLOBAL_MEM_FENCE);
    x[get_local_size(0) - 1 - get_local_id(0)] = own;
}
