//! Solves a sparse system by conjugate gradients in `f32` and in `f64`, and shows the error for a corrupt matrix.
//!
//! No proof can cover `x[columns[j]]`, whose index comes from memory, so the device tests it.

#![forbid(unsafe_code)]

use ocl_core_ext::{Buffer, Device, Queue, Result, kernels};
use ocl_core_ext_algorithms as alg;

kernels!(mod cg = "kernels/cg.cl", generic(T = [f32, f64]));

const SIDE: usize = 37;

/// A type that both the kernels and the algorithms take.
trait Real: cg::Types + alg::Number + Into<f64> {
    /// The relative residual that its precision allows.
    const TOLERANCE: f64;

    fn nearest(value: f64) -> Self;
}

impl Real for f32 {
    const TOLERANCE: f64 = 1e-5;

    fn nearest(value: f64) -> Self {
        value as f32
    }
}

impl Real for f64 {
    const TOLERANCE: f64 = 1e-13;

    fn nearest(value: f64) -> Self {
        value
    }
}

/// A square matrix in compressed sparse rows.
struct Csr {
    starts: Vec<i32>,
    columns: Vec<i32>,
    values: Vec<f64>,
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
    fn residual(&self, x: &[f64], b: &[f64]) -> f64 {
        let term = |j: i32| self.values[j as usize] * x[self.columns[j as usize] as usize];
        let rows = self.starts.windows(2).zip(b);
        let errors = rows.map(|(row, b)| b - (row[0]..row[1]).map(term).sum::<f64>());
        (errors.map(|e| e * e).sum::<f64>() / b.iter().map(|b| b * b).sum::<f64>()).sqrt()
    }
}

/// The `x` for which `A x = b`, and the number of steps that it took. The device works in `T`.
fn solve<T: Real>(queue: &Queue, a: &Csr, b: &[f64]) -> Result<(Vec<f64>, usize)> {
    let k = cg::Kernels::<T>::new(queue)?;
    let rounded = |values: &[f64]| Vec::from_iter(values.iter().copied().map(T::nearest));
    // It waits for the launches before it, and so returns their faults.
    let dot = |x: &Buffer<T>, y: &Buffer<T>| alg::dot(x, y).map(T::into);
    let combine = |y: &mut Buffer<T>, a: f64, x: &Buffer<T>, b: f64| {
        k.combine.args(y, T::nearest(a), x, T::nearest(b)).launch()
    };

    let starts = Buffer::read_only(queue, &a.starts)?;
    let columns = Buffer::read_only(queue, &a.columns)?;
    let values = Buffer::read_only(queue, &rounded(&a.values))?;
    let mut x = Buffer::<T>::zeros(queue, b.len())?;
    let mut product = Buffer::<T>::zeros(queue, b.len())?;
    let mut residual = Buffer::from_slice(queue, &rounded(b))?;
    let mut direction = residual.try_clone()?;

    let mut square: f64 = dot(&residual, &residual)?;
    let (goal, mut steps) = (square * T::TOLERANCE * T::TOLERANCE, 0);
    while square > goal && steps < b.len() {
        k.spmv
            .args(&mut product, &starts, &columns, &values, &direction)
            .launch()?;
        let alpha = square / dot(&direction, &product)?;
        combine(&mut x, alpha, &direction, 1.0)?;
        combine(&mut residual, -alpha, &product, 1.0)?;
        let next = dot(&residual, &residual)?;
        combine(&mut direction, 1.0, &residual, next / square)?;
        (square, steps) = (next, steps + 1);
    }
    Ok((x.to_vec()?.into_iter().map(T::into).collect(), steps))
}

fn solve_and_check<T: Real>(queue: &Queue, a: &Csr, b: &[f64]) -> Result<()> {
    let (x, steps) = solve::<T>(queue, a, b)?;
    let (name, residual) = (T::CL_NAME, a.residual(&x, b));
    assert!(residual < 10.0 * T::TOLERANCE, "the residual is {residual}");
    println!("in {name}: {steps} steps, with a residual of {residual:.1e}");
    Ok(())
}

fn main() -> Result<()> {
    let queue = Queue::new(&Device::best()?)?;
    let mut a = Csr::poisson(SIDE);
    let b: Vec<f64> = (0..SIDE * SIDE).map(|i| (i % 7) as f64 - 3.0).collect();

    println!("{} unknowns on {}", b.len(), queue.device());
    solve_and_check::<f32>(&queue, &a, &b)?;
    if queue.device().info().has_extension("cl_khr_fp64") {
        solve_and_check::<f64>(&queue, &a, &b)?;
    } else {
        println!("the device has no double");
    }

    let row = 412;
    a.columns[a.starts[row] as usize] = 1_000_000;
    let error = solve::<f32>(&queue, &a, &b).unwrap_err();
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
