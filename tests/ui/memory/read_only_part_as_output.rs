use ocl_core_ext::{Buffer, ReadOnly, Result, kernels};

kernels!(mod m, source = "kernel void clear(global float *x) { *x = 0; }");

fn call(kernel: &m::Clear, arena: &Buffer<u8, ReadOnly>) -> Result<()> {
    let mut part = arena.sub_buffer(..8)?.into_cast::<f32>()?;
    kernel.args(&mut part).run_task(true)
}

fn main() {}
