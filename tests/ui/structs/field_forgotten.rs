use ocl_core_ext::kernels;

kernels!(mod m, source = "
    typedef struct { float3 position; float mass; } body_t;
    kernel void k(body_t body) {}");

fn body() -> m::BodyT {
    m::BodyTFields { position: [0.0; 3].into() }.into()
}

fn main() {}
