//! Moving data between the host and the device.

use anyhow::{Result, ensure};
use ocl_core_ext::Buffer;

use crate::race::{Race, repeating};
use crate::report::{LEVEL, Report, Target};
use crate::rig::Rig;

const MIB: usize = 1 << 20;

fn random(bytes: usize) -> Vec<u32> {
    let mut rng = fastrand::Rng::with_seed(bytes as u64);
    Vec::from_iter((0..bytes / 4).map(|_| rng.u32(1..)))
}

fn amount(bytes: usize) -> String {
    match bytes {
        ..1024 => format!("{bytes} bytes"),
        1024..MIB => format!("{} KiB", bytes >> 10),
        _ => format!("{} MiB", bytes >> 20),
    }
}

pub fn ordinary(rig: &Rig, report: &mut Report) -> Result<()> {
    let all = [2, 12, 16, 18, 20, 21, 22, 23, 24, 26, 28];
    for exponent in rig.pick(&all[..], &[2, 16, 22, 28], &[2, 22]) {
        let bytes = 1 << exponent;
        let data = random(bytes);
        let mut ours = Buffer::<u32>::zeros(&rig.queue, data.len())?;
        let theirs = rig.buffer(&vec![0; data.len()])?;
        let rounds = rig.pick(21, 15, 1);
        let least = if bytes == 256 * MIB { 3.0 } else { 1.0 / 1.05 };
        let target = Target::on_both(least, LEVEL);

        // A write that blocks may return before the device has the data.
        let mut race = Race::new(format!("Write {}", amount(bytes)));
        race.enter(
            "ours",
            repeating(|| Ok(ours.write(0, &data)?), || Ok(rig.queue.finish()?)),
        );
        race.enter(
            "ocl",
            repeating(
                || Ok(theirs.write(&data).enq()?),
                || Ok(rig.theirs.finish()?),
            ),
        );
        report.compare(&race.run(rig, rounds)?, "ours", "ocl", target);

        let [mut our_copy, mut their_copy] = [(); 2].map(|()| vec![0; data.len()]);
        let mut race = Race::new(format!("Read {}", amount(bytes)));
        race.enter(
            "ours",
            repeating(|| Ok(ours.read(0, &mut our_copy)?), || Ok(())),
        );
        race.enter(
            "ocl",
            repeating(|| Ok(theirs.read(&mut their_copy).enq()?), || Ok(())),
        );
        report.compare(&race.run(rig, rounds)?, "ours", "ocl", target);
        ensure!(
            our_copy == data && their_copy == data,
            "a transfer of {bytes} bytes is wrong"
        );
    }
    Ok(())
}
