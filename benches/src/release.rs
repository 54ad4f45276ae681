//! A launch beside the same one through the release. Both are builds of `peers/version.rs`.

use anyhow::{Context, Result, ensure};
use libloading::Library;

use crate::race::Race;
use crate::report::{Report, Target};
use crate::rig::Rig;

type Turn = extern "C" fn(arguments: u32, change: u32, is_checked: bool, count: u32) -> f64;

/// The speed-up that counts as level, given that two runs of one version differ by as much.
const LEVEL: f64 = 0.99;

/// A version's one function. Its library stays loaded, since it has exit handlers.
fn load(name: &str) -> Result<Turn> {
    let path = std::env::current_exe()?.with_file_name(format!("lib/lib{name}.so"));
    // SAFETY: `scripts/bench` built it from `peers/version.rs`, whose function has this type.
    unsafe {
        let library = Library::new(path).context("`scripts/bench release` builds this")?;
        Ok(*Box::leak(Box::new(library)).get(b"turn")?)
    }
}

pub fn run(rig: &Rig, report: &mut Report) -> Result<()> {
    let (today, release, count) = (load("today")?, load("release")?, rig.pick(400, 400, 10));
    for arguments in [3, 12] {
        for (change, what) in (0..).zip(["the same", "changing", "resized"]) {
            let mut race = Race::new(format!("{arguments} arguments, {what}, by version"));
            for (name, turn, is_checked) in [
                ("ours", today, false),
                ("ours, checked", today, true),
                ("release", release, false),
                ("release, checked", release, true),
            ] {
                race.enter(name, move || {
                    let time = turn(arguments, change, is_checked, count);
                    ensure!(!time.is_nan(), "a launch failed or was wrong");
                    Ok(time)
                });
            }
            let times = race.run(rig, rig.pick(101, 61, 1))?;
            let level = Target::on_gpu(LEVEL);
            report.compare(&times, "ours", "release", level);
            report.compare(&times, "ours, checked", "release, checked", level);
        }
    }
    Ok(())
}
