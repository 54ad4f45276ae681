//! Uploading, computing and downloading a large array, by the method of `examples/stream.rs`.

use std::sync::Mutex;
use std::thread;

use anyhow::{Result, ensure};
use ocl_core_ext::{Buffer, PinnedVec, Queue, kernels, ocl};

use crate::race::{Race, seconds};
use crate::report::{LEVEL, Report, Target};
use crate::rig::Rig;
use crate::transfers::{amount, random};

kernels!(mod k = "kernels/stream.cl");

const LANES: usize = 3;

struct Lane {
    buffer: Buffer<u32>,
    kernel: k::Transform,
}

fn lanes(rig: &Rig, piece: usize) -> Result<Vec<Lane>> {
    let lane = |_| {
        let queue = Queue::new(rig.queue.device())?;
        Ok(Lane {
            buffer: Buffer::zeros(&queue, piece)?,
            kernel: k::Transform::new(&queue)?,
        })
    };
    (0..LANES).map(lane).collect()
}

fn stream(lanes: &mut [Lane], input: &[u32], output: &mut [u32]) -> Result<()> {
    let piece = lanes[0].buffer.len();
    let pieces = Mutex::new(input.chunks(piece).zip(output.chunks_mut(piece)));
    let next = || pieces.lock().ok()?.next();
    let work = |Lane { buffer, kernel }: &mut Lane| {
        while let Some((input, output)) = next() {
            buffer.write(0, input)?;
            kernel.args(buffer).run(1, [input.len()], None, false)?;
            buffer.read(0, output)?;
        }
        Ok(())
    };
    thread::scope(|scope| {
        let threads = Vec::from_iter(lanes.iter_mut().map(|lane| scope.spawn(move || work(lane))));
        let mut outcomes = threads.into_iter().map(|thread| thread.join());
        outcomes.try_for_each(|outcome| outcome.expect("a lane panicked"))
    })
}

pub fn run(rig: &Rig, report: &mut Report) -> Result<()> {
    let input = random(rig.pick(1 << 30, 1 << 30, 1 << 22));
    let (len, piece) = (input.len(), input.len() / 16);
    let (mut ours, mut pinned_lanes) = (lanes(rig, piece)?, lanes(rig, piece)?);
    let [mut output, mut their_output] = [(); 2].map(|()| vec![0; len]);
    let pinned_input = PinnedVec::from_slice(&rig.queue, &input)?;
    let mut pinned_output = PinnedVec::zeros(&rig.queue, len)?;

    let program = rig.program(include_str!("../kernels/stream.cl"), "")?;
    let buffer = rig.buffer(&input[..piece])?;
    let mut builder = ocl::Kernel::builder();
    builder.program(&program).queue(rig.theirs.clone());
    builder.name("transform").global_work_size(piece);
    let kernel = builder.arg(&buffer).build()?;
    let mut plain = || {
        for (input, output) in input.chunks(piece).zip(their_output.chunks_mut(piece)) {
            buffer.write(input).enq()?;
            // SAFETY: the buffer has an element for each item.
            unsafe { kernel.enq()? };
            buffer.read(output).enq()?;
        }
        Ok(())
    };

    let mut race = Race::new(format!("Stream {}", amount(4 * len)));
    race.enter("ours", || {
        seconds(|| stream(&mut ours, &input, &mut output))
    });
    race.enter("ours, pinned", || {
        seconds(|| stream(&mut pinned_lanes, &pinned_input, &mut pinned_output))
    });
    race.enter("ocl", || seconds(&mut plain));
    let times = race.run(rig, rig.pick(7, 5, 1))?;
    for output in [&output[..], &pinned_output, &their_output] {
        let expected = input.iter().map(|x| x.wrapping_mul(3).wrapping_add(1));
        ensure!(expected.eq(output.iter().copied()), "the stream is wrong");
    }
    report.compare(&times, "ours", "ocl", Target::on_both(3.0, LEVEL));
    report.compare(&times, "ours, pinned", "ocl", Target::default());
    Ok(())
}
