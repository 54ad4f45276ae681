use ocl_core_ext::{Buffer, Result, kernels};

kernels!(unsafe mod m, source = "typedef struct { float x, y; } Waypoint; kernel void k(global Waypoint *route) {}");

fn call(kernel: &m::K, route: &mut Buffer<i32>) -> Result<()> {
    kernel.args(route).run(1, [8], None, true)
}

fn main() {}
