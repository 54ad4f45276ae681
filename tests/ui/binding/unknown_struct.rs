ocl_core_ext::kernels!(unsafe mod m, types(bodt_t = u32), source = "typedef struct { uint a; } body_t; kernel void saxpy(body_t b) {}");

fn call(queue: &ocl_core_ext::Queue) -> ocl_core_ext::Result<()> {
    m::Saxpy::new(queue)?.args(1, 2).launch()
}

fn main() {}
