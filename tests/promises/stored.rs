//! `stored write FOLDER` tunes kernels and saves a program, and `stored read FOLDER` checks that both are
//! used. `scripts/promises` builds the first against the release, and the second against this checkout.

use std::collections::BTreeSet;
use std::error::Error;
use std::fs;
use std::path::Path;

use ocl_core_ext::{Buffer, Device, Program, Queue, Source, Tuned, args, kernels};

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

kernels!(mod checked, define(ONE = 1), options = "-cl-mad-enable", source = "
    //@ local = [2] | [4] | [8]
    kernel void proved(global uint *seen) { seen[0] = ONE * get_local_size(0); }");
kernels!(unsafe mod vouched, source = "
    //@ local = [2] | [4] | [8]
    kernel void vouched(global uint *seen) { seen[0] = get_local_size(0); }");

const SOURCE: &str = "
    #include <gain.h>
    //@ local = [2] | [4] | [8]
    kernel void saved(global uint *seen) { seen[0] = GAIN * get_local_size(0) / DIVISOR; }";

/// By kernel, the local sizes of more tuned launches than a search takes.
fn sizes(queue: &Queue, program: &Program) -> Result<[(&'static str, BTreeSet<u32>); 3]> {
    let mut seen = Buffer::<u32>::zeros(queue, 1)?;
    let (proved, vouched) = (checked::Proved::new(queue)?, vouched::Vouched::new(queue)?);
    let saved = program.kernel("saved")?;
    let mut sizes = ["proved", "vouched", "saved"].map(|name| (name, BTreeSet::new()));
    for _ in 0..50 {
        proved.args(&mut seen).run(1, [64], Tuned, true)?;
        sizes[0].1.extend(seen.to_vec()?);
        vouched.args(&mut seen).run(1, [64], Tuned, true)?;
        sizes[1].1.extend(seen.to_vec()?);
        args!(saved, &mut seen).run(1, [64], Tuned, true)?;
        sizes[2].1.extend(seen.to_vec()?);
    }
    Ok(sizes)
}

fn write(queue: &Queue, folder: &Path) -> Result {
    let header = folder.join("gain.h");
    fs::write(&header, "#define GAIN 3")?;
    let options = format!("-D DIVISOR=3 -I \"{}\"", folder.display());
    // SAFETY: the kernel writes the one element that it is given.
    let program = unsafe { Program::build(queue, &Source::new(SOURCE), &options)? };
    fs::write(folder.join("saved.bin"), program.to_binary()?)?;
    fs::remove_file(header)?;
    for (kernel, tried) in sizes(queue, &program)? {
        assert_eq!(tried, [2, 4, 8].into(), "`{kernel}` was not searched");
    }
    Ok(())
}

fn read(queue: &Queue, folder: &Path) -> Result {
    // SAFETY: `write` saved it, and the kernel writes the one element that it is given.
    let program = unsafe { Program::from_binary(queue, &fs::read(folder.join("saved.bin"))?)? };
    let results = fs::read_to_string(folder.join("tuning.txt"))?;
    for (kernel, used) in sizes(queue, &program)? {
        let line = results.lines().find(|line| line.starts_with(kernel));
        let won = line.and_then(|line| line.split('\t').nth(5));
        let won = won.ok_or(format!("no line for `{kernel}` in:\n{results}"))?;
        assert_eq!(used, [won.parse()?].into(), "`{kernel}` was searched again");
    }
    Ok(())
}

fn main() -> Result {
    let queue = Queue::new(&Device::best()?)?;
    match &Vec::from_iter(std::env::args())[1..] {
        [mode, folder] if mode == "write" => write(&queue, folder.as_ref()),
        [mode, folder] if mode == "read" => read(&queue, folder.as_ref()),
        _ => Err("usage: stored write|read FOLDER".into()),
    }
}
