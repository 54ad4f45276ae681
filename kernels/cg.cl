// The steps of the conjugate gradient method.

#define GROUP 64

/// `y = A x`, for a matrix in compressed sparse rows.
//@ global = [len(y)]
//@ requires len(starts) == len(y) + 1
kernel void spmv(global float *y, global const int *starts, global const int *columns,
                 global const float *values, global const float *x) {
    size_t row = get_global_id(0);
    float sum = 0;
    for (int j = starts[row]; j < starts[row + 1]; j++)
        sum += values[j] * x[columns[j]];
    y[row] = sum;
}

/// `y = a x + b y`.
//@ global = [len(y)]
kernel void combine(global float *y, float a, global const float *x, float b) {
    size_t i = get_global_id(0);
    y[i] = a * x[i] + b * y[i];
}

/// Parts of the dot product of `x` and `y`, one for each group.
//@ n = len(x)
//@ global = [len(parts) * GROUP]
__attribute__((reqd_work_group_size(GROUP, 1, 1)))
kernel void dot_parts(global float *parts, global const float *x, global const float *y, uint n) {
    local float sums[GROUP];
    size_t own = get_local_id(0);
    sums[own] = 0;
    for (size_t i = get_global_id(0); i < n; i += get_global_size(0))
        sums[own] += x[i] * y[i];
    for (size_t step = GROUP / 2; step > 0; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (own < step)
            sums[own] += sums[own + step];
    }
    if (own == 0)
        parts[get_group_id(0)] = sums[0];
}
