//! Random kernels with nested loops, jumps and barriers that stay inside their memory, against the same steps on the host.
//! Most are wholly proved, so a driver's optimiser gets all of them to work on.
//!
//! `FLOW_KERNELS` and `FLOW_SEED` give a longer or another run.

mod groups;
mod statements;
mod values;

use fastrand::Rng;
use ocl_core_ext::{Program, Queue, Source, Tuned, args};

use self::groups::{Phase, ROW};
use self::values::Item;
use crate::canaries::{DATA, Guarded};
use crate::generator::setting;
use crate::rig::{kernel, queue};

/// What a launch leaves in `a`. The last groups may be short.
fn expected(body: &Phase, [global, local]: [[usize; 2]; 2], scalars: [i32; 2]) -> Vec<i32> {
    let mut a = vec![0; (global[1] - 1) * ROW + global[0]];
    let starts = |axis: usize| (0..global[axis]).step_by(local[axis]);
    let ids =
        |axis: usize, start: usize| start as i32..global[axis].min(start + local[axis]) as i32;
    for (left, top) in starts(0).flat_map(|left| starts(1).map(move |top| (left, top))) {
        let items = ids(1, top).flat_map(|y| ids(0, left).map(move |x| Item::new([x, y], scalars)));
        let mut group: Vec<_> = items.collect();
        (body.run)(&mut group);
        for item in group {
            a[item.y as usize * ROW + item.x as usize] = item.result;
        }
    }
    a
}

/// Returns how many of its launches ran.
fn try_kernel(queue: &Queue, seed: u64) -> usize {
    let mut rng = Rng::with_seed(seed);
    let (body, has_barriers) = groups::body(&mut rng);
    let source = kernel(&body.text);
    // A driver may end the process, and with it all that the test would say.
    println!("seed {seed}");
    let program = Program::build_checked(queue, &Source::new(&source), "-w");
    let k = (program.and_then(|program| program.kernel("k")))
        .unwrap_or_else(|error| panic!("{source}\n{error}"));
    let (local, input) = ([16, rng.usize(1..3)], Guarded::new(queue, &DATA));
    let variant = [
        "constants",
        "items=2",
        "items=4",
        "constants interior items=2",
    ][rng.usize(..4)];
    let runs = [
        (5, 3, None),
        (0, 4, None),
        (-2, 6, None),
        (11, 1, None),
        (4, 5, Some(variant)),
    ]
    .into_iter()
    .filter(|&(n, m, variant)| {
        let global = if has_barriers || rng.bool() {
            [32, 2]
        } else {
            [21, 3]
        };
        let expected = expected(&body, [global, local], [n, m]);
        let mut a = Guarded::new(queue, &vec![0; expected.len()]);
        let range = a.range();
        let (mut written, read) = (
            a.whole.slice_mut(range).unwrap(),
            input.whole.slice(input.range()).unwrap(),
        );
        let call = args!(k, &mut written, &read, n, m, 0u32);
        let outcome = match variant {
            Some(variant) => call
                .__variant(global, Tuned::__forced(local, variant).unwrap())
                .map(drop),
            None => call.run(2, global, local, true),
        };
        drop(written);
        let case =
            || format!("{global:?} in {local:?} with {n} and {m}, as {variant:?}, of\n{source}");
        match &outcome {
            Ok(()) => assert_eq!(a.inside(), Some(expected), "{}", case()),
            // A launch may be refused if an index certainly overflows.
            Err(error) => assert!(
                error.to_string().contains("signed arithmetic"),
                "{error}: {}",
                case()
            ),
        }
        outcome.is_ok()
    });
    runs.count()
}

#[test]
fn each_item_gets_what_the_host_works_out() {
    let (first, count, queue) = (
        setting("FLOW_SEED", 0),
        setting("FLOW_KERNELS", 10),
        queue(),
    );
    let ran: usize = (first..first + count)
        .map(|seed| try_kernel(&queue, seed))
        .sum();
    println!("on {}: {ran} launches are right", queue.device().name());
    assert!(ran as u64 > 2 * count);
}
