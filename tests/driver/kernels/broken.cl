// Its signature is right, so only the driver finds the faults.
#include "broken.h"

kernel void broken(global int *x) {
    x[0] = missing_in_the_file + helper();
}
