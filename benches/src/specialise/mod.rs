//! Checked kernels, plain and `Tuned`, beside the same text in C at the best local size of a search.

mod cases;
mod operands;

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use ocl_core_ext::{Call, Profile, Program, Source, Tuned, ocl};
use serde_json::json;

use self::cases::Case;
use self::operands::Operands;
use crate::peers::{self, check};
use crate::race::{Race, Times, geometric_mean, repeating};
use crate::report::{LEVEL, Report, Target};
use crate::rig::Rig;
use crate::shapes::{every_shape, fastest_shape};

const PLAIN: &str = "plain call";
const TUNED: &str = "Tuned";
const SAME: &str = "C, same size";
const BEST: &str = "C, best of all";
const BEST_VARIANT: &str = "best variant";

pub fn run(rig: &Rig, report: &mut Report) -> Result<()> {
    let mut cases = cases::scientific(rig.pick(5376, 1280, 64));
    cases.extend(cases::demo(rig.pick([8192, 5888], [2304, 1280], [64, 64])));
    // Each kernel takes a dozen builds.
    cases.retain(|case| !rig.quick || case.name == "box_filter");
    let targets = [Target::on_gpu(1.5), Target::on_both(2.2, 1.15)];
    compare_all(rig, report, &cases, targets)
}

/// The same for kernels that others have tuned, whatever they give.
pub fn ufo(rig: &Rig, report: &mut Report) -> Result<()> {
    let folder = std::env::var_os("UFO_KERNELS")
        .context("UFO_KERNELS does not name the folder of ufo's kernels")?;
    let cases = cases::ufo(&PathBuf::from(folder), rig.pick(5376, 1280, 64))?;
    compare_all(rig, report, &cases, Default::default())
}

fn compare_all(
    rig: &Rig,
    report: &mut Report,
    cases: &[Case],
    [plain, tuned]: [Target; 2],
) -> Result<()> {
    let only = std::env::var("KERNELS").ok();
    let is_wanted = |case: &&Case| {
        only.as_ref()
            .is_none_or(|only| only.split(',').any(|name| name == case.name))
    };
    // One that fails does not keep the others from being measured.
    let outcomes: Vec<_> = (cases.iter().filter(is_wanted))
        .map(|case| compare(rig, report, case).context(case.name))
        .inspect(|outcome| _ = outcome.as_ref().map_err(|error| eprintln!("{error:#}")))
        .collect();
    let all = outcomes.into_iter().collect::<Result<Vec<_>>>()?;
    let times = geometric_mean(&all, &[PLAIN, TUNED, SAME, BEST]);
    report.compare(&times, PLAIN, SAME, plain);
    report.compare(&times, TUNED, BEST, tuned);
    Ok(())
}

/// Calls a method of a launch with the sizes in as many dimensions as the range has.
macro_rules! in_rank {
    ($range:expr, |$rank:ident, $global:ident| $call:expr) => {
        match $range[..] {
            [x] => {
                let ($rank, $global) = (1, [x]);
                $call
            }
            [x, y] => {
                let ($rank, $global) = (2, [x, y]);
                $call
            }
            ref all => {
                let ($rank, $global) = (3, [all[0], all[1], all[2]]);
                $call
            }
        }
    };
}

fn padded(axes: &[usize]) -> [usize; 3] {
    [0, 1, 2].map(|axis| axes.get(axis).copied().unwrap_or(1))
}

/// Launches one variant in one size, and does not wait.
fn forced(call: &Call<'_>, range: &[usize], local: [usize; 3], variant: &str) -> Result<()> {
    Ok(in_rank!(range, |rank, global| {
        let local = Tuned::__forced(std::array::from_fn(|axis| local[axis]), variant);
        call.run(rank, global, local.context("no such variant")?, false)
    })?)
}

/// Launches until the tuner has settled, and returns how many launches that took, builds aside.
fn settle(case: &Case, tuned: impl Fn() -> Result<()>) -> Result<usize> {
    let is_settled = || {
        let results = Tuned::export();
        let mut own = results
            .lines()
            .filter(|line| line.split('\t').next() == Some(case.name));
        own.any(|line| line.contains("\tsettled"))
    };
    for launches in 1..1000 {
        tuned()?;
        Tuned::__wait_for_builds();
        if is_settled() {
            return Ok(launches);
        }
    }
    anyhow::bail!("the tuner does not settle")
}

fn compare(rig: &Rig, report: &mut Report, case: &Case) -> Result<Times> {
    let (name, range, rank) = (case.name, &case.range, case.range.len());
    rig.progress.set_message(format!("{name}: searching"));
    let operands = Operands::new(&rig.queue, (case.operands)())?;
    let program = Program::build_checked(&rig.queue, &Source::new(&case.text), "")?;
    let (kernel, other) = (program.kernel(name)?, program.kernel(name)?);
    let (call, other_call) = (operands.give(&kernel)?, operands.give(&other)?);
    let (finish, their_finish) = (|| Ok(rig.queue.finish()?), || Ok(rig.theirs.finish()?));
    let plain = || {
        Ok(in_rank!(range, |rank, global| other_call
            .run(rank, global, None, false))?)
    };
    let tuned = || Ok(in_rank!(range, |rank, global| call.run(rank, global, Tuned, false))?);
    let launches = settle(case, || tuned().and_then(|()| finish()))?;
    let won: Profile = in_rank!(range, |rank, global| call.profile(rank, global, Tuned))?;
    let usual =
        padded(in_rank!(range, |rank, global| other_call.profile(rank, global, None))?.local());

    let theirs = ocl::core::create_kernel(rig.program(&case.text, "")?.as_core(), name)
        .map_err(ocl::Error::from)?;
    // SAFETY: our kernel of the same text has taken them.
    unsafe { operands.give_to_c(theirs.as_ptr())? };
    let fits = |local: &[usize; 3]| {
        let divides = range
            .iter()
            .zip(local)
            .all(|(size, local)| size.is_multiple_of(*local));
        (case.guards_itself || divides)
            && kernel
                .required_work_group_size()
                .is_none_or(|own| own == *local)
    };
    let in_c = |local: [usize; 3]| {
        ensure!(
            fits(&local),
            "C cannot run {range:?} in groups of {local:?}"
        );
        // SAFETY: the kernel has its arguments, and our launch on the same items was in bounds.
        check(unsafe {
            peers::plain_rounded(
                rig.theirs.as_ptr(),
                theirs.as_ptr(),
                rank as u32,
                &padded(range),
                &local,
            )
        })
    };
    let mut shapes = every_shape(rig, rank);
    shapes.extend([usual, padded(won.local())]);
    shapes.retain(fits);
    let (best, _) = fastest_shape(rig, &shapes, in_c, their_finish)?;

    let expected = operands.outcome(|| in_c(best).and_then(|()| their_finish()))?;
    for (which, launch) in [(PLAIN, &plain as &dyn Fn() -> Result<()>), (TUNED, &tuned)] {
        ensure!(
            operands.outcome(launch)? == expected,
            "the {which} gives other bits than C"
        );
    }

    let third = program.kernel(name)?;
    let third_call = operands.give(&third)?;
    let variant = fastest_variant(rig, &shapes, |local, variant| {
        forced(&third_call, range, local, variant)
    })?;
    let mut race = Race::new(format!("{name} {range:?}"));
    race.enter(PLAIN, repeating(plain, finish));
    race.enter(TUNED, repeating(tuned, finish));
    race.enter(SAME, repeating(|| in_c(usual), their_finish));
    race.enter(BEST, repeating(|| in_c(best), their_finish));
    if let Some((local, variant)) = &variant {
        race.enter(
            BEST_VARIANT,
            repeating(|| forced(&third_call, range, *local, variant), finish),
        );
    }
    let times = race.run(rig, rig.pick(11, 11, 1))?;

    report.compare(&times, PLAIN, SAME, Target::on_gpu(0.97));
    report.compare(&times, TUNED, BEST, Target::on_both(case.least, LEVEL));
    if variant.is_some() {
        report.compare(&times, TUNED, BEST_VARIANT, Target::on_gpu(1.0 / 1.05));
    }
    let text = format!(
        "Tuned settled on {:?} `{}` in {launches} launches; C's best size was {:?}, and our best {variant:?}",
        won.local(),
        won.variant(),
        &best[..rank]
    );
    report.note(
        &text,
        json!({ "launches": launches, "best variant": variant }),
    );
    Ok(times)
}

/// The best of all variants in all sizes. A CPU's driver would compile for each pair, so it is spared that.
fn fastest_variant(
    rig: &Rig,
    shapes: &[[usize; 3]],
    launch: impl Fn([usize; 3], &str) -> Result<()>,
) -> Result<Option<([usize; 3], String)>> {
    let mut variants = vec!["plain".to_owned(), "constants batches".to_owned()];
    for items in ["", " items=2", " items=4", " items=8", " items=16"] {
        variants.extend(["constants", "constants interior"].map(|own| format!("{own}{items}")));
    }
    variants.truncate(rig.pick(usize::MAX, 0, 2));
    let mut best = (f64::INFINITY, None);
    for variant in variants {
        let (local, time) = fastest_shape(
            rig,
            shapes,
            |local| launch(local, &variant),
            || Ok(rig.queue.finish()?),
        )?;
        if time < best.0 {
            best = (time, Some((local, variant)));
        }
    }
    Ok(best.1)
}
