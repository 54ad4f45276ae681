//! Solves a sparse system by conjugate gradients, and shows the error for a corrupt matrix.
//!
//! No proof can cover `x[columns[j]]`, whose index comes from memory, so the device tests it.

#![forbid(unsafe_code)]

use ocl_core_ext::{Buffer, Device, Queue, Result, kernels};

kernels!(mod cg = "kernels/cg.cl");

const SIDE: usize = 37;
const TOLERANCE: f32 = 1e-5;

/// A square matrix in compressed sparse rows.
struct Csr {
    starts: Vec<i32>,
    columns: Vec<i32>,
    values: Vec<f32>,
}

impl Csr {
    /// Poisson's equation on a square grid.
    fn poisson(side: usize) -> Self {
        let (mut starts, mut columns, mut values) = (vec![0], Vec::new(), Vec::new());
        for row in 0..side * side {
            let (x, y) = (row % side, row / side);
            let around = [
                (y > 0).then(|| row - side),
                (x > 0).then(|| row - 1),
                Some(row),
                (x + 1 < side).then_some(row + 1),
                (y + 1 < side).then_some(row + side),
            ];
            for column in around.into_iter().flatten() {
                columns.push(column as i32);
                values.push(if column == row { 4.0 } else { -1.0 });
            }
            starts.push(columns.len() as i32);
        }
        Self {
            starts,
            columns,
            values,
        }
    }

    /// The length of `b - A x` over that of `b`, worked out on the host.
    fn residual(&self, x: &[f32], b: &[f32]) -> f32 {
        let term = |j: i32| self.values[j as usize] * x[self.columns[j as usize] as usize];
        let rows = self.starts.windows(2).zip(b);
        let errors = rows.map(|(row, b)| b - (row[0]..row[1]).map(term).sum::<f32>());
        (errors.map(|e| e * e).sum::<f32>() / b.iter().map(|b| b * b).sum::<f32>()).sqrt()
    }
}

/// The `x` for which `A x = b`, and the number of steps that it took.
fn solve(queue: &Queue, a: &Csr, b: &[f32]) -> Result<(Vec<f32>, usize)> {
    let (spmv, combine) = (cg::Spmv::new(queue)?, cg::Combine::new(queue)?);
    let dot_parts = cg::DotParts::new(queue)?;
    let mut parts = Buffer::<f32>::zeros(queue, 16)?;
    // Reading the parts waits for the launches before it, and so returns their faults.
    let mut dot = |x: &Buffer<f32>, y: &Buffer<f32>| -> Result<f32> {
        dot_parts.args(&mut parts, x, y).launch()?;
        Ok(parts.to_vec()?.iter().sum())
    };

    let starts = Buffer::read_only(queue, &a.starts)?;
    let columns = Buffer::read_only(queue, &a.columns)?;
    let values = Buffer::read_only(queue, &a.values)?;
    let mut x = Buffer::<f32>::zeros(queue, b.len())?;
    let mut product = Buffer::<f32>::zeros(queue, b.len())?;
    let mut residual = Buffer::from_slice(queue, b)?;
    let mut direction = Buffer::from_slice(queue, b)?;

    let mut square = dot(&residual, &residual)?;
    let (goal, mut steps) = (square * TOLERANCE * TOLERANCE, 0);
    while square > goal && steps < b.len() {
        spmv.args(&mut product, &starts, &columns, &values, &direction)
            .launch()?;
        let alpha = square / dot(&direction, &product)?;
        combine.args(&mut x, alpha, &direction, 1.0).launch()?;
        combine
            .args(&mut residual, -alpha, &product, 1.0)
            .launch()?;
        let next = dot(&residual, &residual)?;
        combine
            .args(&mut direction, 1.0, &residual, next / square)
            .launch()?;
        (square, steps) = (next, steps + 1);
    }
    Ok((x.to_vec()?, steps))
}

fn main() -> Result<()> {
    let queue = Queue::new(&Device::best()?)?;
    let mut a = Csr::poisson(SIDE);
    let b: Vec<f32> = (0..SIDE * SIDE).map(|i| (i % 7) as f32 - 3.0).collect();

    let (x, steps) = solve(&queue, &a, &b)?;
    let residual = a.residual(&x, &b);
    assert!(residual < 10.0 * TOLERANCE, "the residual is {residual}");
    println!(
        "{} unknowns in {steps} steps on {}, with a residual of {residual:.1e}",
        x.len(),
        queue.device()
    );

    let row = 412;
    a.columns[a.starts[row] as usize] = 1_000_000;
    let error = solve(&queue, &a, &b).unwrap_err();
    println!("with a corrupt column: {error}");
    let fault = error.fault().expect("the error is a fault");
    let (name, index, length) = (fault.name(), fault.index(), fault.length());
    println!(
        "kernel: {}, at {}:{}",
        fault.kernel(),
        fault.file(),
        fault.line()
    );
    println!(
        "array: {name}, index: {index}, length: {length}, item: {:?}",
        fault.item()
    );
    assert_eq!((name, index, length), ("x", 1_000_000, b.len()));
    assert_eq!(fault.item(), Some([row, 0, 0]));
    Ok(())
}
