//! Cases timed in a process of their own: `OCL_CHECK` is read once, and Oclgrind is preloaded.

use anyhow::{Context, Result, ensure};

use super::case::Case;
use super::{proved, tested};
use crate::process;

/// The option that makes this program time some cases, and nothing else.
pub const CHILD: &str = "--cases";

#[derive(Clone, Copy)]
pub enum Tool {
    Sanitiser,
    Oclgrind,
}

/// The seconds of each round, and the digest of the output.
pub type Outcome = (Vec<f64>, u64);

/// Runs the `unsafe` binding of each case under a tool.
pub fn under(tool: Tool, cases: &[&Case], side: usize, rounds: usize) -> Result<Vec<Outcome>> {
    let program = std::env::current_exe()?;
    let mut command = match tool {
        Tool::Sanitiser => process::command(&program)?,
        Tool::Oclgrind => process::command("oclgrind")?,
    };
    match tool {
        Tool::Sanitiser => command.env("OCL_CHECK", "1"),
        Tool::Oclgrind => command
            .arg(&program)
            .env_remove("OCL_DEVICE")
            .env_remove(process::DEVICE),
    };
    let names = Vec::from_iter(cases.iter().map(|case| case.name));
    command.args([CHILD, &serde_json::to_string(&(names, side, rounds))?]);
    let output = command.output();
    let output = output.with_context(|| format!("starting {:?}", command.get_program()))?;
    let log = String::from_utf8_lossy(&output.stderr);
    // A kernel that is not covered would run without tests, and look fast.
    ensure!(
        output.status.success() && !log.contains("cannot cover"),
        "{log}"
    );
    Ok(serde_json::from_slice(&output.stdout)?)
}

/// Prints the outcome of each case that `job` names.
pub fn child(job: &str) -> Result<()> {
    let (names, side, rounds): (Vec<String>, usize, usize) = serde_json::from_str(job)?;
    let queue = process::queue()?;
    let mut outcomes: Vec<Outcome> = Vec::new();
    for name in names {
        let mut cases = proved::CASES.iter().chain(&tested::CASES);
        let case = cases
            .find(|case| case.name == name)
            .context("no such case")?;
        let (kernel, mut work) = ((case.vouched)(&queue)?, (case.prepare)(&queue, side)?);
        let digest = work.digest(&kernel).context(name)?;
        let seconds = (0..rounds).map(|_| work.time(&kernel));
        outcomes.push((seconds.collect::<Result<_>>()?, digest));
    }
    println!("{}", serde_json::to_string(&outcomes)?);
    Ok(())
}
