// Finds the particles within `RADIUS` of each other, on a grid of `SIDE`² cells that are `RADIUS` wide.

// The same products as the host's, so that both agree on a pair at the very edge.
#pragma OPENCL FP_CONTRACT OFF

typedef struct {
    float2 position;
    uint id;
} particle_t;

int2 cell_of(float2 position) {
    return clamp(convert_int2(position * (1.0f / RADIUS)), 0, SIDE - 1);
}

/// Notes the cell of each particle, and counts the particles of each cell.
//@ global = [len(particles)]
kernel void bin(global uint *cells, global uint *counts, global const particle_t *particles) {
    size_t i = get_global_id(0);
    int2 cell = cell_of(particles[i].position);
    cells[i] = cell.y * SIDE + cell.x;
    atomic_inc(&counts[cell.y * SIDE + cell.x]);
}

// Counts the neighbours of particle `i`, and writes their ids to `ids` unless that is null.
uint search(global uint *ids, size_t i, global const particle_t *particles, global const uint *cell_starts) {
    float2 position = particles[i].position;
    int2 low = max(cell_of(position) - 1, 0), high = min(cell_of(position) + 1, SIDE - 1);
    uint count = 0;
    for (int y = low.y; y <= high.y; y++) {
        // The cells of a row lie side by side, and so do their particles.
        uint end = cell_starts[y * SIDE + high.x + 1];
        for (uint j = cell_starts[y * SIDE + low.x]; j < end; j++) {
            float2 d = particles[j].position - position;
            if (j != i && d.x * d.x + d.y * d.y < RADIUS * RADIUS) {
                if (ids)
                    ids[count] = particles[j].id;
                count++;
            }
        }
    }
    return count;
}

/// The particles are sorted by cell, and those of cell `c` start at `cell_starts[c]`.
//@ global = [len(particles)]
kernel void count_neighbours(global uint *counts, global const particle_t *particles, global const uint *cell_starts) {
    size_t i = get_global_id(0);
    counts[particles[i].id] = search(0, i, particles, cell_starts);
}

/// Writes the neighbours of the particle with each `id` from `starts[id]` on.
//@ global = [len(particles)]
kernel void list_neighbours(global uint *ids, global const uint *starts, global const particle_t *particles,
                            global const uint *cell_starts) {
    size_t i = get_global_id(0);
    search(ids + starts[particles[i].id], i, particles, cell_starts);
}
