//! Machines that lack OpenCL, a driver, a device or memory. Each test runs in a process of its own.
#![cfg(target_os = "linux")]

use std::fs;

use ocl_core_ext::pixel::Rgba;
use ocl_core_ext::{Buffer, Device, DeviceKind, ErrorKind, Image2d, Result};

use crate::rig::{self, assert_fails};

#[test]
fn without_the_library_a_program_starts_and_is_told_what_to_install() {
    if rig::is_child() {
        let words = ["library is not installed", "apt install"];
        return assert_fails(Device::best(), ErrorKind::NoDevice, &words);
    }
    // The search ends at these, and a program that was linked against one would not start.
    let folder = tempfile::tempdir().unwrap();
    for name in ["libOpenCL.so.1", "libOpenCL.so"] {
        fs::write(folder.path().join(name), "").unwrap();
    }
    rig::succeed(rig::child().env("LD_LIBRARY_PATH", folder.path()));
}

#[test]
fn pocl_without_a_cache_folder_is_told_to_get_one() -> Result<()> {
    if rig::is_child() {
        assert_fails(Device::best(), ErrorKind::NoDevice, &["POCL_CACHE_DIR"]);
        return Ok(());
    }
    let is_pocl = |device: &Device| device.info().platform == "Portable Computing Language";
    if rig::has(
        Device::all()?.iter().all(is_pocl),
        "PoCL as the only driver",
    ) {
        rig::succeed(rig::child().env("POCL_CACHE_DIR", "/dev/null/cache"));
    }
    Ok(())
}

#[test]
fn memory_that_the_host_cannot_give_is_an_error() -> Result<()> {
    let queue = rig::queue();
    if !rig::is_child() {
        let info = queue.device().info();
        let is_local = info.kind == DeviceKind::Cpu && !info.version.contains("remote");
        if rig::has(is_local, "buffers in this process's memory") {
            rig::succeed_in_time(&mut rig::child());
        }
        return Ok(());
    }
    const BYTES: usize = 256 << 20;
    let small = Buffer::<u8>::zeros(&queue, 1)?;
    small.to_vec()?;
    let statm = fs::read_to_string("/proc/self/statm").unwrap();
    let pages: u64 = statm.split(' ').next().unwrap().parse().unwrap();
    // SAFETY: the limit is a valid value, and the rest only asks.
    unsafe {
        let room = pages * libc::sysconf(libc::_SC_PAGESIZE) as u64 + BYTES as u64 / 2;
        let limit = libc::rlimit {
            rlim_cur: room,
            rlim_max: room,
        };
        assert_eq!(libc::setrlimit(libc::RLIMIT_AS, &limit), 0);
    }
    let builder = || Buffer::<u8>::builder(&queue);
    for outcome in [
        builder().zeros(BYTES).map(drop),
        builder().use_host_memory().zeros(BYTES).map(drop),
        builder().alloc_host_memory().zeros(BYTES).map(drop),
        Image2d::<Rgba<f32>>::zeros(&queue, [4096, 4096]).map(drop),
    ] {
        assert_fails(outcome, ErrorKind::OutOfMemory, &[]);
    }
    assert_eq!(
        (small.to_vec()?, small.info()?.flags),
        (vec![0], small.flags())
    );
    Ok(())
}
