use ocl_core_ext::{Image2d, Result, pixel::Rgba};

fn run(image: &mut Image2d<Rgba<f32>>) -> Result<()> {
    image.write(None, None, &[[0u8; 4]])
}

fn main() {}
