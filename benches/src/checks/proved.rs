//! The kernels that need no test on the device.

use anyhow::Result;
use ocl_core_ext::{Kernel, Queue, Uchar4, args};

use super::case::{Case, Work, case, floats, random, work, work_of};

mod plain {
    ocl_core_ext::kernels!(pub mod checked = "kernels/proved.cl");
    ocl_core_ext::kernels!(pub unsafe mod vouched = "kernels/proved.cl");
}

mod tiled {
    ocl_core_ext::kernels!(pub mod checked = "../kernels/matmul.cl");
    ocl_core_ext::kernels!(pub unsafe mod vouched = "../kernels/matmul.cl");
}

mod demo {
    ocl_core_ext::kernels!(pub mod checked = "../kernels/picture.cl");
    ocl_core_ext::kernels!(pub unsafe mod vouched = "../kernels/picture.cl");
}

pub const CASES: [Case; 13] = [
    case!("saxpy", plain::Saxpy, |queue, side| {
        let x = floats(queue, side * side, 1)?;
        work::<f32>(queue, x.len(), move |kernel, y| {
            args!(kernel, y, &x, 2f32).run_profiling(1, [x.len()], None)
        })
    }),
    case!("division", plain::Divide, |queue, side| {
        let a = random(queue, side * side, 1, |rng| rng.i32(1..))?;
        let b = random(queue, side * side, 2, |rng| rng.i32(-999..999) | 1)?;
        work::<i32>(queue, a.len(), move |kernel, out| {
            args!(kernel, out, &a, &b).run_profiling(1, [a.len()], None)
        })
    }),
    case!("digit sums", plain::Digits, |queue, side| {
        let x = random(queue, side * side, 1, |rng| rng.i32(0..))?;
        work::<i32>(queue, x.len(), move |kernel, out| {
            args!(kernel, out, &x, 10).run_profiling(1, [x.len()], None)
        })
    }),
    case!("floats to integers", plain::Quantise, |queue, side| {
        let x = floats(queue, side * side, 1)?;
        work::<i32>(queue, x.len(), move |kernel, out| {
            args!(kernel, out, &x, 7.3f32).run_profiling(1, [x.len()], None)
        })
    }),
    case!("median", plain::Median, float_filter),
    case!("stencil", plain::Stencil, float_filter),
    case!("matrix product", plain::Product, |queue, side| {
        let n = side / 3;
        let (a, b) = (floats(queue, n * n, 1)?, floats(queue, n * n, 2)?);
        work::<f32>(queue, n * n, move |kernel, c| {
            args!(kernel, c, &a, &b, n as i32).run_profiling(2, [n, n], None)
        })
    }),
    case!("tiled product", tiled::MatMul, |queue, side| {
        let (n, int) = (side / 3, side as i32 / 3);
        let (a, b) = (floats(queue, n * n, 1)?, floats(queue, n * n, 2)?);
        work::<f32>(queue, n * n, move |kernel, c| {
            args!(kernel, c, &a, &b, int, int, int).run_profiling(2, [n, n], None)
        })
    }),
    case!("fractal", demo::Fractal, |queue, side| {
        let bits = |pixel: &Uchar4| u32::from_le_bytes((*pixel).into()).into();
        work_of(queue, side * side, bits, move |kernel, out| {
            args!(kernel, out, side as i32, side as i32).run_profiling(2, [side, side], None)
        })
    }),
    case!("grey", demo::Grey, |queue, side| {
        let pixel = |rng: &mut fastrand::Rng| Uchar4::from(rng.u32(..).to_le_bytes());
        let pixels = random(queue, side * side, 1, pixel)?;
        work::<u8>(queue, pixels.len(), move |kernel, out| {
            args!(kernel, out, &pixels).run_profiling(1, [pixels.len()], None)
        })
    }),
    case!("blur", demo::Blur, byte_filter),
    case!("edges", demo::Edges, byte_filter),
    case!("histogram", demo::Histogram, |queue, side| {
        let x = random(queue, side * side, 1, |rng| rng.u8(..))?;
        work::<u32>(queue, 256, move |kernel, bins| {
            args!(kernel, bins, &x).run_profiling(1, [x.len().div_ceil(16)], None)
        })
    }),
];

fn float_filter(queue: &Queue, side: usize) -> Result<Box<dyn Work>> {
    let x = floats(queue, side * side, 1)?;
    work::<f32>(queue, x.len(), move |kernel, out| {
        args!(kernel, out, &x, side as i32, side as i32).run_profiling(2, [side, side], None)
    })
}

fn byte_filter(queue: &Queue, side: usize) -> Result<Box<dyn Work>> {
    let x = random(queue, side * side, 1, |rng| rng.u8(..))?;
    work::<u8>(queue, x.len(), move |kernel, out| {
        args!(kernel, out, &x, side as i32, side as i32).run_profiling(2, [side, side], None)
    })
}
