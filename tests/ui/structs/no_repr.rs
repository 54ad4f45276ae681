use ocl_core_ext::Element;

#[derive(Element)]
struct Particle {
    mass: f32,
}

fn main() {}
