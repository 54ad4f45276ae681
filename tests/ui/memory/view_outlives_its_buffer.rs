use ocl_core_ext::{Buffer, Result};

fn run(x: Buffer<f32>) -> Result<()> {
    let bytes = x.cast::<u8>()?;
    drop(x);
    bytes.read(0, &mut [0])
}

fn main() {}
