use ocl_core_ext::{Buffer, Image2d, Result, kernels, pixel::Rgba};

kernels!(unsafe mod k, source = "
    kernel void copy(write_only image2d_t to, read_only image2d_t from) {
        write_imagef(to, (int2)(0, 0), read_imagef(from, (int2)(0, 0)));
    }");

fn run(kernel: &k::Copy, to: &mut Image2d<Rgba<f32>>, from: &Buffer<f32>) -> Result<()> {
    kernel.args(to, from).run_task(true)
}

fn main() {}
