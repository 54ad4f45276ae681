use ocl_core_ext::{Handle, Kernel};

#[derive(Kernel)]
#[kernel(generic(TILE = [16, 32]), source = "kernel void set(global int *x) { *x = TILE; }")]
struct Set(Handle<Self>);

fn main() {}
