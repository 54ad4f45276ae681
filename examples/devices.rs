//! Prints every device with its typed information, and marks the one that `Device::best` chooses.

use std::io::{self, Write};

use ocl_core_ext::Device;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let best = Device::best()?;
    let mut out = io::stdout().lock();
    for (index, device) in Device::all()?.iter().enumerate() {
        let mark = if *device == best { "  <- best" } else { "" };
        writeln!(out, "{index}: {device}{mark}")?;
        for (name, value) in rows(device) {
            writeln!(out, "   {name:18}{value}")?;
        }
    }
    Ok(())
}

fn rows(device: &Device) -> [(&'static str, String); 16] {
    let info = device.info();
    let yes_or_no = |flag| String::from(if flag { "yes" } else { "no" });
    let (units, clock) = (info.compute_units, info.clock_mhz);
    let (items, axes) = (info.max_work_group_size, info.max_work_item_sizes);
    [
        ("vendor", info.vendor.clone()),
        ("platform", info.platform_version.clone()),
        ("version", info.version.clone()),
        ("language", info.language_version.clone()),
        ("driver", info.driver_version.clone()),
        ("compute units", format!("{units} at {clock} MHz")),
        ("work-group", format!("{items} items, {axes:?} by axis")),
        ("address bits", info.address_bits.to_string()),
        ("global memory", size(info.global_memory)),
        ("largest buffer", size(info.max_allocation)),
        ("constant buffer", size(info.max_constant_buffer)),
        ("local memory", size(info.local_memory)),
        ("alignment", size(info.base_alignment as u64)),
        ("unified memory", yes_or_no(info.unified_memory)),
        ("images", yes_or_no(info.images)),
        ("extensions", info.extensions.join(" ")),
    ]
}

/// Rounds down, in the largest unit that leaves two digits or more.
fn size(bytes: u64) -> String {
    let units = [(30, "GiB"), (20, "MiB"), (10, "KiB")];
    let unit = units.into_iter().find(|(shift, _)| bytes >> shift >= 10);
    let (shift, name) = unit.unwrap_or((0, "bytes"));
    format!("{} {name}", bytes >> shift)
}

#[test]
fn sizes_keep_at_least_two_digits() {
    let sizes = [128, 65_536, 3 << 30, 80 << 30].map(size);
    assert_eq!(sizes, ["128 bytes", "64 KiB", "3072 MiB", "80 GiB"]);
}
