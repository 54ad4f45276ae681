// Kernels that take indices from memory, so that a checked binding tests them on the device.

/// A matrix in compressed sparse rows, times a vector.
kernel void sparse_product(global float *restrict y, global const int *restrict starts,
                           global const int *restrict columns, global const float *restrict values,
                           global const float *restrict x) {
    int row = get_global_id(0);
    float sum = 0;
    for (int j = starts[row]; j < starts[row + 1]; j++)
        sum += values[j] * x[columns[j]];
    y[row] = sum;
}

kernel void gather(global float *out, global const float *in, global const int *index) {
    int i = get_global_id(0);
    out[i] = in[index[i]];
}

kernel void scatter(global float *out, global const float *in, global const int *index) {
    int i = get_global_id(0);
    out[index[i]] = in[i];
}

/// One level of a breadth-first search. A vertex that has not been seen has the depth 0.
kernel void search(global int *depths, global int *next, global int *count, global const int *frontier,
                   global const int *starts, global const int *edges, int depth) {
    int vertex = frontier[get_global_id(0)];
    for (int e = starts[vertex]; e < starts[vertex + 1]; e++) {
        int other = edges[e];
        if (depths[other] == 0 && atomic_cmpxchg(&depths[other], 0, depth) == 0)
            next[atomic_inc(count)] = other;
    }
}

/// The keys from `low` to `high`. A leaf has no children, and so 0 for both.
typedef struct { int low, high, left, right; } node_t;

/// Counts the leaves of a tree that lie within `reach` of a key.
kernel void walk(global int *counts, global const node_t *nodes, global const int *keys, int reach) {
    int stack[32], top = 0, key = keys[get_global_id(0)], count = 0;
    stack[top++] = 0;
    while (top > 0) {
        global const node_t *node = &nodes[stack[--top]];
        if (node->high < key - reach || node->low > key + reach)
            continue;
        if (node->left == 0) {
            count++;
        } else {
            stack[top++] = node->right;
            stack[top++] = node->left;
        }
    }
    counts[get_global_id(0)] = count;
}
