use ocl_core_ext::{Buffer, Result};

fn run(x: &mut Buffer<f32>) -> Result<()> {
    x.map(..)?[0] = 1.0;
    Ok(())
}

fn main() {}
