use ocl_core_ext::Element;

#[derive(Element)]
#[repr(C)]
struct Particle {
    alive: bool,
}

fn main() {}
