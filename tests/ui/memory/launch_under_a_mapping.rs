use ocl_core_ext::{Buffer, Result, kernels};

kernels!(unsafe mod k, source = "kernel void twice(global float *y, global const float *x) {}");

fn run(kernel: &k::Twice, x: &mut Buffer<f32>) -> Result<()> {
    let mapped = x.map(..)?;
    kernel.args(&mut x.shared(), x).run_task(true)?;
    println!("{}", mapped[0]);
    Ok(())
}

fn main() {}
