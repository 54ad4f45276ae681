//! Kernels on your own types, with your own struct as the element.

use ocl_core_ext::{Buffer, Device, Element, Float4, Handle, Kernel, Queue, Result};

#[derive(Element)]
#[repr(C)]
struct Particle {
    position: Float4,
    velocity: Float4,
}

#[derive(Kernel)]
#[kernel(file = "kernels/particles.cl", types(particle_t = Particle))]
struct Drift(Handle<Self>);

#[derive(Kernel)]
#[kernel(file = "kernels/particles.cl", types(particle_t = Particle), name = "count_above")]
struct Census(Handle<Self>);

impl Census {
    fn count(&self, particles: &Buffer<Particle>) -> Result<u32> {
        let mut total = Buffer::<u32>::zeros(self.queue(), 1)?;
        self.args(&mut total, particles).launch()?;
        Ok(total.to_vec()?[0])
    }
}

fn main() -> Result<()> {
    let queue = Queue::new(&Device::best()?)?;
    let falling = |height: u16| Particle {
        position: Float4::new(0.0, 0.0, height.into(), 0.0),
        velocity: Float4::new(0.0, 0.0, -10.0, 0.0),
    };
    let mut particles = Buffer::from_slice(&queue, &(1..=1000).map(falling).collect::<Vec<_>>())?;

    Drift::new(&queue)?.args(&mut particles, 25.0).launch()?;
    let above = Census::new(&queue)?.count(&particles)?;
    assert_eq!(above, 750);
    println!(
        "{above} of 1000 particles are still above the floor on {}",
        queue.device()
    );
    Ok(())
}
