use ocl_core_ext::{Buffer, Result};

fn first(buffer: &mut Buffer<u32>) -> Result<u32> {
    Ok(buffer.slice_mut(1..)?.map(..)?[0])
}

fn main() {}
