kernel void spmv(global float *y, global const int *start, global const int *column,
                 global const float *value, global const float *x) {
    int row = get_global_id(0);
    float sum = 0;
    for (int j = start[row]; j < start[row + 1]; j++) sum += value[j] * x[column[j]];
    y[row] = sum;
}

typedef struct { int left, right, count; } node_t;
kernel void walk(global int *out, global const node_t *nodes) {
    int stack[4], depth = 0, total = 0;
    stack[depth++] = 0;
    while (depth > 0) {
        global const node_t *node = &nodes[stack[--depth]];
        if (node->count > 0) total += node->count;
        else { stack[depth++] = node->left; stack[depth++] = node->right; }
    }
    out[get_global_id(0)] = total;
}

// The ranges that the prover finds for the next four are wider than the truth.
kernel void flag_in_loop(global int *out, int n, int steps) {
    int i = (int)get_global_id(0) - 1;
    bool mine = false;
    for (int s = 0; s < steps; s++) {
        mine = false;
        if (i >= 0 && i < n) mine = true;
    }
    if (mine) out[i] = 1;
}

kernel void hand_modulo(global int *out, global const int *row, int w) {
    uint i = get_global_id(0);
    out[i] = row[i - (i / w) * w];
}

kernel void two_strides(global int *out, global const int *a, int step_a, int step_c, int k) {
    a += get_global_id(0);
    int sum = 0, c = 0;
    do { sum += *a; a += step_a; c += step_c; } while (c < k * step_c);
    out[get_global_id(0)] = sum;
}

kernel void pairs(global int *out) {
    local int t[16];
    int i = get_local_id(0);
    t[i] = i;
    for (int s = 2; s <= 16; s *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (i % s == 0) t[i] += t[i + s / 2];
    }
    if (i == 0) out[0] = t[0];
}

typedef struct { uint n; int add; } params_t;

//@ global = [p.n]
//@ requires p.n <= len(v)
kernel void bump(params_t p, global int *v) {
    if (get_global_id(0) < p.n) v[get_global_id(0)] += p.add;
}

//@ p.n = len(v)
kernel void bump_all(params_t p, global int *v) {
    for (uint i = get_global_id(0); i < p.n; i += get_global_size(0)) v[i] += p.add;
}

kernel void unrolled(global float16 *a) {
    size_t i = get_global_id(0);
    #pragma unroll
    for (int k = 0; k < 48; k++) {
        float16 v = a[i] * 1.5f;
        barrier(CLK_GLOBAL_MEM_FENCE);
        a[i] = v;
    }
}

kernel void untyped(global int *out, local void *scratch) {
    local int *t = (local int *)scratch;
    t[get_local_id(0)] = 1;
    out[get_global_id(0)] = t[get_local_id(0)];
}
