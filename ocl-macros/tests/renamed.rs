//! This package knows the library as `my_cl`, and every macro follows.

use my_cl::{Buffer, Device, Element, Float2, Handle, Kernel, Queue, Result, args, kernels};

#[derive(Clone, Copy, Element)]
#[repr(C)]
struct Point {
    at: Float2,
}

kernels!(mod m, types(point = Point), generic(T = [f32, i32]), source = "
    typedef struct { float2 at; } point;
    typedef struct { char by; point to; } move;
    kernel void add(global T *x, move step) { *x += step.by * step.to.at.y; }");

#[derive(Kernel)]
#[kernel(source = "kernel void twice(global int *x) { *x *= 2; }")]
struct Twice(Handle<Self>);

#[test]
fn every_macro_works_under_another_name() -> Result<()> {
    let queue = Queue::new(&Device::best()?)?;
    let mut x = Buffer::from_slice(&queue, &[1])?;
    let to = Point {
        at: Float2::new(0.0, 3.0),
    };
    let k = m::Kernels::<i32>::new(&queue)?;
    args!(k.add, &mut x, m::Move::new(2, to)).run_task(false)?;
    let twice = Twice::new(&queue)?;
    args!(*twice, &mut x).run_task(false)?;
    assert_eq!(x.to_vec()?, [14]);
    Ok(())
}
