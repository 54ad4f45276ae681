// Each kernel records the integers that it gets, and one changes the region that they describe.

kernel void ptr_only(global int *seen, global uchar *m, int last) {
    seen[0] = m[5];
    seen[1] = last;
}

kernel void no_size(global int *seen, global uchar *m, int step, int offset, int last) {
    vstore3((int3)(step, offset, last), 0, seen);
}

kernel void full(global int *seen, global uchar *m, int step, int offset, int rows, int cols, int last) {
    vstore4((int4)(step, offset, rows, cols), 0, seen);
    seen[4] = last;
    for (int y = 0; y < rows; y++)
        for (int x = 0; x < cols; x++) ((global ushort *)(m + offset + y * step))[x] += 100 * y + x + 1;
}

kernel void no_size_3d(global int *seen, global uchar *m, int slice_step, int step, int offset, int last) {
    vstore4((int4)(slice_step, step, offset, last), 0, seen);
}

kernel void full_3d(global int *seen, global uchar *m, int slice_step, int step, int offset,
                    int slices, int rows, int cols, int last) {
    vstore8((int8)(slice_step, step, offset, slices, rows, cols, last, 0), 0, seen);
    for (int z = 0; z < slices; z++) *(global ushort *)(m + offset + z * slice_step) += 1000;
}
