use ocl_core_ext::Element;

#[derive(Element)]
#[repr(C)]
struct Particle {
    kind: u8,
    mass: f32,
}

fn main() {}
