ocl_core_ext::kernels!(unsafe mod m, source = "
    //@ global = [len(valeus)]
    kernel void saxpy(global float *values) {}");

fn call(queue: &ocl_core_ext::Queue) -> ocl_core_ext::Result<()> {
    m::Saxpy::new(queue)?.args(1, 2).launch()
}

fn main() {}
