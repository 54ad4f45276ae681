use ocl_core_ext::{Element, kernels};

#[derive(Element)]
#[repr(C)]
struct Body {
    position: [f32; 3],
    velocity: [f32; 3],
    mass: f32,
}

kernels!(unsafe mod m, types(body_t = Body), source = "
    typedef struct { float3 position; float3 velocity; float mass; } body_t;
    kernel void drift(global body_t *bodies) {}");

fn main() {}
