//! Lists the neighbours of each particle, as a simulation does before it works out forces.
//!
//! A sort puts the particles of each cell of a grid together, and a scan tells where each cell starts. So
//! a particle looks into nine cells, and not at all others. A second scan gives each list its place.

#![forbid(unsafe_code)]

use ocl_core_ext::{Buffer, Device, Float2, Queue, Result, kernels};
use ocl_core_ext_algorithms as alg;

kernels!(mod grid = "kernels/neighbours.cl", define(SIDE = 32, RADIUS = 4), constants(SIDE, RADIUS));

use grid::{ParticleT, ParticleTFields, RADIUS, SIDE};

const PARTICLES: usize = 3001;

/// The neighbours of particle `i` are `ids[starts[i]..starts[i + 1]]`.
struct Neighbours {
    starts: Buffer<u32>,
    ids: Buffer<u32>,
}

/// Finds the neighbours, and leaves the particles sorted by cell.
fn find(k: &grid::Kernels, particles: &mut Buffer<ParticleT>) -> Result<Neighbours> {
    let (queue, len) = (&particles.queue().clone(), particles.len());

    // With one more count, which stays 0, an exclusive scan ends in the total.
    let mut cells = Buffer::zeros(queue, len)?;
    let mut cell_starts = Buffer::zeros(queue, SIDE * SIDE + 1)?;
    k.bin
        .args(&mut cells, &mut cell_starts, particles)
        .launch()?;
    alg::sort_by_key(&mut cells, particles)?;
    alg::exclusive_scan(&cell_starts, &mut cell_starts.shared())?;

    let mut starts = Buffer::zeros(queue, len + 1)?;
    k.count_neighbours
        .args(&mut starts, particles, &cell_starts)
        .launch()?;
    alg::exclusive_scan(&starts, &mut starts.shared())?;

    // Nothing has waited before this.
    let mut ids = Buffer::zeros(queue, starts.get(len)? as usize)?;
    k.list_neighbours
        .args(&mut ids, &starts, particles, &cell_starts)
        .launch()?;
    Ok(Neighbours { starts, ids })
}

/// The neighbours of one particle, by a look at all others.
fn find_on_host(positions: &[[f32; 2]], i: usize) -> Vec<u32> {
    let is_near = |&j: &usize| {
        let (x, y) = (
            positions[j][0] - positions[i][0],
            positions[j][1] - positions[i][1],
        );
        j != i && x * x + y * y < (RADIUS * RADIUS) as f32
    };
    (0..positions.len())
        .filter(is_near)
        .map(|j| j as u32)
        .collect()
}

fn main() -> Result<()> {
    let queue = Queue::new(&Device::best()?)?;
    let mut random = fastrand::Rng::with_seed(1);
    let mut coordinate = || random.f32() * (SIDE * RADIUS) as f32;
    let positions = Vec::from_iter((0..PARTICLES).map(|_| [coordinate(), coordinate()]));
    let particle = |(id, &position)| {
        let position = Float2::from(position);
        ParticleT::from(ParticleTFields { position, id })
    };
    let particles = Vec::from_iter((0..).zip(&positions).map(particle));

    let mut particles = Buffer::from_slice(&queue, &particles)?;
    let neighbours = find(&grid::Kernels::new(&queue)?, &mut particles)?;

    let (starts, mut ids) = (neighbours.starts.to_vec()?, neighbours.ids.to_vec()?);
    for (i, bounds) in starts.windows(2).enumerate() {
        let own = &mut ids[bounds[0] as usize..bounds[1] as usize];
        own.sort();
        assert_eq!(own, find_on_host(&positions, i), "of particle {i}");
    }
    println!(
        "{PARTICLES} particles have {} pairs of neighbours, on {} as on the host",
        ids.len() / 2,
        queue.device()
    );
    Ok(())
}
