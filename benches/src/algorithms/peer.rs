//! A peer in `peers/algorithms`, which runs as a child process and does one work at a time.
//!
//! Its last arguments are the platform's name, the device's name and the length. It reads the four inputs, and then
//! lines of a work's name and a number of runs. It answers each with the median seconds as an `f64`, the length of
//! the result as a `u64`, and the result's words.

use std::io::{Read, Write};
use std::os::fd::AsRawFd;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result};
use ocl_core_ext::DeviceInfo;
use ocl_core_ext::bytemuck::{bytes_of_mut, cast_slice, cast_slice_mut};

use super::work::{Inputs, Outcome, Work};
use crate::process;

pub struct Peer(Child);

impl Peer {
    pub fn boost(device: &DeviceInfo, inputs: &Inputs) -> Result<Self> {
        Self::start(process::command(installed("compute")?)?, device, inputs)
    }

    /// `library` is `opencl` or `cuda`.
    pub fn python(library: &str, device: &DeviceInfo, inputs: &Inputs) -> Result<Self> {
        let mut command = process::command("python3")?;
        command.env("PYTHONPATH", installed("python")?);
        command.arg(installed("serve.py")?).arg(library);
        Self::start(command, device, inputs)
    }

    pub fn has_cupy() -> Result<bool> {
        let mut command = process::command("python3")?;
        Ok(command
            .args(["-c", "import cupy"])
            .output()?
            .status
            .success())
    }

    fn start(mut command: Command, device: &DeviceInfo, inputs: &Inputs) -> Result<Self> {
        command.args([
            &device.platform,
            &device.name,
            &inputs.keys.len().to_string(),
        ]);
        let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut peer = Self(child.context("`scripts/bench-algorithms` builds the peers")?);
        let results = peer.0.stdout.as_ref().expect("it is piped").as_raw_fd();
        // SAFETY: the descriptor is open. Gigabytes pass through it, for which the usual 64 KiB are slow.
        unsafe { libc::fcntl(results, libc::F_SETPIPE_SZ, 1 << 20) };
        let Inputs { keys, values, x, y } = inputs;
        for words in [keys, values, cast_slice(x), cast_slice(y)] {
            peer.send(cast_slice::<u32, u8>(words))?;
        }
        Ok(peer)
    }

    pub fn run(&mut self, work: Work, runs: usize) -> Result<Outcome> {
        self.send(format!("{} {runs}\n", work.name()).as_bytes())?;
        let (mut seconds, mut len) = (0f64, 0u64);
        self.receive(bytes_of_mut(&mut seconds))?;
        self.receive(bytes_of_mut(&mut len))?;
        let mut words = vec![0; len as usize];
        self.receive(cast_slice_mut(&mut words))?;
        Ok(Outcome { seconds, words })
    }

    fn send(&mut self, bytes: &[u8]) -> Result<()> {
        let pipe = self.0.stdin.as_mut().expect("it is piped");
        pipe.write_all(bytes).context("the peer has ended")
    }

    fn receive(&mut self, bytes: &mut [u8]) -> Result<()> {
        let pipe = self.0.stdout.as_mut().expect("it is piped");
        pipe.read_exact(bytes).context("the peer has ended")
    }
}

impl Drop for Peer {
    fn drop(&mut self) {
        // Closing its pipes ends it.
        self.0.stdout = None;
        let _ = self.0.wait();
    }
}

fn installed(name: &str) -> Result<PathBuf> {
    Ok(std::env::current_exe()?.with_file_name("peers").join(name))
}
