// The macros of generated kernels, for a build without optimisation. `limits` has the bytes of `out`,
// `in`, `bytes` and `scratch`, and then a flag that a bad access sets.
ulong reach(global ulong *limits, ulong offset, ulong size, ulong align, ulong bytes) {
    if (offset < bytes && offset + size <= bytes && offset % align == 0) return offset;
    limits[4] = 1;
    return 0;
}
int missing(int v) { return v & 1 ? v : 0; }
#define out_bytes limits[0]
#define in_bytes limits[1]
#define bytes_bytes limits[2]
#define KERNEL(name, ...) __attribute__((always_inline)) void name(global ulong *limits, __VA_ARGS__)
#define TILE int tile[8][4]
#define BARRIER
#define UNSET = 0
#define WITHIN(space, base, bytes, pointer, size) ({ \
    __auto_type w_at = (pointer); \
    ulong w_offset = reach(limits, (ulong)w_at - (ulong)(base), size, sizeof(*w_at), bytes); \
    (__typeof__(w_at))((space uchar *)(base) + w_offset); })
#define AT(buffer, place) (*WITHIN(global, buffer, buffer##_bytes, &(place), sizeof(*w_at)))
#define IN_OWN(place) (*WITHIN(private, own, 48, &(place), 4))
typedef struct { int *at; void *base; ulong bytes; } POINTER;
#define INTO(variable, pointer) ((POINTER){pointer, &variable, sizeof variable})
#define THROUGH(pointer, index) (*({ POINTER t_p = pointer; WITHIN(private, t_p.base, t_p.bytes, t_p.at + (index), 4); }))
#define IN_SCRATCH(place) (*WITHIN(local, scratch, limits[3], &(place), 4))
#define SUB(index, len) reach(limits, index, 1, 1, len)
#define FETCH(pointer, index) AT(in, (pointer)[(int)(index)])
#define EITHER(test, index) (test ? AT(in, in[index]) : AT(out, out[index]))
#define VLOAD(lanes, index) vload##lanes(0, WITHIN(global, in, in_bytes, in + lanes * (ulong)(index), 4 * lanes))
#define VSTORE3(value, index, pointer) vstore3(value, 0, WITHIN(global, out, out_bytes, pointer + 3 * (ulong)(index), 12))
#define FLAG(index) ((bool)(AT(bytes, bytes[index]) != 0))
#define DIVIDE(a, b, op, by_0, by_minus_1) ({ \
    __auto_type d_a = (a); __auto_type d_b = (b); __typeof__(d_a / d_b) x = d_a, y = d_b; \
    y == 0 ? by_0 : y < 0 && y + 1 == 0 ? by_minus_1 : x op y; })
#define QUOTIENT(a, b) DIVIDE(a, b, /, x, 0 - x)
#define REMAINDER(a, b) DIVIDE(a, b, %, 0, 0)
#define ABS(a) ({ __auto_type a_a = (a); (__typeof__(abs(a_a)))(a_a < 0 ? 0 - a_a : a_a); })
#define ABS_DIFF(a, b) ({ __auto_type a_a = (a); __auto_type a_b = (b); \
    (__typeof__(abs(a_a)))(a_a < a_b ? a_b - a_a : a_a - a_b); })
#define CLAMP(a, low, high) min(max(a, low), high)
#define MAD24(a, b, c) ((a) * (b) + (c))
#define TO(type, f, least, most) ({ float t_f = (f); \
    (type)(isnan(t_f) ? 0 : t_f <= (float)least ? least : t_f >= (float)most ? most : (type)t_f); })
#define TO_INT(f) TO(int, f, INT_MIN, INT_MAX)
#define TO_UINT(f) TO(uint, f, 0, UINT_MAX)
#define TO_UCHAR(f) TO(uchar, f, 0, UCHAR_MAX)
#define TO_SHORT(f) TO(short, f, SHRT_MIN, SHRT_MAX)
#define TO_LONG(f) TO(long, f, LONG_MIN, LONG_MAX)
