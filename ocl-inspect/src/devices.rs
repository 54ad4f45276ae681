//! The machine's devices, with the limits that decide whether a kernel runs on them.

use std::error::Error;
use std::io::Write;

use ocl_core_ext::Device;

use crate::style::{GOOD, STRONG};

pub(crate) fn list(out: &mut impl Write) -> Result<(), Box<dyn Error>> {
    let best = Device::best()?;
    for (index, device) in Device::all()?.iter().enumerate() {
        let info = device.info();
        write!(out, "{STRONG}{index}: {device}{STRONG:#}")?;
        if *device == best {
            write!(out, "  {GOOD}<- best{GOOD:#}")?;
        }
        writeln!(out)?;
        writeln!(
            out,
            "  driver      {}, {}",
            info.driver_version, info.language_version
        )?;
        writeln!(
            out,
            "  work-group  {} items, {} KiB of local memory",
            info.max_work_group_size,
            info.local_memory >> 10
        )?;
        writeln!(
            out,
            "  memory      {} MiB, {} MiB in one buffer",
            info.global_memory >> 20,
            info.max_allocation >> 20
        )?;
        writeln!(
            out,
            "  images      {}",
            if info.images { "yes" } else { "no" }
        )?;
        writeln!(out, "  extensions  {}\n", info.extensions.join(" "))?;
    }
    Ok(())
}
