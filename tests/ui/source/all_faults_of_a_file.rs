ocl_core_ext::kernels!(unsafe mod m = concat!(env!("UI_CASES"), "/source/faults.cl"));

use m::{First, SecondArgs};

fn take(_: First, _: SecondArgs) {}

fn call(queue: &ocl_core_ext::Queue) -> ocl_core_ext::Result<()> {
    m::Saxpy::new(queue)?.args(1, 2).launch()
}

fn main() {}
