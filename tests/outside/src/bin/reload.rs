//! Edits the file of its own binding while it runs.

use ocl_core_ext::{Buffer, Device, Queue, TypedKernel, kernels};

kernels!(mod blas = "kernels/blas.cl");

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let queue = Queue::new(&Device::best()?)?;
    let x = Buffer::from_slice(&queue, &[3.0f32])?;
    let mut y = Buffer::<f32>::zeros(&queue, 1)?;
    let (path, text) = ("kernels/blas.cl", include_str!("../../kernels/blas.cl"));
    for edit in ["x[i] * x[i]", "x[i + 1]"] {
        std::fs::write(path, text.replace("x[i]", edit))?;
        let saxpy = blas::Saxpy::reload(&queue)?;
        print!("{} ", saxpy.args(&mut y, &x, 2.0).launch().is_ok());
    }
    std::fs::write(path, text)?;
    println!("{:?}", y.to_vec()?);
    Ok(())
}
