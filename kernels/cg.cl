// The steps of the conjugate gradient method, in the real type `T`.
#ifndef T
#define T float
#endif

/// `y = A x`, for a matrix in compressed sparse rows.
//@ global = [len(y)]
//@ requires len(starts) == len(y) + 1
kernel void spmv(global T *y, global const int *starts, global const int *columns, global const T *values, global const T *x) {
    size_t row = get_global_id(0);
    T sum = 0;
    for (int j = starts[row]; j < starts[row + 1]; j++)
        sum += values[j] * x[columns[j]];
    y[row] = sum;
}

/// `y = a x + b y`.
//@ global = [len(y)]
kernel void combine(global T *y, T a, global const T *x, T b) {
    size_t i = get_global_id(0);
    y[i] = a * x[i] + b * y[i];
}
