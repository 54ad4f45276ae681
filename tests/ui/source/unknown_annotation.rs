ocl_core_ext::kernels!(unsafe mod m, source = "
    //@ requries a > 0
    kernel void saxpy(int a) {}");

fn call(queue: &ocl_core_ext::Queue) -> ocl_core_ext::Result<()> {
    m::Saxpy::new(queue)?.args(1, 2).launch()
}

fn main() {}
