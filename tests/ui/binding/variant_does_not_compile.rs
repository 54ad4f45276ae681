ocl_core_ext::kernels!(unsafe mod m, generic(T = [f32, Float4]), source = "
    #define WIDE_(t) t##2
    #define WIDE(t) WIDE_(t)
    kernel void saxpy(global WIDE(T) *x) {}");

fn call(queue: &ocl_core_ext::Queue) -> ocl_core_ext::Result<()> {
    m::Saxpy::new(queue)?.args(1, 2).launch()
}

fn main() {}
