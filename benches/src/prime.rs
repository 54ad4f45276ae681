//! A global size that is prime, which leaves a driver only groups of one item.

use std::cell::Cell;

use anyhow::{Result, ensure};
use ocl_core_ext::{Buffer, kernels, ocl};

use crate::peers::{self, check};
use crate::race::{Race, repeating};
use crate::report::{Report, Target};
use crate::rig::{Rig, contents};

kernels!(unsafe mod k = "kernels/prime.cl", only = ["saxpy", "count_down"]);

pub fn run(rig: &Rig, report: &mut Report) -> Result<()> {
    let items = rig.pick(67_108_859, 4_194_301, 8191);
    saxpy(rig, report, items)?;
    sized(rig, report, items)
}

fn saxpy(rig: &Rig, report: &mut Report, items: usize) -> Result<()> {
    let mut rng = fastrand::Rng::with_seed(1);
    let data = Vec::from_iter((0..items).map(|_| f32::from(rng.u8(1..16))));
    let zeros = vec![0.0; items];
    let launches = [(); 3].map(|()| Cell::new(0.0));
    let count = |contender: usize| launches[contender].update(|count| count + 1.0);

    let saxpy = k::Saxpy::new(&rig.queue)?;
    let x = Buffer::from_slice(&rig.queue, &data)?;
    let mut y = Buffer::from_slice(&rig.queue, &zeros)?;

    let program = rig.program(include_str!("../kernels/prime.cl"), "")?;
    let (their_x, their_ys) = (
        rig.buffer(&data)?,
        [rig.buffer(&zeros)?, rig.buffer(&zeros)?],
    );
    let [mut plain, mut by_hand] = their_ys.each_ref().map(|y| {
        let mut builder = ocl::Kernel::builder();
        builder.program(&program).queue(rig.theirs.clone());
        builder.global_work_size(items);
        builder.arg(y).arg(&their_x).arg(2f32);
        builder
    });
    let plain = plain.name("saxpy").build()?;
    let by_hand = by_hand.name("saxpy_by_hand").arg(items as u32).build()?;

    let mut race = Race::new(format!("saxpy on {items} items"));
    let launch = || {
        count(0);
        Ok(saxpy.args(&mut y, &x, 2.0).run(1, [items], None, false)?)
    };
    race.enter("None", repeating(launch, || Ok(rig.queue.finish()?)));
    let finish = || Ok(rig.theirs.finish()?);
    let launch = || {
        count(1);
        // SAFETY: the buffers have an element for each item.
        Ok(unsafe { plain.enq() }?)
    };
    race.enter("ocl", repeating(launch, finish));
    let launch = || {
        count(2);
        let (queue, kernel) = (rig.theirs.as_ptr(), by_hand.as_ptr());
        // SAFETY: the kernel has its arguments, and guards itself.
        check(unsafe { peers::plain_rounded(queue, kernel, 1, &[items, 1, 1], &[256, 1, 1]) })
    };
    race.enter("C, rounded by hand", repeating(launch, finish));
    let times = race.run(rig, rig.pick(21, 21, 1))?;

    let results = [
        y.to_vec()?,
        contents(&their_ys[0])?,
        contents(&their_ys[1])?,
    ];
    for (y, launches) in results.iter().zip(&launches) {
        let expected = data.iter().map(|x| 2.0 * x * launches.get());
        ensure!(expected.eq(y.iter().copied()), "saxpy is wrong");
    }
    report.compare(&times, "None", "ocl", Target::on_both(100.0, 5.0));
    let close = Target::on_gpu(1.0 / 1.03);
    report.compare(&times, "None", "C, rounded by hand", close);
    Ok(())
}

fn sized(rig: &Rig, report: &mut Report, prime: usize) -> Result<()> {
    let (queue, round) = (&rig.queue, prime.next_power_of_two());
    let mut rng = fastrand::Rng::with_seed(2);
    let data = Vec::from_iter((0..round).map(|_| rng.u32(..1 << 20)));
    let (kernel, x) = (
        &k::CountDown::new(queue)?,
        &Buffer::from_slice(queue, &data)?,
    );
    let mut lanes = [
        ("prime size", prime, Buffer::<u32>::zeros(queue, round)?),
        ("round size", round, Buffer::<u32>::zeros(queue, round)?),
    ];
    let mut race = Race::new("A kernel that calls get_global_size");
    for (name, items, y) in &mut lanes {
        let launch = move || Ok(kernel.args(y, x).run(1, [*items], None, false)?);
        race.enter(name, repeating(launch, || Ok(queue.finish()?)));
    }
    let times = race.run(rig, rig.pick(21, 21, 1))?;
    for (name, items, y) in lanes {
        let value = |i| {
            if i < items {
                data[i] + (items - i) as u32
            } else {
                0
            }
        };
        ensure!((0..round).map(value).eq(y.to_vec()?), "the {name} is wrong");
    }
    report.compare(
        &times,
        "prime size",
        "round size",
        Target::on_gpu(1.0 / 1.1),
    );
    Ok(())
}
