kernel void first(global flaot *y) {}

//@ dims 4
kernel void second(size_t n) {}

kernel void saxpy(global float *y) {}
