//! Streams an array through a kernel in pieces, so that uploads, kernels and downloads overlap.
//!
//! `cargo run --release --example stream -- [MEBIBYTES]`

use std::error::Error;
use std::sync::Mutex;
use std::time::Instant;

use ocl_core_ext::{Buffer, Device, PinnedVec, Queue, Result, kernels};

kernels!(mod k, source = "
    //@ global = [len(x)]
    kernel void transform(global uint *x) { x[get_global_id(0)] = 3 * x[get_global_id(0)] + 1; }");

/// Elements in a piece.
const PIECE: usize = 16 << 20;

/// A queue with a buffer of its own. A queue runs in order, so the overlap comes from having several.
struct Lane {
    buffer: Buffer<u32>,
    kernel: k::Transform,
}

fn stream(lanes: &mut [Lane], input: &[u32], output: &mut [u32]) -> Result<()> {
    let pieces = Mutex::new(input.chunks(PIECE).zip(output.chunks_mut(PIECE)));
    let work = |Lane { buffer, kernel }: &mut Lane| {
        while let Some((input, output)) = pieces.lock().ok().and_then(|mut pieces| pieces.next()) {
            buffer.write(0, input)?;
            kernel.args(buffer).run(1, [input.len()], None, false)?;
            buffer.read(0, output)?;
        }
        Ok(())
    };
    std::thread::scope(|scope| {
        let threads: Vec<_> = lanes
            .iter_mut()
            .map(|lane| scope.spawn(move || work(lane)))
            .collect();
        threads
            .into_iter()
            .try_for_each(|thread| thread.join().expect("a lane panicked"))
    })
}

fn main() -> Result<(), Box<dyn Error>> {
    let mebibytes: u16 = std::env::args()
        .nth(1)
        .map_or(Ok(1024), |text| text.parse())
        .map_err(|_| "usage: stream [MEBIBYTES]")?;
    let input: Vec<_> = (0..usize::from(mebibytes) << 18)
        .map(|index| index as u32)
        .collect();

    let device = Device::best()?;
    let lane = |_| {
        let queue = Queue::new(&device)?;
        Ok(Lane {
            buffer: Buffer::zeros(&queue, PIECE)?,
            kernel: k::Transform::new(&queue)?,
        })
    };
    let mut lanes = (0..3).map(lane).collect::<Result<Vec<_>>>()?;
    let queue = lanes[0].buffer.queue().clone();
    println!("{mebibytes} MiB up and down on {device}");

    let mut measure = |name: &str, input: &[u32], output: &mut [u32]| {
        // The first round also pins the staging memory and touches the output's pages.
        stream(&mut lanes, input, output)?;
        output.fill(0);
        let start = Instant::now();
        stream(&mut lanes, input, output)?;
        let time = start.elapsed();
        assert!(
            input
                .iter()
                .zip(output)
                .all(|(x, y)| x.wrapping_mul(3).wrapping_add(1) == *y)
        );
        println!(
            "{name} {time:>9.1?}  {:.1} GB/s each way",
            size_of_val(input) as f64 / time.as_nanos() as f64
        );
        Result::<()>::Ok(())
    };
    measure("ordinary memory", &input, &mut vec![0; input.len()])?;
    measure(
        "pinned memory  ",
        &PinnedVec::from_slice(&queue, &input)?,
        &mut PinnedVec::zeros(&queue, input.len())?,
    )?;
    Ok(())
}
