// What the benchmark hands to the peers in C and C++. src/peers.rs has the same in Rust.
// Every function returns 0 or an OpenCL status.

#include <CL/cl.h>

// So many launches of `three` or `twelve`, on `items` in groups of `group`.
struct launches {
    cl_command_queue queue;
    cl_kernel kernel;
    // `x` has two buffers of the same contents.
    cl_mem y, x[2];
    cl_uint arguments, count, items, group;
    // 1 if every other launch has an `n` of one less, the other `x`, and other scalars of the same effect.
    cl_uint varies;
};

// The arguments of one launch that are no buffers, and which `x` it has.
struct values {
    cl_uint x, n, a, b, c;
    cl_int d, e;
    cl_float f, g;
};

static inline struct values values_of(const struct launches *job, cl_uint launch) {
    cl_uint odd = launch & job->varies;
    struct values values = {odd, job->items - odd, 1 + odd, 2 + odd, 3 - 2 * odd,
                            4 + (cl_int)odd, 5 - (cl_int)odd, 2.f + odd, 3.f - odd};
    return values;
}

static inline size_t round_up(size_t size, size_t step) {
    return (size + step - 1) / step * step;
}
