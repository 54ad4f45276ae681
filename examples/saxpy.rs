//! The typed call, with sizes that are given and with sizes from the annotations.

use ocl_core_ext::{Buffer, Device, Queue, Result, kernels};

kernels!(mod blas = "kernels/blas.cl");

fn main() -> Result<()> {
    let queue = Queue::new(&Device::best()?)?;
    let x = Buffer::from_slice(&queue, &[1.0f32; 1000])?;
    let mut y = Buffer::<f32>::zeros(&queue, 1000)?;

    let saxpy = blas::Saxpy::new(&queue)?;
    saxpy.args(&mut y, &x, 2.0f32).run(1, [1000], [256], true)?; // 1024 launched, 1000 run
    saxpy.args(&mut y, &x, 1.0).launch()?; // sizes from the annotation

    assert_eq!(y.to_vec()?, [3.0; 1000]);
    Ok(())
}
