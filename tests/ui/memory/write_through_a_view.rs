use ocl_core_ext::{Buffer, Result};

fn run(x: &Buffer<f32>) -> Result<()> {
    x.slice(..4)?.fill(0.0)
}

fn main() {}
