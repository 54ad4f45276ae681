use ocl_core_ext::{Image2d, Result, pixel::Rgba};

fn run(image: &mut Image2d<Rgba<f32>>) -> Result<()> {
    image.fill([0, 0, 0], None, [0.0; 4])
}

fn main() {}
