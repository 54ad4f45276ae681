use ocl_core_ext::{Buffer, Result};

fn clear(bytes: &Buffer<u8>) -> Result<()> {
    bytes.slice(..8)?.into_cast::<u32>()?.fill(0)
}

fn main() {}
