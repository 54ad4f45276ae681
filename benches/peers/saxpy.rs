//! The first example on `ocl` alone, whose cold build ours is measured against.

fn main() -> ocl::Result<()> {
    let text = include_str!("../kernels/blas.cl");
    let program = ocl::ProQue::builder().src(text).dims(1000).build()?;
    let x = program.buffer_builder().fill_val(1.0f32).build()?;
    let y = program.buffer_builder().fill_val(0.0f32).build()?;

    let mut builder = program.kernel_builder("saxpy");
    let saxpy = builder.arg(&y).arg(&x).arg(0.0f32).build()?;
    for a in [2.0f32, 1.0] {
        saxpy.set_arg(2, a)?;
        // SAFETY: both buffers have an element for each item.
        unsafe { saxpy.enq()? };
    }

    let mut result = vec![0.0; 1000];
    y.read(&mut result).enq()?;
    assert_eq!(result, [3.0; 1000]);
    Ok(())
}
