kernel void fill(global int *a) { a[get_global_id(0)] = 1; }
kernel void chase(global int *a) { a[0] = a[a[1]]; }
kernel void forge(global int *a) { *(global int *)(long)a[0] = 1; }
