//! A tiled matrix product at sizes that are no multiple of the tile, with its arguments by name.

use ocl_core_ext::{Buffer, Device, Queue, Result, kernels};

kernels!(mod tiled = "kernels/matmul.cl", constants(TILE));

fn main() -> Result<()> {
    let (m, n, k) = (67, 45, 101);
    // Small integers, so that the sums are exact.
    let matrix = |len: i32| (0..len).map(|i| (i % 13 - 6) as f32).collect::<Vec<_>>();
    let (a, b) = (matrix(m * k), matrix(k * n));
    let cell = |i: i32| {
        (0..k)
            .map(|j| a[(i / n * k + j) as usize] * b[(j * n + i % n) as usize])
            .sum()
    };
    let expected: Vec<f32> = (0..m * n).map(cell).collect();

    let queue = Queue::new(&Device::best()?)?;
    let (a, b) = (
        &Buffer::read_only(&queue, &a)?,
        &Buffer::read_only(&queue, &b)?,
    );
    let c = &mut Buffer::<f32, _>::write_only(&queue, expected.len())?;

    let mat_mul = tiled::MatMul::new(&queue)?;
    mat_mul
        .with(tiled::MatMulArgs { c, a, b, m, n, k })
        .launch()?;
    assert_eq!(c.to_vec()?, expected);
    println!(
        "{m}×{k} times {k}×{n} in tiles of {} is right on {}",
        tiled::TILE,
        queue.device()
    );

    let refusal = mat_mul.args(c, a, b, m, n, k + 1).launch().unwrap_err();
    println!("with a wrong size: {refusal}");
    Ok(())
}
