// The macros of generated kernels, as a user would write the code.
int fetch(global const int *p, int i) { return p[i]; }
int missing(int v) { if (v & 1) return v; }
#define KERNEL(name, ...) kernel void name(__VA_ARGS__)
#define TILE local int tile[8][4]
#define BARRIER barrier(CLK_LOCAL_MEM_FENCE)
#define UNSET
#define AT(buffer, place) (place)
#define IN_OWN(place) (place)
typedef int *POINTER;
#define INTO(variable, pointer) (pointer)
#define THROUGH(pointer, index) (pointer)[index]
#define IN_SCRATCH(place) (place)
#define SUB(index, len) index
#define FETCH fetch
#define EITHER(test, index) (test ? in : (global const int *)out)[index]
#define VLOAD(lanes, index) vload##lanes(index, in)
#define VSTORE3 vstore3
#define FLAG(index) ((global const bool *)bytes)[index]
#define QUOTIENT(a, b) (a / b)
#define REMAINDER(a, b) (a % b)
#define ABS abs
#define ABS_DIFF abs_diff
#define CLAMP clamp
#define MAD24 mad24
#define TO_INT(f) ((int)(f))
#define TO_UINT(f) convert_uint(f)
#define TO_UCHAR(f) ((uchar)(f))
#define TO_SHORT(f) convert_short_sat(f)
#define TO_LONG(f) ((long)(f))
