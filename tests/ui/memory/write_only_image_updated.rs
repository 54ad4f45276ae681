use ocl_core_ext::{Image2d, Result, WriteOnly, kernels, pixel::R};

kernels!(unsafe mod k, options = "-cl-std=CL2.0", source = "
    kernel void negate(read_write image2d_t image) {
        write_imagei(image, (int2)(0, 0), -read_imagei(image, (int2)(0, 0)));
    }");

fn run(kernel: &k::Negate, good: &mut Image2d<R<i32>>, bad: &mut Image2d<R<i32>, WriteOnly>) -> Result<()> {
    kernel.args(good).run_task(true)?;
    kernel.args(bad).run_task(true)
}

fn main() {}
