use ocl_core_ext::{Buffer, Float2, Result, kernels};

kernels!(unsafe mod m, source = "typedef struct { float x, y; } Waypoint; kernel void k(global Waypoint *route) {}");

fn call(kernel: &m::K, route: &mut Buffer<Float2>) -> Result<()> {
    kernel.args(route).run(1, [8], None, true)
}

fn main() {}
