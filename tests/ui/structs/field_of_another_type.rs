use ocl_core_ext::{Element, Float3, Padding, kernels};

#[derive(Element)]
#[repr(C)]
struct Body {
    position: Float3,
    velocity: Float3,
    mass: u32,
    _pad: Padding<12>,
}

kernels!(unsafe mod m, types(body_t = Body), source = "
    typedef struct { float3 position; float3 velocity; float mass; } body_t;
    kernel void drift(global body_t *bodies) {}");

fn main() {}
