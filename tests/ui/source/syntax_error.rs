ocl_core_ext::kernels!(unsafe mod m, source = "kernel void saxpy(global float *y float a) {}");

fn call(queue: &ocl_core_ext::Queue) -> ocl_core_ext::Result<()> {
    m::Saxpy::new(queue)?.args(1, 2).launch()
}

fn main() {}
