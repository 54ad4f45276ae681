ocl_core_ext::kernels!(unsafe mod m, source = "kernel void saxpy(int self, int self_) {}");

fn call(queue: &ocl_core_ext::Queue) -> ocl_core_ext::Result<()> {
    m::Saxpy::new(queue)?.args(1, 2).launch()
}

fn main() {}
