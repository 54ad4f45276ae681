//! Sum, scan, sort and select beside a plain copy, Boost.Compute, PyOpenCL and CUDA. `scripts/bench-algorithms` starts it.

mod ours;
mod peer;
mod work;

use anyhow::{Result, ensure};
use serde_json::Value;

use self::ours::Ours;
use self::peer::Peer;
use self::work::{Inputs, Outcome, Work};
use crate::race::Race;
use crate::report::{Report, Target};
use crate::rig::Rig;

const SMALL: usize = 1000;

pub fn run(rig: &Rig, report: &mut Report) -> Result<()> {
    let large = 1 << 26;
    // A quick run has one length, since the peers build other kernels for each.
    for &len in rig.pick(&[SMALL, large][..], &[SMALL, large], &[SMALL]) {
        measure(rig, report, len)?;
    }
    Ok(())
}

fn measure(rig: &Rig, report: &mut Report, len: usize) -> Result<()> {
    let inputs = Inputs::new(len);
    let ours = Ours::new(&rig.queue, &inputs)?;
    let device = rig.queue.device().info();
    let mut boost = Peer::boost(device, &inputs)?;
    let mut pyopencl = Peer::python("opencl", device, &inputs)?;
    let mut cuda = (device.vendor.contains("NVIDIA") && Peer::has_cupy()?)
        .then(|| Peer::python("cuda", device, &inputs))
        .transpose()?;

    for work in Work::ALL {
        let expected = &inputs.expected(work);
        let mut race = Race::new(format!("{} of {len}", work.name()));
        race.enter("ours", checked(expected, |runs| ours.run(work, runs)));
        race.enter("copy", checked(&inputs.keys, |runs| ours.copy(runs)));
        let mut peers = vec![("Boost.Compute", &mut boost), ("PyOpenCL", &mut pyopencl)];
        peers.extend((cuda.as_mut().filter(|_| work == Work::Sort)).map(|cuda| ("CUDA", cuda)));
        let mut names = Vec::from_iter(peers.iter().map(|(name, _)| *name));
        for (name, peer) in peers {
            race.enter(name, checked(expected, |runs| peer.run(work, runs)));
        }
        names.push("copy");
        if work == Work::Select {
            // What it costs to have a result at all.
            race.enter("a new buffer", || ours.allocate(expected.len()));
            names.push("a new buffer");
        }

        // On a CPU the peers take many seconds for each large sort.
        let is_slow = len > SMALL && matches!(work, Work::Sort | Work::SortByKey);
        let times = race.run(
            rig,
            rig.pick(
                if len > SMALL { 3 } else { 7 },
                if is_slow { 1 } else { 5 },
                1,
            ),
        )?;
        for name in names {
            report.compare(&times, "ours", name, target(work, name, len));
        }
        if work == Work::Sort && cuda.is_none() {
            let text = "CUDA's sort is left out: it needs NVIDIA's device and CuPy.";
            report.note(text, Value::Null);
        }
    }
    Ok(())
}

/// A turn of as many runs as fill a few milliseconds, which fails unless the last has the expected result.
fn checked<'a>(
    expected: &'a [u32],
    mut run: impl FnMut(usize) -> Result<Outcome> + 'a,
) -> impl FnMut() -> Result<f64> + 'a {
    let mut runs = 1;
    move || {
        let Outcome { seconds, words } = run(runs)?;
        ensure!(words == expected, "the result is wrong");
        runs = ((0.02 / seconds) as usize).clamp(1, 200);
        Ok(seconds)
    }
}

fn target(work: Work, peer: &str, len: usize) -> Target {
    use Work::*;
    Target::on_gpu(match (peer, work) {
        ("Boost.Compute", _) => return Target::on_both(1.0, 1.0),
        _ if len == SMALL => return Target::default(),
        // 85% of the copy's bandwidth, where a sum moves half as many bytes.
        ("copy", Sum) => 2.0 * 0.85,
        ("copy", Dot) => 0.85,
        ("copy", InclusiveScan | ExclusiveScan | Select) => 1.0 / 1.8,
        ("PyOpenCL", Sum | Dot) => 2.0,
        ("PyOpenCL", InclusiveScan | ExclusiveScan | Select) => 3.0,
        ("PyOpenCL", Sort | SortByKey) => 10.0,
        ("CUDA", Sort) => 1.0 / 2.5,
        _ => return Target::default(),
    })
}
