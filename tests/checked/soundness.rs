//! Random kernels and launches under Oclgrind: none that the check accepts may make a bad access.
//!
//! `SOUNDNESS_CASES` and `SOUNDNESS_SEED` give a longer or another run.

use std::path::Path;
use std::process::Command;

use fastrand::Rng;
use ocl_core_ext::{Buffer, Kernel, Program, Queue, Result, Source};

use crate::generator::{self, Launch, SUMS, setting};
use crate::rig::{analyse, queue};

const KERNELS_PER_PROGRAM: usize = 50;
const LAUNCHES_PER_KERNEL: usize = 5;

fn run(
    launch: &Launch,
    queue: &Queue,
    kernel: &Kernel,
    has_scratch: bool,
    rng: &mut Rng,
) -> Result<()> {
    let (words, bytes) = launch.data(rng);
    let (input, bytes) = (
        Buffer::from_slice(queue, &words)?,
        Buffer::from_slice(queue, &bytes)?,
    );
    let (mut out, mut sums) = (
        Buffer::<i32>::zeros(queue, launch.lengths[0])?,
        Buffer::<i32>::zeros(queue, SUMS)?,
    );
    let mut call = kernel.call();
    call.set("out", &mut out)?;
    call.set("in", &input)?;
    call.set("bytes", &bytes)?;
    call.set("sums", &mut sums)?;
    launch.run(call, has_scratch)
}

/// Runs the launches of one program that meet their bounds, and returns how many those were.
fn try_program(queue: &Queue, seed: u64, log: &Path) -> usize {
    let mut rng = Rng::with_seed(seed);
    let kernels: Vec<_> = (0..KERNELS_PER_PROGRAM)
        .map(|index| generator::kernel(&format!("k{index}"), &mut rng))
        .collect();
    let text = kernels
        .iter()
        .fold(generator::PRELUDE.to_owned(), |all, kernel| all + &kernel.0);
    let unit = analyse(&text);
    assert!(unit.errors.is_empty(), "{}", unit.errors[0]);
    // The optimiser would remove some bad accesses, and emit intrinsics that Oclgrind lacks.
    let program = Program::build_checked(queue, &Source::new(text), "-w -cl-opt-disable").unwrap();
    let mut accepted = 0;
    for (contract, (source, has_scratch)) in unit
        .kernels
        .iter()
        .map(|kernel| &kernel.contract)
        .zip(&kernels)
    {
        let kernel = program.kernel(&contract.name).unwrap();
        for _ in 0..LAUNCHES_PER_KERNEL {
            let mut launch = Launch::random(&mut rng);
            if launch.is_accepted(contract) {
                launch.tighten(contract);
                let outcome = run(&launch, queue, &kernel, *has_scratch, &mut rng);
                assert!(outcome.is_ok() || contract.checks.is_some(), "{outcome:?}");
                let faults = std::fs::read_to_string(log).unwrap();
                assert!(
                    faults.is_empty(),
                    "seed {seed} accepted {launch:?} of\n{source}\n{faults:.1500}"
                );
                accepted += 1;
            }
        }
    }
    accepted
}

/// Runs the calling test again under Oclgrind, unless this is that run. Then it returns the log's path.
fn under_oclgrind() -> Option<std::path::PathBuf> {
    if let Some(log) = std::env::var_os("SOUNDNESS_LOG") {
        return Some(log.into());
    }
    let folder = tempfile::tempdir().unwrap();
    let log = folder.path().join("log");
    let status = Command::new("oclgrind")
        .arg(std::env::current_exe().unwrap())
        .args([
            std::thread::current().name().unwrap(),
            "--exact",
            "--nocapture",
        ])
        .envs([
            ("OCLGRIND_LOG", &*log),
            ("SOUNDNESS_LOG", &*log),
            ("OCL_CACHE_DIR", folder.path()),
        ])
        .env_remove("OCL_DEVICE")
        .status();
    assert!(status.unwrap().success() && log.exists());
    None
}

#[test]
fn no_accepted_launch_makes_a_bad_access_under_oclgrind() {
    let Some(log) = under_oclgrind() else { return };
    let (queue, per_program) = (queue(), KERNELS_PER_PROGRAM * LAUNCHES_PER_KERNEL);
    let (first, programs) = (
        setting("SOUNDNESS_SEED", 0),
        setting("SOUNDNESS_CASES", 1000).div_ceil(per_program as u64),
    );
    let accepted: usize = (first..first + programs)
        .map(|seed| try_program(&queue, seed, &log))
        .sum();
    let cases = programs as usize * per_program;
    println!("{accepted} of {cases} launches were accepted and run");
    assert!(accepted * 3 >= cases);
}

#[test]
fn oclgrind_logs_the_launch_that_is_one_element_short() {
    let Some(log) = under_oclgrind() else { return };
    let text = "kernel void k(global int *out, global const int *in, global const uchar *bytes, global int *sums, int n, int m, uint u, long big) {
        out[get_global_id(0)] = n;
    }";
    let (queue, contract, mut rng) = (
        queue(),
        &analyse(text).kernels[0].contract,
        Rng::with_seed(1),
    );
    // SAFETY: Oclgrind simulates the device, so a bad access is logged and not made.
    let program = unsafe { Program::build(&queue, &Source::new(text), "") }.unwrap();
    let mut launch = Launch {
        global: [7, 1],
        offset: [2, 0],
        ..Launch::random(&mut rng)
    };
    launch.tighten(contract);
    assert_eq!(launch.lengths[0], 9);
    run(
        &launch,
        &queue,
        &program.kernel("k").unwrap(),
        false,
        &mut rng,
    )
    .unwrap();
    assert_eq!(std::fs::read_to_string(&log).unwrap(), "");
    launch.lengths[0] = 8;
    assert!(!launch.is_accepted(contract));
    run(
        &launch,
        &queue,
        &program.kernel("k").unwrap(),
        false,
        &mut rng,
    )
    .unwrap();
    assert!(
        std::fs::read_to_string(&log)
            .unwrap()
            .contains("Invalid write")
    );
}
