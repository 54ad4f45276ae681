// What generated kernels call.
typedef struct { int x; short pad; int at[3]; } cell;
constant int STEPS[5] = {-2, 0, 1, 3, 7};
int wrap(int i, int n) { if (i < 0) return i + n; if (i >= n) return i - n; return i; }
bool inside(int i, int n) { return i >= 0 && i < n; }
void halves(int v, int *low, int *high) { *low = v & 3; *high = v >> 2; }
