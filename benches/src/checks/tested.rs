//! The kernels that take indices from memory.

use std::ops::RangeInclusive;
use std::time::Duration;

use anyhow::Result;
use fastrand::Rng;
use ocl_core_ext::{Buffer, Kernel, Queue, args};

use self::k::checked::NodeT;
use super::case::{Case, Work, case, floats, random, work};

pub mod k {
    ocl_core_ext::kernels!(pub mod checked = "kernels/tested.cl");
    ocl_core_ext::kernels!(pub unsafe mod vouched = "kernels/tested.cl");
}

pub const CASES: [Case; 6] = [
    case!(
        "sparse product, short rows",
        k::SparseProduct,
        |queue, side| { sparse_product(queue, side * side / 4, 3..=9) }
    ),
    case!(
        "sparse product, long rows",
        k::SparseProduct,
        |queue, side| { sparse_product(queue, side * side / 16, 16..=48) }
    ),
    case!("gather", k::Gather, permutation),
    case!("scatter", k::Scatter, permutation),
    case!("breadth-first search", k::Search, search),
    case!("tree walk", k::Walk, walk),
];

/// Where each row starts, and the columns, which lie within `band` of the diagonal.
fn pattern(
    queue: &Queue,
    rows: usize,
    lengths: RangeInclusive<usize>,
    band: usize,
) -> Result<[Buffer<i32>; 2]> {
    let (mut rng, mut starts, mut columns) = (Rng::with_seed(1), vec![0], Vec::new());
    for row in 0..rows {
        let (first, near) = (
            columns.len(),
            row.saturating_sub(band)..rows.min(row + band),
        );
        let length = rng.usize(lengths.clone());
        columns.extend((0..length).map(|_| rng.usize(near.clone()) as i32));
        columns[first..].sort_unstable();
        starts.push(columns.len() as i32);
    }
    let starts = Buffer::from_slice(queue, &starts)?;
    Ok([starts, Buffer::from_slice(queue, &columns)?])
}

fn sparse_product(
    queue: &Queue,
    rows: usize,
    lengths: RangeInclusive<usize>,
) -> Result<Box<dyn Work>> {
    let [starts, columns] = pattern(queue, rows, lengths, 2000)?;
    let (values, x) = (floats(queue, columns.len(), 1)?, floats(queue, rows, 2)?);
    work::<f32>(queue, rows, move |kernel, y| {
        args!(kernel, y, &starts, &columns, &values, &x).run_profiling(1, [rows], None)
    })
}

/// Shuffles within blocks that a cache holds, since misses would hide what the tests cost.
fn permutation(queue: &Queue, side: usize) -> Result<Box<dyn Work>> {
    let (len, mut rng) = (side * side, Rng::with_seed(1));
    let mut index = Vec::from_iter(0..len as i32);
    index.chunks_mut(1024).for_each(|block| rng.shuffle(block));
    let (index, x) = (Buffer::from_slice(queue, &index)?, floats(queue, len, 1)?);
    work::<f32>(queue, len, move |kernel, out| {
        args!(kernel, out, &x, &index).run_profiling(1, [len], None)
    })
}

/// All levels of a search through a random graph.
fn search(queue: &Queue, side: usize) -> Result<Box<dyn Work>> {
    let vertices = side * side / 4;
    let [starts, edges] = pattern(queue, vertices, 4..=12, vertices)?;
    let zeros = |len| Buffer::<i32>::zeros(queue, len);
    let (mut frontier, mut next, mut count) = (zeros(vertices)?, zeros(vertices)?, zeros(1)?);
    work::<i32>(queue, vertices, move |kernel, depths| {
        let (mut time, mut depth, mut found) = (Duration::ZERO, 1, 1);
        depths.write(0, &[depth])?;
        frontier.write(0, &[0])?;
        while found > 0 {
            depth += 1;
            count.fill(0)?;
            time += args!(
                kernel,
                &mut *depths,
                &mut next,
                &mut count,
                &frontier,
                &starts,
                &edges,
                depth
            )
            .run_profiling(1, [found], None)?;
            found = count.to_vec()?[0] as usize;
            std::mem::swap(&mut frontier, &mut next);
        }
        Ok(time)
    })
}

fn walk(queue: &Queue, side: usize) -> Result<Box<dyn Work>> {
    let (len, mut nodes) = (side * side / 16, Vec::new());
    grow(&mut nodes, 0, len as i32 - 1);
    let nodes = Buffer::from_slice(queue, &nodes)?;
    let keys = random(queue, len, 1, |rng| rng.i32(0..len as i32))?;
    work::<i32>(queue, len, move |kernel, counts| {
        args!(kernel, counts, &nodes, &keys, 4).run_profiling(1, [len], None)
    })
}

/// Adds a balanced tree with a leaf for each key, and returns its root.
fn grow(nodes: &mut Vec<NodeT>, low: i32, high: i32) -> i32 {
    let (root, middle) = (nodes.len(), low.midpoint(high));
    nodes.push(NodeT {
        low,
        high,
        left: 0,
        right: 0,
    });
    if low < high {
        nodes[root].left = grow(nodes, low, middle);
        nodes[root].right = grow(nodes, middle + 1, high);
    }
    root as i32
}
