//! What safety costs: checked bindings and `OCL_CHECK=1`, against the same kernels bound `unsafe`.

mod case;
mod child;
mod proved;
mod tested;

use std::cell::RefCell;

use anyhow::{Result, ensure};
use ocl_core_ext::{Buffer, Kernel, args};
use serde_json::json;

use self::case::Case;
pub use self::child::{CHILD, child};
use self::child::{Tool, under};
use crate::race::{Race, Times, quartiles, repeating};
use crate::report::{Report, Target};
use crate::rig::Rig;

const CHECKED: &str = "checked";
const VOUCHED: &str = "unsafe";
const SANITISED: &str = "OCL_CHECK=1";
const OCLGRIND: &str = "Oclgrind";

pub fn run(rig: &Rig, report: &mut Report) -> Result<()> {
    let (side, rounds) = (rig.pick(6000, 1500, 24), rig.pick(21, 11, 1));
    // Each kernel takes a build, so a quick run has one of each kind.
    let [proved, tested] = [&proved::CASES[..], &tested::CASES]
        .map(|cases| if rig.quick { &cases[..1] } else { cases });
    let cases = Vec::from_iter(proved.iter().chain(tested));
    rig.progress.set_message(SANITISED);
    let mut sanitised = under(Tool::Sanitiser, &cases, side, rounds)?.into_iter();

    for (cases, most) in [(proved, 1.05), (tested, 1.10)] {
        let mut logarithms = 0.0;
        for (case, (seconds, its_digest)) in cases.iter().zip(&mut sanitised) {
            let (mut times, digest) = race(rig, case, side, rounds)?;
            ensure!(its_digest == digest, "{}: {SANITISED} differs", case.name);
            times.seconds.push((SANITISED, seconds));
            report.compare(&times, CHECKED, VOUCHED, Target::on_gpu(1.0 / most));
            report.compare(&times, SANITISED, VOUCHED, Target::on_gpu(1.0 / 3.0));
            let pairs = times.of(VOUCHED).iter().zip(times.of(CHECKED));
            logarithms += quartiles(pairs.map(|(peer, ours)| peer / ours))[1].ln();
        }
        let mean = (logarithms / cases.len() as f64).exp();
        let text = format!("The geometric mean for checked bindings is {mean:.3}");
        report.note(&text, json!({ "mean": mean }));
    }
    waits(rig, report)?;
    if !rig.is_gpu() {
        simulated(rig, report, &cases)?;
    }
    Ok(())
}

/// Times both bindings on the same buffers, and returns the digest that they agree on.
fn race(rig: &Rig, case: &Case, side: usize, rounds: usize) -> Result<(Times, u64)> {
    let (checked, vouched) = ((case.checked)(&rig.queue)?, (case.vouched)(&rig.queue)?);
    let mut work = (case.prepare)(&rig.queue, side)?;
    let digest = work.digest(&vouched)?;
    ensure!(
        work.digest(&checked)? == digest,
        "{}: the bindings differ",
        case.name
    );
    let work = RefCell::new(work);
    let mut race = Race::new(format!("Device time of {}", case.name));
    race.enter(CHECKED, || work.borrow_mut().time(&checked));
    race.enter(VOUCHED, || work.borrow_mut().time(&vouched));
    Ok((race.run(rig, rounds)?, digest))
}

/// The host's time for a small gather, whose wait has to learn whether a test failed.
fn waits(rig: &Rig, report: &mut Report) -> Result<()> {
    const ITEMS: usize = 1000;
    let queue = &rig.queue;
    let reversed = Vec::from_iter((0..ITEMS as i32).rev());
    let index = Buffer::from_slice(queue, &reversed)?;
    let x = case::floats(queue, ITEMS, 1)?;
    let expected = Vec::from_iter(x.to_vec()?.into_iter().rev());
    let checked = tested::k::checked::Gather::new(queue)?;
    let vouched = tested::k::vouched::Gather::new(queue)?;
    let kernels: [(_, &Kernel); 2] = [(CHECKED, &checked), (VOUCHED, &vouched)];
    for (work, waits) in [
        ("A launch with tests", false),
        ("A launch with tests, and its wait", true),
    ] {
        let zeros = || Buffer::<f32>::zeros(queue, ITEMS);
        let mut outputs = [zeros()?, zeros()?];
        let mut race = Race::new(work);
        for ((name, kernel), out) in kernels.into_iter().zip(&mut outputs) {
            let (x, index) = (&x, &index);
            let step =
                move || Ok(args!(kernel, &mut *out, x, index).run(1, [ITEMS], None, waits)?);
            race.enter(name, repeating(step, || Ok(queue.finish()?)));
        }
        let times = race.run(rig, rig.pick(101, 101, 1))?;
        for out in &outputs {
            ensure!(out.to_vec()? == expected, "the gather is wrong");
        }
        report.compare(&times, CHECKED, VOUCHED, Target::default());
    }
    Ok(())
}

/// The sanitiser against Oclgrind, at a size that the latter gets through.
fn simulated(rig: &Rig, report: &mut Report, cases: &[&Case]) -> Result<()> {
    let (side, rounds) = (rig.pick(0, 256, 24), rig.pick(0, 3, 1));
    rig.progress.set_message(OCLGRIND);
    let ours = under(Tool::Sanitiser, cases, side, rounds)?;
    let theirs = under(Tool::Oclgrind, cases, side, rounds)?;
    for (case, (ours, theirs)) in cases.iter().zip(ours.into_iter().zip(theirs)) {
        // Two compilers round the fractal's orbits differently.
        let may_differ = case.name == "fractal";
        ensure!(
            ours.1 == theirs.1 || may_differ,
            "{}: {OCLGRIND} differs",
            case.name
        );
        let times = Times {
            work: format!("Sanitising {}", case.name),
            seconds: vec![(SANITISED, ours.0), (OCLGRIND, theirs.0)],
        };
        let target = Target {
            gpu: None,
            cpu: Some(50.0),
        };
        report.compare(&times, SANITISED, OCLGRIND, target);
    }
    Ok(())
}
