// Functions on the way to the global size, declared in every manner.
size_t width(void), height(void);
size_t last(void) { size_t width(void); return width() - 1; }
size_t width(void) { return get_global_size(0); }
kernel void inner(global int *p) { p[get_global_id(0)] = last(); }
kernel void outer(global int *p) { inner(p); }
