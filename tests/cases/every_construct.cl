/** One of most things that the front end knows, as a seed for mutation. */

#ifndef EVERY_CONSTRUCT
#define EVERY_CONSTRUCT
#define N (2 * 4)
#define TEXT(x) #x
#define CALL(f, ...) f(0, ##__VA_ARGS__)
#define BUFFER(type, name) global type *name, \
                           int name##_step
#if defined(cl_khr_fp64) && __OPENCL_C_VERSION__ >= 120 && !defined(SINGLE)
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double real;
#define SYNC()
#elif defined __NV_CL_C_VERSION
typedef float real;
#define SYNC() barrier(CLK_GLOBAL_MEM_FENCE)
#else
typedef float real;
#define SYNC()
#endif

/// A direction.
typedef enum { LEFT = -1, RIGHT = 'a' % 4 ? 1 << 2 : 0 } side_t;
#pragma pack(push, 2)
struct pair { uchar tag; union { int i; real r[sizeof(short2)]; }; };
#pragma pack(pop)
typedef struct __attribute__((aligned(32))) { struct pair pairs[N][2]; side_t side; bool on; } cell_t;

constant sampler_t nearest = CLK_FILTER_NEAREST | CLK_ADDRESS_CLAMP;
static size_t across(int axis);
static float4 fetch(read_only image2d_t image, int2 at) { return read_imagef(image, nearest, at); }

/// Copies an image.
//@ global = [width(in), min(height(in), size.y)]
//@ local = [N, _] | [4, 4]
//@ matrix out(out_step, _)
//@ static in
kernel void k(read_only image2d_t in, BUFFER(float4, out), int2 size) {
    int2 at = (int2)(CALL(get_global_id), get_global_id(1));
    _Pragma(TEXT(unroll 2)) for (int i = 0; i < 2; i++) out[at.y * across(0) + at.x] = fetch(in, at);
}

//@ dims 1
//@ n = len(cells) / (RIGHT > 0 ? 1 : 2)
//@ len(scratch) = get_local_size(0) * n
//@ requires len(rows) >= n && n % N == 0
//@ in cells
//@ optional rows
//@ exact
__kernel __attribute__((reqd_work_group_size(N, 1, 1)))
void gather(global cell_t cells[], constant int (*rows)[6], local unsigned *scratch, const uint n) {
    scratch[get_local_id(0)] = cells[get_group_id(0) % n].side + (rows ? rows[0][1] : __LINE__);
    SYNC();
}

#line 100 "elsewhere.cl"
static size_t across(int axis) { return get_global_size(axis); }
#endif
