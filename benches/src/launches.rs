//! The host's time to set a kernel's arguments and enqueue it, without and with the profiler.

use std::convert::identity;
use std::mem::ManuallyDrop;
use std::ptr;

use anyhow::{Result, ensure};
use ocl_core_ext::{Buffer, Profiler, Tuned, kernels, ocl};
use serde_json::json;

use crate::allocations;
use crate::peers::{self, Launches, OpenCv, check};
use crate::race::{Race, seconds};
use crate::report::{LEVEL, Report, Target};
use crate::rig::{Rig, contents};

kernels!(unsafe mod vouched = "kernels/launch.cl");
kernels!(mod checked = "kernels/launch.cl");

const TEXT: &str = include_str!("../kernels/launch.cl");
const ITEMS: usize = 1000;
const GROUP: usize = 256;
/// C that sets no argument and only enqueues.
const FLOOR: &str = "enqueue alone";

/// Ours on the very range that the peers launch.
const WHOLE: &str = "whole groups";

/// Ours on a changing size, with the local size left to the library.
const CHOOSING: &str = "resized, no local";

/// A peer's buffers and kernel, and the job of one turn on them.
struct Lane {
    y: ocl::Buffer<u32>,
    x: [ocl::Buffer<u32>; 2],
    kernel: ocl::Kernel,
    job: Launches,
}

impl Lane {
    fn new(rig: &Rig, program: &ocl::Program, arguments: u32, varies: bool) -> Result<Self> {
        let y = rig.buffer(&[0; ITEMS])?;
        let x = [rig.buffer(&[1; ITEMS])?, rig.buffer(&[1; ITEMS])?];
        let mut builder = ocl::Kernel::builder();
        builder.program(program).queue(rig.theirs.clone());
        builder.name("three").arg(&y).arg(&x[0]).arg(0u32);
        if arguments == 12 {
            builder.name("twelve").arg(&x[0]).arg(&x[0]);
            (0..7).for_each(|_| _ = builder.arg(0u32));
        }
        // SAFETY: each launch sets arguments of the right types. This is `ocl` at its fastest.
        let kernel = unsafe { builder.disable_arg_type_check() }.build()?;
        let job = Launches {
            queue: rig.theirs.as_ptr(),
            kernel: kernel.as_ptr(),
            y: y.as_ptr(),
            x: x.each_ref().map(|x| x.as_ptr()),
            arguments,
            // Few enough for a driver's queue to take them without holding the host back.
            count: rig.pick(400, 400, 10),
            items: ITEMS as u32,
            group: GROUP as u32,
            varies: varies.into(),
        };
        Ok(Self { y, x, kernel, job })
    }

    fn through_ocl(&self) -> Result<()> {
        let Self { y, kernel, job, .. } = self;
        for values in job.each() {
            let (x, n) = (&self.x[values.x], values.n);
            kernel.set_arg(0, y)?;
            kernel.set_arg(1, x)?;
            kernel.set_arg(2, n)?;
            if job.arguments == 12 {
                (3..5).try_for_each(|index| kernel.set_arg(index, x))?;
                (5..)
                    .zip(values.factors)
                    .try_for_each(|(index, value)| kernel.set_arg(index, value))?;
                (8..)
                    .zip(values.terms)
                    .try_for_each(|(index, value)| kernel.set_arg(index, value))?;
                (10..)
                    .zip(values.reals)
                    .try_for_each(|(index, value)| kernel.set_arg(index, value))?;
            }
            let global = (n as usize).next_multiple_of(GROUP);
            let command = kernel.cmd().global_work_size(global);
            // SAFETY: the kernel guards itself.
            unsafe { command.local_work_size(GROUP).enq()? };
        }
        Ok(())
    }

    fn through_opencl3(&self, queue: &opencl3::command_queue::CommandQueue) -> Result<()> {
        let job = &self.job;
        let kernel = ManuallyDrop::new(opencl3::kernel::Kernel::new(job.kernel));
        for values in job.each() {
            let (x, n) = (&job.x[values.x], values.n);
            let (global, none) = ((n as usize).next_multiple_of(GROUP), ptr::null());
            // SAFETY: the arguments have the parameters' types, and the kernel guards itself.
            unsafe {
                kernel.set_arg(0, &job.y)?;
                kernel.set_arg(1, x)?;
                kernel.set_arg(2, &n)?;
                if job.arguments == 12 {
                    (3..5).try_for_each(|index| kernel.set_arg(index, x))?;
                    (5..)
                        .zip(&values.factors)
                        .try_for_each(|(index, value)| kernel.set_arg(index, value))?;
                    (8..)
                        .zip(&values.terms)
                        .try_for_each(|(index, value)| kernel.set_arg(index, value))?;
                    (10..)
                        .zip(&values.reals)
                        .try_for_each(|(index, value)| kernel.set_arg(index, value))?;
                }
                queue.enqueue_nd_range_kernel(job.kernel, 1, none, &global, &GROUP, &[])?;
            }
        }
        Ok(())
    }
}

/// Checks what so many turns of a job leave in `y`.
fn verify(y: &[u32], job: &Launches, turns: usize) -> Result<()> {
    let step = if job.arguments == 3 { 1 } else { 21 };
    let visits = |item| job.each().filter(|values| item < values.n).count() * turns;
    let expected = (0..job.items).map(|item| (step * visits(item)) as u32);
    ensure!(expected.eq(y.iter().copied()), "a launch was lost or wrong");
    Ok(())
}

/// The launches of a job through the kernels of a binding, on the items that `$items` makes of `n`.
macro_rules! ours {
    ($binding:ident, $queue:expr, $job:expr, $y:expr, $x:expr, $local:expr, $items:expr) => {{
        let (job, y, xs) = ($job, $y, $x);
        let three = $binding::Three::new($queue)?;
        let twelve = $binding::Twelve::new($queue)?;
        move || -> Result<()> {
            for values in job.each() {
                let (x, n) = (&xs[values.x], values.n);
                let items = $items(n as usize);
                if job.arguments == 3 {
                    three.args(y, x, n).run(1, [items], $local, false)?;
                } else {
                    let ([a, b, c], [d, e], [f, g]) = (values.factors, values.terms, values.reals);
                    let launch = twelve.args(y, x, n, x, x, a, b, c, d, e, f, g);
                    launch.run(1, [items], $local, false)?;
                }
            }
            Ok(())
        }
    }};
}

fn all_items(_: usize) -> usize {
    ITEMS
}

/// The range that the peers launch, which needs no guard.
fn whole_groups(n: usize) -> usize {
    n.next_multiple_of(GROUP)
}

/// A turn that times the launches alone, and then waits for them.
fn enqueueing(
    job: Launches,
    mut launches: impl FnMut() -> Result<()>,
    finish: impl Fn() -> Result<()>,
) -> impl FnMut() -> Result<f64> {
    move || {
        let time = seconds(&mut launches)?;
        finish().map(|()| time / f64::from(job.count))
    }
}

pub fn plain(rig: &Rig, report: &mut Report) -> Result<()> {
    let program = rig.program(TEXT, "")?;
    for (arguments, varies) in [(3, false), (3, true), (12, false), (12, true)] {
        let lanes =
            (0..7 - usize::from(varies)).map(|_| Lane::new(rig, &program, arguments, varies));
        compare(rig, report, &lanes.collect::<Result<Vec<_>>>()?)?;
    }
    Ok(())
}

fn compare(rig: &Rig, report: &mut Report, lanes: &[Lane]) -> Result<()> {
    let (queue, job, rounds) = (&rig.queue, lanes[0].job, rig.pick(201, 61, 1));
    let ones = || Buffer::from_slice(queue, &[1u32; ITEMS]);
    let x = [ones()?, ones()?];
    let zeros = || Buffer::<u32>::zeros(queue, ITEMS);
    let mut ys = [
        zeros()?,
        zeros()?,
        zeros()?,
        zeros()?,
        zeros()?,
        zeros()?,
        zeros()?,
    ];
    let [
        y,
        y_checked,
        y_tuned,
        y_resized,
        y_both,
        y_whole,
        y_choosing,
    ] = &mut ys;
    let finish = || Ok(queue.finish()?);
    let mut settle = ours!(
        vouched,
        queue,
        Launches { count: 1, ..job },
        &mut *y_tuned,
        &x,
        Tuned,
        all_items
    );
    (0..60).try_for_each(|_| settle().and_then(|()| finish()))?;
    y_tuned.write(0, &[0; ITEMS])?;
    let mut vouched = ours!(vouched, queue, job, y, &x, [GROUP], all_items);
    let mut checked = ours!(checked, queue, job, y_checked, &x, [GROUP], all_items);
    let mut tuned = ours!(vouched, queue, job, y_tuned, &x, Tuned, all_items);
    let mut resized = ours!(vouched, queue, job, y_resized, &x, [GROUP], identity);
    let mut both = ours!(checked, queue, job, y_both, &x, [GROUP], identity);
    let mut whole = ours!(vouched, queue, job, y_whole, &x, [GROUP], whole_groups);
    let mut choosing = ours!(checked, queue, job, y_choosing, &x, None, identity);
    let mut all = || {
        vouched()
            .and(checked())
            .and(tuned())
            .and(resized())
            .and(both())
            .and(whole())
            .and(choosing())
    };
    all()?;
    let before = allocations::so_far();
    all().and(finish())?;
    let allocated = allocations::so_far() - before;

    let queue3 = ManuallyDrop::new(opencl3::command_queue::CommandQueue::new(job.queue, 3));
    let opencv = OpenCv::new(TEXT, c"", &[&lanes[5].y, &lanes[5].x[0], &lanes[5].x[1]])?;

    let change = ["", ", changing"][job.varies as usize];
    let mut race = Race::new(format!("{} arguments{change}", job.arguments));
    race.enter("ours", enqueueing(job, vouched, finish));
    race.enter("ours, checked", enqueueing(job, checked, finish));
    race.enter("ours, Tuned", enqueueing(job, tuned, finish));
    let resizing = ["resized", "resized, checked"];
    if job.varies != 0 {
        race.enter(resizing[0], enqueueing(job, resized, finish));
        race.enter(resizing[1], enqueueing(job, both, finish));
        race.enter(WHOLE, enqueueing(job, whole, finish));
        race.enter(CHOOSING, enqueueing(job, choosing, finish));
    } else {
        drop((resized, both, whole, choosing));
    }
    let finish = || Ok(rig.theirs.finish()?);
    let foreign = [
        (
            "C",
            peers::plain_launches as unsafe extern "C" fn(&Launches) -> i32,
        ),
        ("opencl.hpp functor", peers::khronos_functor),
        ("opencl.hpp setArg", peers::khronos_set_arg),
    ];
    for ((name, launches), lane) in foreign.into_iter().zip(lanes) {
        // SAFETY: the lane keeps the job's objects alive, and the kernel guards itself.
        let launches = move || check(unsafe { launches(&lane.job) });
        race.enter(name, enqueueing(job, launches, finish));
    }
    race.enter("ocl", enqueueing(job, || lanes[3].through_ocl(), finish));
    let launches = || lanes[4].through_opencl3(&queue3);
    race.enter("opencl3", enqueueing(job, launches, finish));
    // SAFETY: it was made of that text and of such buffers.
    let launches = || unsafe { opencv.launches(&job) };
    race.enter("cv::ocl", enqueueing(job, launches, OpenCv::finish));
    if let Some(lane) = lanes.get(6) {
        // SAFETY: the lane keeps the job's objects alive, and the kernel guards itself.
        let launches = || check(unsafe { peers::plain_enqueues(&lane.job) });
        race.enter(FLOOR, enqueueing(job, launches, finish));
    }
    let times = race.run(rig, rounds)?;

    for lane in lanes {
        verify(&contents(&lane.y)?, &job, rounds + 1)?;
    }
    let raced = if job.varies != 0 { 7 } else { 3 };
    for y in &ys[..raced] {
        verify(&y.to_vec()?, &job, rounds + 3)?;
    }
    for ours in ["ours", "ours, checked"]
        .into_iter()
        .chain(resizing)
        .take(if job.varies != 0 { 4 } else { 2 })
    {
        report.compare(&times, ours, "C", Target::on_gpu(1.0 / 1.05));
        report.compare(&times, ours, "ocl", Target::on_both(1.0, LEVEL));
    }
    if job.varies != 0 {
        report.compare(&times, WHOLE, "C", Target::on_gpu(1.0 / 1.05));
        report.compare(&times, CHOOSING, "C", Target::on_gpu(1.0 / 1.05));
    }
    report.compare(&times, "ours", "opencl3", Target::on_gpu(1.0));
    report.compare(&times, "ours", "opencl.hpp functor", Target::on_gpu(1.0));
    report.compare(&times, "ours", "opencl.hpp setArg", Target::on_gpu(1.0));
    report.compare(&times, "ours", "cv::ocl", Target::on_gpu(3.0));
    report.compare(&times, "ours, Tuned", "ours", Target::default());
    if lanes.len() > 6 {
        report.compare(&times, FLOOR, "opencl.hpp setArg", Target::default());
        report.compare(&times, FLOOR, "cv::ocl", Target::default());
    }
    let text = format!("{allocated} allocations in {} launches", 7 * job.count);
    report.note(&text, json!(allocated));
    Ok(())
}

/// Here a turn includes waiting for the launches, since their times are known only then.
pub fn profiled(rig: &Rig, report: &mut Report) -> Result<()> {
    let (queue, rounds) = (&rig.queue, rig.pick(31, 9, 1));
    let lane = Lane::new(rig, &rig.program(TEXT, "")?, 3, false)?;
    let job = Launches {
        queue: rig.timed.as_ptr(),
        // Several times what the profiler collects at once.
        count: rig.pick(8000, 4000, 10),
        ..lane.job
    };
    let each = |time: f64| time / f64::from(job.count);
    let ones = || Buffer::from_slice(queue, &[1u32; ITEMS]);
    let x = [ones()?, ones()?];
    let mut y = Buffer::<u32>::zeros(queue, ITEMS)?;
    let mut launches = ours!(vouched, queue, job, &mut y, &x, [GROUP], all_items);
    let mut events = vec![ptr::null_mut(); job.count as usize];

    let mut race = Race::new("Profiler on");
    race.enter("ours", || {
        let profiler = Profiler::start();
        let turn = || {
            launches()?;
            let timed = profiler
                .report()
                .kernels()
                .map(|row| row.1.timed)
                .sum::<u64>();
            ensure!(
                timed == u64::from(job.count),
                "only {timed} launches were timed"
            );
            Ok(())
        };
        seconds(turn).map(each)
    });
    race.enter("C, events unread", || {
        // SAFETY: the lane and the rig keep the job's objects alive, and the kernel guards itself.
        seconds(|| check(unsafe { peers::plain_launches_with_events(&job) })).map(each)
    });
    race.enter("C, times read", || {
        let events = events.as_mut_ptr();
        // SAFETY: as above, and there is room for an event per launch.
        seconds(|| check(unsafe { peers::plain_launches_with_times(&job, events, &mut 0) }))
            .map(each)
    });
    let times = race.run(rig, rounds)?;
    verify(&y.to_vec()?, &job, rounds + 1)?;
    verify(&contents(&lane.y)?, &job, 2 * (rounds + 1))?;
    for peer in ["C, events unread", "C, times read"] {
        report.compare(&times, "ours", peer, Target::on_gpu(1.0 / 1.1));
    }
    Ok(())
}
