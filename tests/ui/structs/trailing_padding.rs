use ocl_core_ext::{Element, Float4};

#[derive(Element)]
#[repr(C)]
struct Particle {
    position: Float4,
    mass: f32,
}

fn main() {}
