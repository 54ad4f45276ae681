use ocl_core_ext::{Buffer, BufferMut, Element, ReadOnly};

#[derive(Element)]
#[repr(C)]
struct Particle {
    mass: f32,
}

impl BufferMut<Particle> for Buffer<Particle, ReadOnly> {}

fn main() {}
