// Eight elements, for the loops that a compiler may not reorder into vectors itself.

#define LANES 8
#define JOIN(a, b) a##b
#define VECTOR_OF(scalar) JOIN(scalar, 8)
#define V VECTOR_OF(T)
