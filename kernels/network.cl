/// One layer with weights of eight bits, for a batch of inputs: `out = scale * weights * in + bias`.
//@ rows = len(bias)
//@ cols = len(weights) / len(bias)
//@ global = [rows, len(out) / rows]
//@ requires len(in) * rows == len(out) * cols
kernel void dense(global float *out, global const float *in, global const char *weights, global const float *bias,
                  float scale, uint rows, uint cols) {
    size_t row = get_global_id(0), sample = get_global_id(1);
    float sum = 0;
    for (uint col = 0; col < cols; col++) sum += weights[row * cols + col] * in[sample * cols + col];
    out[sample * rows + row] = scale * sum + bias[row];
}

//@ global = [len(x)]
kernel void relu(global float *x) {
    x[get_global_id(0)] = fmax(x[get_global_id(0)], 0.0f);
}

/// Finds the highest score of each sample.
//@ classes = len(scores) / len(best)
//@ global = [len(best)]
kernel void arg_max(global uint *best, global const float *scores, uint classes) {
    global const float *own = scores + get_global_id(0) * classes;
    uint found = 0;
    float highest = -INFINITY;
    for (uint index = 0; index < classes; index++) {
        if (own[index] > highest) {
            highest = own[index];
            found = index;
        }
    }
    best[get_global_id(0)] = found;
}
