//! Moving data between the host and the device.

use std::cell::RefCell;
use std::{ptr, slice};

use anyhow::{Result, ensure};
use ocl_core_ext::{Buffer, PinnedVec};

use crate::peers::{self, check};
use crate::race::{Race, rotating, seconds};
use crate::report::{LEVEL, Report, Target};
use crate::rig::Rig;

const MIB: usize = 1 << 20;
const GIB: usize = 1 << 30;

pub fn random(bytes: usize) -> Vec<u32> {
    let mut rng = fastrand::Rng::with_seed(bytes as u64);
    Vec::from_iter((0..bytes / 4).map(|_| rng.u32(1..)))
}

pub fn amount(bytes: usize) -> String {
    match bytes {
        ..1024 => format!("{bytes} bytes"),
        1024..MIB => format!("{} KiB", bytes >> 10),
        MIB..GIB => format!("{} MiB", bytes >> 20),
        _ => format!("{} GiB", bytes >> 30),
    }
}

type Read<'a> = dyn Fn(usize, &mut [u32]) -> Result<()> + 'a;

pub fn ordinary(rig: &Rig, report: &mut Report) -> Result<()> {
    let all = [2, 12, 16, 18, 20, 22, 23, 24, 25, 26, 28];
    for exponent in rig.pick(&all[..], &[2, 16, 22, 28], &[2, 22]) {
        let bytes = 1 << exponent;
        let data = random(bytes);
        // Where a buffer lies makes a tenth of difference on a CPU, so each side takes several in turn.
        let (mut ours, mut theirs) = (Vec::new(), Vec::new());
        for _ in 0..if bytes <= 8 * MIB { 8 } else { 1 } {
            ours.push(Buffer::<u32>::zeros(&rig.queue, data.len())?);
            theirs.push(rig.buffer(&vec![0; data.len()])?);
        }
        let count = ours.len();
        let rounds = rig.pick(31, 31, 1);
        let least = if bytes == 256 * MIB { 3.0 } else { 1.0 / 1.05 };
        let target = Target::on_both(least, LEVEL);

        let mut compare = |race: Race<'_>| {
            let times = race.run(rig, rounds)?;
            report.compare(&times, "ours", "ocl", target);
            anyhow::Ok(())
        };

        // A write that blocks may return before the device has the data.
        let mut race = Race::new(format!("Write {}", amount(bytes)));
        let write = |index: usize| Ok(ours[index].write(0, &data)?);
        race.enter("ours", rotating(count, write, || Ok(rig.queue.finish()?)));
        let write = |index: usize| Ok(theirs[index].write(&data).enq()?);
        race.enter("ocl", rotating(count, write, || Ok(rig.theirs.finish()?)));
        compare(race)?;

        // One destination for both, for the same reason.
        let copy = RefCell::new(vec![0; data.len()]);
        let reads: [(_, &Read<'_>); 2] = [
            ("ours", &|index, copy| Ok(ours[index].read(0, copy)?)),
            ("ocl", &|index, copy| Ok(theirs[index].read(copy).enq()?)),
        ];
        let mut race = Race::new(format!("Read {}", amount(bytes)));
        for (name, read) in reads {
            let copy = &copy;
            copy.borrow_mut().fill(0);
            read(0, &mut copy.borrow_mut())?;
            ensure!(*copy.borrow() == data, "{name} moved {bytes} bytes wrongly");
            let read = move |index| read(index, &mut copy.borrow_mut());
            race.enter(name, rotating(count, read, || Ok(())));
        }
        compare(race)?;
    }
    Ok(())
}

pub fn pinned(rig: &Rig, report: &mut Report) -> Result<()> {
    let (bytes, rounds) = (rig.pick(256 * MIB, 256 * MIB, MIB), rig.pick(21, 15, 1));
    let data = random(bytes);
    let mut host = PinnedVec::from_slice(&rig.queue, &data)?;
    let mut ours = Buffer::<u32>::zeros(&rig.queue, data.len())?;
    let theirs = rig.buffer(&vec![0u32; data.len()])?;
    let (queue, buffer) = (rig.theirs.as_ptr(), theirs.as_ptr());
    let (mut owner, mut start) = (ptr::null_mut(), ptr::null_mut());
    // SAFETY: the handles are alive, and the mapping has room for `data`.
    unsafe {
        let context = rig.theirs.context();
        check(peers::plain_pin(
            context.as_ptr(),
            queue,
            bytes,
            &mut owner,
            &mut start,
        ))?;
        start.copy_from_nonoverlapping(data.as_ptr(), data.len());
    }
    let target = Target::on_gpu(0.95);

    let mut race = Race::new(format!("Write {}, pinned", amount(bytes)));
    race.enter("ours", || {
        seconds(|| Ok(ours.write(0, &host).and_then(|()| rig.queue.finish())?))
    });
    race.enter("C", || {
        // SAFETY: the buffer and the mapping both have `bytes`.
        seconds(|| check(unsafe { peers::plain_write(queue, buffer, bytes, start) }))
    });
    report.compare(&race.run(rig, rounds)?, "ours", "C", target);

    host.fill(0);
    // SAFETY: the mapping has that many elements, and no command uses it.
    unsafe { start.write_bytes(0, data.len()) };
    let mut race = Race::new(format!("Read {}, pinned", amount(bytes)));
    race.enter("ours", || seconds(|| Ok(ours.read(0, &mut host)?)));
    race.enter("C", || {
        // SAFETY: as for the write.
        seconds(|| check(unsafe { peers::plain_read(queue, buffer, bytes, start) }))
    });
    report.compare(&race.run(rig, rounds)?, "ours", "C", target);

    against_pinned(rig, report, &mut ours, &mut host)?;

    // SAFETY: as for clearing it.
    let their_host = unsafe { slice::from_raw_parts(start, data.len()) };
    ensure!(
        *host == data && their_host == data,
        "a pinned transfer is wrong"
    );
    // SAFETY: this is the mapping's last use.
    check(unsafe { peers::plain_unpin(queue, owner, start) })
}

/// An ordinary slice beside pinned memory, and beside the copy by all of the host's threads that it cannot do without.
fn against_pinned(
    rig: &Rig,
    report: &mut Report,
    buffer: &mut Buffer<u32>,
    pinned: &mut [u32],
) -> Result<()> {
    let (ordinary, bytes) = (RefCell::new(pinned.to_vec()), amount(size_of_val(pinned)));
    let (buffer, pinned) = (RefCell::new(buffer), RefCell::new(pinned));
    let threads = std::thread::available_parallelism()?.get();
    for writes in [true, false] {
        let transfer = |host: &mut [u32]| {
            seconds(|| match writes {
                true => Ok(buffer
                    .borrow_mut()
                    .write(0, host)
                    .and_then(|()| rig.queue.finish())?),
                false => Ok(buffer.borrow().read(0, host)?),
            })
        };
        let copy = || {
            let (own, other) = (&mut ordinary.borrow_mut()[..], &mut pinned.borrow_mut()[..]);
            let (from, to) = if writes { (own, other) } else { (other, own) };
            let share = from.len().div_ceil(threads);
            std::thread::scope(|scope| {
                for (from, to) in from.chunks(share).zip(to.chunks_mut(share)) {
                    scope.spawn(|| to.copy_from_slice(from));
                }
            });
            Ok(())
        };
        let mut race = Race::new(format!(
            "{} {bytes}, ordinary",
            if writes { "Write" } else { "Read" }
        ));
        race.enter("ours", || transfer(&mut ordinary.borrow_mut()));
        race.enter("pinned", || transfer(&mut pinned.borrow_mut()));
        race.enter("memcpy", || seconds(copy));
        let times = race.run(rig, rig.pick(21, 15, 1))?;
        report.compare(&times, "ours", "pinned", Target::on_gpu(0.75));
        report.compare(&times, "memcpy", "pinned", Target::default());
    }
    Ok(())
}
