use ocl_core_ext::{Buffer, Result};

fn weights(arena: Buffer<u8>) -> Result<Vec<f32>> {
    let weights = arena.slice(..8)?.into_cast()?;
    drop(arena);
    weights.to_vec()
}

fn main() {}
