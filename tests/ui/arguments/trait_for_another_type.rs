use ocl_core_ext::{BufferMut, Element, Sampler};

#[derive(Element)]
#[repr(C)]
struct Particle {
    mass: f32,
}

impl BufferMut<Particle> for Sampler {}

fn main() {}
