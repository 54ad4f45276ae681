//! Launches in a row that differ in their global size, and so may share a plan.

use fastrand::Rng;
use ocl_core_ext::{Buffer, Program, Source, args};

use crate::rig::queue;

/// Each counts its items, and notes the sizes that they see. `one_axis` has a guard for the first alone.
const SOURCE: &str = "
    #define SEEN(out) (out[1] = get_global_size(0), out[2] = get_global_size(1))
    kernel void one_axis(global uint *out) { atomic_add(out, 1 + 0 * get_global_id(0)); }
    kernel void plain(global uint *out) { if (atomic_add(out, 1 + 0 * get_global_id(1)) == 0) SEEN(out); }
    kernel void grouped(global uint *out) { if (atomic_add(out, 1 + 0 * get_local_id(0)) == 0) SEEN(out); }
    kernel void tested(global uint *out) { if (atomic_inc(out + out[3]) == 0 * get_global_id(1)) SEEN(out); }
    //@ exact
    kernel void exact(global uint *out) { if (atomic_add(out, 1 + 0 * get_global_id(1)) == 0) SEEN(out); }
    //@ global = [9, 100]
    kernel void limited(global uint *out) { if (atomic_add(out, 1 + 0 * get_global_id(1)) == 0) SEEN(out); }
    //@ requires get_num_groups(0) < 3
    kernel void few_groups(global uint *out) { if (atomic_add(out, 1 + 0 * get_local_id(0)) == 0) SEEN(out); }";

#[test]
fn each_launch_runs_its_own_range_or_is_refused_for_it() {
    let (queue, mut rng) = (queue(), Rng::with_seed(4));
    let program = Program::build_checked(&queue, &Source::new(SOURCE), "").unwrap();
    for name in "one_axis plain grouped tested exact limited few_groups".split(' ') {
        let (kernel, mut accepted) = (program.kernel(name).unwrap(), 0);
        for (local, offset) in [([4, 2], [0, 0]), ([3, 2], [2, 1])] {
            let mut global = [4usize, 2];
            for _ in 0..40 {
                let axis = rng.usize(..2);
                global[axis] = rng.choice([0, 1, 2, 3, 4, 6, 8, 12, 12]).unwrap();
                let rounded = [0, 1].map(|axis| global[axis].next_multiple_of(local[axis]));
                let (seen, is_right) = match name {
                    "grouped" => (rounded, true),
                    "few_groups" => (rounded, rounded[0] < 3 * local[0]),
                    "exact" => (global, global == rounded),
                    "limited" => (global, offset[0] + global[0] <= 9),
                    _ => (global, true),
                };
                let mut out = Buffer::<u32>::zeros(&queue, 4).unwrap();
                let mut call = kernel.call().offset(offset);
                call.set(0, &mut out).unwrap();
                let outcome = call.run(2, global, local, true);
                let (items, case) = (
                    seen[0] * seen[1],
                    format!("{name} on {global:?} by {local:?}"),
                );
                assert_eq!(
                    outcome.is_ok(),
                    is_right || items == 0,
                    "{case}: {outcome:?}"
                );
                let expected = match name {
                    _ if !is_right || items == 0 => [0; 4],
                    "one_axis" => [items, 0, 0, 0],
                    _ => [items, seen[0], seen[1], 0],
                };
                assert_eq!(out.to_vec().unwrap(), expected.map(|n| n as u32), "{case}");
                accepted += usize::from(expected[0] > 0);
            }
        }
        assert!(accepted > 10, "{name}: {accepted}");
    }
}

#[test]
fn a_local_size_of_the_librarys_serves_nearby_sizes() {
    let (queue, mut rng) = (queue(), Rng::with_seed(5));
    let program = Program::build_checked(&queue, &Source::new(SOURCE), "").unwrap();
    for name in ["one_axis", "plain", "exact"] {
        let (kernel, mut global) = (program.kernel(name).unwrap(), [64usize, 16]);
        for _ in 0..30 {
            let axis = rng.usize(..2);
            global[axis] = [64, 16][axis] + rng.usize(..3) - 1;
            let mut out = Buffer::<u32>::zeros(&queue, 4).unwrap();
            args!(kernel, &mut out).run(2, global, None, true).unwrap();
            assert_eq!(
                out.get(0).unwrap() as usize,
                global[0] * global[1],
                "{name}"
            );
        }
    }
}
