//! Random kernels, optimised and between canaries, against a reference that tests each access itself.
//!
//! `OPTIMISED_KERNELS` and `OPTIMISED_SEED` give a longer or another run.

use std::sync::Mutex;

use fastrand::Rng;
use ocl_core_ext::{Buffer, Error, Kernel, Program, Queue, Result, Source};

use crate::canaries::Guarded;
use crate::generator::{self, Launch, SUMS, setting};
use crate::rig::{analyse, queue};

const KERNELS_PER_PROGRAM: usize = 10;
const LAUNCHES_PER_KERNEL: usize = 80;

#[derive(Debug, Default)]
struct Tally {
    right: usize,
    faulted: usize,
    refused: usize,
}

/// Runs a launch, and returns the sums of its items. The reference also takes a kernel's number and its limits.
fn run(
    kernel: &Kernel,
    launch: &Launch,
    data: &(Vec<i32>, Vec<u8>),
    has_scratch: bool,
    reference: Option<(usize, &mut Buffer<u64>)>,
) -> (Result<()>, Option<Vec<i32>>) {
    let queue = kernel.queue();
    let (mut out, mut sums) = (
        Guarded::new(queue, &vec![0; launch.lengths[0]]),
        Guarded::new(queue, &[0; SUMS]),
    );
    let (input, bytes) = (Guarded::new(queue, &data.0), Guarded::new(queue, &data.1));
    let is_reference = reference.is_some();
    let attempt = || {
        let (out_range, sums_range) = (out.range(), sums.range());
        let (mut out, mut sums) = (
            out.whole.slice_mut(out_range)?,
            sums.whole.slice_mut(sums_range)?,
        );
        let (input, bytes) = (
            input.whole.slice(input.range())?,
            bytes.whole.slice(bytes.range())?,
        );
        let mut call = kernel.call();
        call.set("out", &mut out)?;
        call.set("in", &input)?;
        call.set("bytes", &bytes)?;
        call.set("sums", &mut sums)?;
        if let Some((which, limits)) = reference {
            call.set("which", which as i32)?;
            call.set("limits", limits)?;
        }
        launch.run(call, has_scratch)
    };
    let outcome = attempt();
    let is_intact = is_reference
        || (out.inside().is_some()
            && input.inside().as_ref() == Some(&data.0)
            && bytes.inside().as_ref() == Some(&data.1));
    (outcome, sums.inside().filter(|_| is_intact))
}

/// Two kernels that call the generated ones as functions: `alone`, and `grouped` for those that look at their group.
fn reference(queue: &Queue, kernels: &[(String, bool)]) -> Program {
    let mut text = kernels
        .iter()
        .fold(generator::REFERENCE.to_owned(), |all, kernel| {
            all + &kernel.0
        });
    for (name, last, scratch) in [
        ("alone", "", ""),
        ("grouped", ", local int *scratch", ", scratch"),
    ] {
        text += &format!(
            "kernel void {name}(int which, global ulong *limits, {}{last}) {{\n",
            generator::PARAMS
        );
        // After this branch PoCL 7 adds no barriers to loops, with which it would get them wrong.
        text += "if (get_global_id(0) >> 40) limits[4] = 1; else if (get_global_id(1) >> 40) limits[4] = 2;\n";
        for (index, _) in kernels
            .iter()
            .enumerate()
            .filter(|(_, kernel)| kernel.1 != last.is_empty())
        {
            text += &format!(
                "if (which == {index}) k{index}(limits, out, in, bytes, sums, n, m, u, big{scratch});\n"
            );
        }
        text += "}\n";
    }
    // SAFETY: its macros keep each access within its buffer or the margin after that.
    unsafe { Program::build(queue, &Source::new(text), "-w -cl-opt-disable") }.unwrap()
}

/// Whether a refusal needs no bad access in the reference: one for what C leaves undefined, or for data that a guard admits.
fn is_excused(refusal: &Error, source: &str) -> bool {
    let reads_index = [
        "AT(in, in[AT",
        "]) & 15",
        "]) % ",
        "]) >> ",
        "]) & n",
        "AT(bytes, bytes[",
        "FLAG(",
        "AT(in, in[get_",
    ];
    refusal.fault().is_none() || reads_index.iter().any(|text| source.contains(text))
}

fn try_program(queue: &Queue, seed: u64, tally: &Mutex<Tally>) {
    let mut rng = Rng::with_seed(seed);
    let kernel = |index| generator::kernel(&format!("k{index}"), &mut rng);
    let kernels: Vec<_> = (0..KERNELS_PER_PROGRAM).map(kernel).collect();
    let text = kernels
        .iter()
        .fold(generator::PRELUDE.to_owned(), |all, kernel| all + &kernel.0);
    let (unit, reference) = (analyse(&text), reference(queue, &kernels));
    assert!(unit.errors.is_empty(), "seed {seed}: {}", unit.errors[0]);
    let program = Program::build_checked(queue, &Source::new(text), "-w").unwrap();
    for (index, (source, is_grouped)) in kernels.iter().enumerate() {
        let (contract, ours) = (
            &unit.kernels[index].contract,
            program.kernel(&format!("k{index}")).unwrap(),
        );
        let theirs = reference
            .kernel(if *is_grouped { "grouped" } else { "alone" })
            .unwrap();
        // Only a wide group runs the code that a CPU's driver has vectorised.
        let is_wide = rng.u8(..3) > 0;
        // A CPU's driver compiles a kernel again for each of these.
        let local = match (is_wide, *is_grouped) {
            (true, _) => [16, 1],
            (false, true) => [4, 2],
            (false, false) => [3, 1],
        };
        let offset = [1 + index % 3, index % 2];
        let offset = if seed.is_multiple_of(4) {
            offset
        } else {
            [0; 2]
        };
        for _ in 0..LAUNCHES_PER_KERNEL {
            let mut launch = Launch {
                local,
                offset,
                ..Launch::random(&mut rng)
            };
            if is_wide {
                launch.global[0] += 21 * usize::from(rng.bool());
            }
            launch.lengths = [2048, 2048, 8192, 512];
            match launch.is_accepted(contract) && rng.bool() {
                true => launch.tighten(contract),
                false => {
                    launch.lengths = launch
                        .lengths
                        .map(|most| most >> rng.u8(..7))
                        .map(|most| rng.usize(1..most))
                }
            }
            let (data, [out, input, bytes, scratch]) =
                (launch.data(&mut rng), launch.lengths.map(|len| len as u64));
            let mut limits =
                Buffer::from_slice(queue, &[4 * out, 4 * input, bytes, 4 * scratch, 0]).unwrap();
            let (outcome, expected) = run(
                &theirs,
                &launch,
                &data,
                *is_grouped,
                Some((index, &mut limits)),
            );
            outcome.unwrap();
            let overruns = limits.to_vec().unwrap()[4] != 0;

            let (outcome, sums) = run(&ours, &launch, &data, *is_grouped, None);
            let case = || format!("seed {seed}, {launch:?}, {outcome:?}, of\n{source}");
            assert!(sums.is_some(), "a canary has changed: {}", case());
            match &outcome {
                Ok(()) => {
                    assert!(!overruns, "no fault is reported: {}", case());
                    assert!(sums == expected, "the results differ: {}", case());
                    tally.lock().unwrap().right += 1;
                }
                Err(error) if error.fault().is_some_and(|fault| fault.item().is_some()) => {
                    assert!(overruns, "a right launch has a fault: {}", case());
                    tally.lock().unwrap().faulted += 1;
                }
                Err(error) => {
                    assert!(error.status().is_none(), "the driver fails: {}", case());
                    assert!(
                        overruns || is_excused(error, source),
                        "a right launch is refused: {}",
                        case()
                    );
                    tally.lock().unwrap().refused += 1;
                }
            }
        }
    }
}

#[test]
fn a_launch_has_a_fault_if_it_overruns_and_else_the_results_of_the_reference() {
    let first = setting("OPTIMISED_SEED", 0);
    let programs = setting("OPTIMISED_KERNELS", 20).div_ceil(KERNELS_PER_PROGRAM as u64);
    let (seeds, tally) = (
        Mutex::new(first..first + programs),
        Mutex::new(Tally::default()),
    );
    let next = || seeds.lock().unwrap().next();
    std::thread::scope(|scope| {
        for _ in 0..std::thread::available_parallelism().unwrap().get() {
            scope.spawn(|| {
                std::iter::from_fn(next).for_each(|seed| try_program(&queue(), seed, &tally))
            });
        }
    });
    let (queue, tally) = (queue(), tally.into_inner().unwrap());
    println!("on {}: {tally:?}", queue.device().name());
    assert!(
        tally.right > tally.faulted / 4 && tally.faulted > 0 && tally.refused > 0,
        "{tally:?}"
    );
}
