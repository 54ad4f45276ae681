//! Starting this program again, on the same device.

use std::ffi::{OsStr, OsString};
use std::process::Command;
use std::sync::OnceLock;

use anyhow::{Result, ensure};
use ocl_core_ext::{Device, Queue};

/// The variable that has the parent's device.
pub const DEVICE: &str = "BENCH_DEVICE";

static ENVIRONMENT: OnceLock<Vec<(OsString, OsString)>> = OnceLock::new();

/// Precedes any use of OpenCL, since a loader may cut `OCL_ICD_FILENAMES` short as it reads it.
pub fn save_environment() {
    ENVIRONMENT.get_or_init(|| std::env::vars_os().collect());
}

/// A command that sees the drivers that this process saw.
pub fn command(program: impl AsRef<OsStr>) -> Result<Command> {
    let mut command = Command::new(program);
    command.envs(ENVIRONMENT.get().into_iter().flatten().cloned());
    command.env(DEVICE, Device::best()?.to_string());
    Ok(command)
}

/// A child's queue, which is on its parent's device.
pub fn queue() -> Result<Queue> {
    let device = Device::best()?;
    if let Ok(parent) = std::env::var(DEVICE) {
        ensure!(
            device.to_string() == parent,
            "a child got {device}, and not {parent}"
        );
    }
    Ok(Queue::new(&device)?)
}
