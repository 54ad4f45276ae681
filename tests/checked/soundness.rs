//! Random kernels and launches under Oclgrind: none that the check accepts may make a bad access.
//!
//! `SOUNDNESS_CASES` and `SOUNDNESS_SEED` give a longer or another run.

use std::path::Path;
use std::process::Command;

use fastrand::Rng;
use ocl_core_ext::{Buffer, Local, Program, Queue, Source, args};
use ocl_core_ext_compiler::contract::{Contract, Facts, NdRange};

use crate::generator;
use crate::rig::{analyse, memory, queue, verdict};

const KERNELS_PER_PROGRAM: usize = 50;
const LAUNCHES_PER_KERNEL: usize = 5;

/// The most elements that `out`, `in`, `bytes` and `scratch` are given.
const MOST: [usize; 4] = [1 << 16, 1 << 16, 1 << 18, 1 << 12];

#[derive(Clone, Debug)]
struct Launch {
    lengths: [usize; 4],
    scalars: (i32, i32, u32, i64),
    offset: [usize; 2],
    global: [usize; 2],
    local: [usize; 2],
}

impl Launch {
    fn random(rng: &mut Rng) -> Self {
        let mut small = || {
            if rng.u8(..8) == 0 {
                rng.i32(-3..2)
            } else {
                rng.i32(1..14)
            }
        };
        let (n, m) = (small(), small());
        let edges = [
            0,
            1,
            5,
            12,
            255,
            256,
            (1 << 31) - 1,
            1 << 31,
            (1 << 32) - 2,
            (1 << 32) + 3,
            -1,
            -7,
            i64::MAX,
        ];
        let mut any = || {
            if rng.bool() {
                rng.i64(..20).rem_euclid(20)
            } else {
                edges[rng.usize(..edges.len())]
            }
        };
        Self {
            lengths: MOST,
            scalars: (n, m, any() as u32, any()),
            offset: [(); 2].map(|()| if rng.u8(..4) == 0 { rng.usize(..6) } else { 0 }),
            global: [rng.usize(1..12), rng.usize(1..4)],
            local: [rng.usize(1..6), rng.usize(1..3)],
        }
    }

    fn is_accepted(&self, contract: &Contract) -> bool {
        let memory = |len: usize, size| memory(len as i128, size, 128);
        let ([out, input, bytes, scratch], (n, m, u, big)) = (self.lengths, self.scalars);
        let mut params = vec![memory(out, 4), memory(input, 4), memory(bytes, 1)];
        params.extend([n.into(), m.into(), u.into(), big.into()].map(Facts::integer));
        params.push(memory(scratch, 4));
        let seen = |axis: usize| match contract.rounding.is_grouped() {
            true => self.global[axis].next_multiple_of(self.local[axis]),
            false => self.global[axis],
        };
        let range = NdRange {
            rank: 2,
            offset: [self.offset[0], self.offset[1], 0],
            global: [seen(0), seen(1), 1],
            local: [self.local[0], self.local[1], 1],
        };
        verdict(contract, &params, &range).is_ok()
    }

    /// Makes each buffer the shortest that is accepted, so that a range one too narrow shows.
    fn tighten(&mut self, contract: &Contract) {
        for (buffer, most) in MOST.into_iter().enumerate() {
            let (mut refused, mut accepted) = (0, most);
            while accepted - refused > 1 {
                let middle = accepted.midpoint(refused);
                self.lengths[buffer] = middle;
                *if self.is_accepted(contract) {
                    &mut accepted
                } else {
                    &mut refused
                } = middle;
            }
            self.lengths[buffer] = accepted;
        }
    }

    fn run(&self, queue: &Queue, program: &Program, name: &str, has_scratch: bool, rng: &mut Rng) {
        let ([out, input, bytes, scratch], (n, m, u, big)) = (self.lengths, self.scalars);
        let mut word = |_| match rng.u8(..4) {
            0 => [i32::MIN, i32::MAX, -1, 0][rng.usize(..4)],
            1 => rng.i32(..),
            _ => rng.i32(-9..20),
        };
        let words: Vec<i32> = (0..input).map(&mut word).collect();
        let bytes: Vec<u8> = (0..bytes).map(|index| word(index) as u8).collect();
        let (input, bytes) = (
            Buffer::from_slice(queue, &words).unwrap(),
            Buffer::from_slice(queue, &bytes).unwrap(),
        );
        let (mut out, kernel) = (
            Buffer::<i32>::zeros(queue, out).unwrap(),
            program.kernel(name).unwrap(),
        );
        let (offset, global, local) = (self.offset, self.global, self.local);
        match has_scratch {
            true => args!(
                kernel,
                &mut out,
                &input,
                &bytes,
                n,
                m,
                u,
                big,
                Local::new(scratch)
            )
            .offset(offset)
            .run(2, global, local, true),
            false => args!(kernel, &mut out, &input, &bytes, n, m, u, big)
                .offset(offset)
                .run(2, global, local, true),
        }
        .unwrap();
    }
}

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

/// Runs the launches of one program that are accepted, and returns how many those were.
fn try_program(queue: &Queue, seed: u64, log: &Path) -> usize {
    let mut rng = Rng::with_seed(seed);
    let kernels: Vec<_> = (0..KERNELS_PER_PROGRAM)
        .map(|index| generator::kernel(&format!("k{index}"), &mut rng))
        .collect();
    let join = |texts: &mut dyn Iterator<Item = &(String, bool)>| {
        texts.fold(generator::PRELUDE.to_owned(), |all, kernel| all + &kernel.0)
    };
    let unit = analyse(&join(&mut kernels.iter()));
    assert_eq!(unit.broken.len(), unit.refusals.len(), "{}", unit.errors[0]);
    let source_of = |contract: &Contract| &kernels[contract.name[1..].parse::<usize>().unwrap()];
    let text = join(
        &mut unit
            .kernels
            .iter()
            .map(|kernel| source_of(&kernel.contract)),
    );
    // The optimiser would remove some bad accesses, and emit intrinsics that Oclgrind lacks.
    let options = "-w -cl-opt-disable";
    // SAFETY: Oclgrind simulates the device, so a bad access is logged and not made.
    let program = unsafe { Program::build(queue, &Source::new(text), options) }.unwrap();
    let mut accepted = 0;
    for contract in unit.kernels.iter().map(|kernel| &kernel.contract) {
        let (source, has_scratch) = source_of(contract);
        for _ in 0..LAUNCHES_PER_KERNEL {
            let mut launch = Launch::random(&mut rng);
            if launch.is_accepted(contract) {
                launch.tighten(contract);
                launch.run(queue, &program, &contract.name, *has_scratch, &mut rng);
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
        setting("SOUNDNESS_CASES", 2000).div_ceil(per_program as u64),
    );
    let accepted: usize = (first..first + programs)
        .map(|seed| try_program(&queue, seed, &log))
        .sum();
    // The launches of a kernel that is refused count as refused.
    let cases = programs as usize * per_program;
    println!("{accepted} of {cases} launches were accepted and run");
    assert!(accepted * 3 >= cases);
}

#[test]
fn oclgrind_logs_the_launch_that_is_one_element_short() {
    let Some(log) = under_oclgrind() else { return };
    let text = "kernel void k(global int *out, global const int *in, global const uchar *bytes, int n, int m, uint u, long big) {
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
    launch.run(&queue, &program, "k", false, &mut rng);
    assert_eq!(std::fs::read_to_string(&log).unwrap(), "");
    launch.lengths[0] = 8;
    assert!(!launch.is_accepted(contract));
    launch.run(&queue, &program, "k", false, &mut rng);
    assert!(
        std::fs::read_to_string(&log)
            .unwrap()
            .contains("Invalid write")
    );
}
