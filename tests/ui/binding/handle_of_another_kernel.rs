use ocl_core_ext::{Handle, Kernel};

#[derive(Kernel)]
#[kernel(unsafe, source = "kernel void first(int a) {}")]
struct First(Handle<Self>);

#[derive(Kernel)]
#[kernel(unsafe, source = "kernel void second(global int *a) {}")]
struct Second(Handle<Self>);

fn disguise(first: First) -> Second {
    Second(first.0)
}

fn main() {}
