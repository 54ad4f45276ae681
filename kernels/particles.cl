typedef struct { float4 position; float4 velocity; } particle_t;

/// Moves each particle for a time `dt`.
//@ global = [len(particles)]
kernel void drift(global particle_t *particles, float dt) {
    size_t i = get_global_id(0);
    particles[i].position += dt * particles[i].velocity;
}

/// Adds the number of particles above the floor to `total`, by a reduction in local memory.
//@ n = len(particles)
//@ global = [n]
//@ local = [_]
//@ len(partial) = get_local_size(0)
kernel void count_above(global uint *total, global const particle_t *particles, local uint *partial, uint n) {
    size_t i = get_global_id(0), lane = get_local_id(0);
    partial[lane] = i < n && particles[i].position.z > 0;
    for (size_t step = get_local_size(0) / 2; step > 0; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lane < step)
            partial[lane] += partial[lane + step];
    }
    if (lane == 0)
        atomic_add(total, partial[0]);
}
