ocl_core_ext::kernels!(unsafe mod m, constants(TILE: u8), source = "#define TILE 256
    kernel void saxpy() {}");

fn call(queue: &ocl_core_ext::Queue) -> ocl_core_ext::Result<()> {
    m::Saxpy::new(queue)?.args(1, 2).launch()
}

fn main() {}
