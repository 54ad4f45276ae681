use ocl_core_ext::{Handle, Kernel, Queue, Result};

#[derive(Kernel)]
#[kernel(unsafe, source = "kernel void saxpy(global float *y, global const float *x, float a) {}")]
struct Sapxy(Handle<Self>);

fn call(queue: &Queue, kernel: &Sapxy) -> Result<()> {
    kernel.with(SapxyArgs { a: 1.0 }).launch()?;
    Sapxy::new(queue)?.args(1, 2).launch()
}

fn main() {}
