use ocl_core_ext::{Buffer, Result};

fn run(x: &mut Buffer<f32>) -> Result<()> {
    let data = [0.0; 4];
    std::mem::forget(x.write_async(0, &data)?);
    Ok(())
}

fn main() {}
