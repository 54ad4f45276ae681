//! What kernels see of a rounded range. Each buffer is exactly as long as the range, so that under
//! Oclgrind an added item that runs is a bad access.

use fastrand::Rng;
use ocl_core_ext::{Buffer, DeviceKind, Local, Uint4, Ulong4, kernels};

use crate::rig::{self, assert_invalid, queue};

kernels!(unsafe mod k, source = r#"
    #define WIDTH get_global_size(0)
    static size_t along(uint axis) { return get_global_id(axis) - get_global_offset(axis); }
    static size_t flat(void) { return (along(2) * get_global_size(1) + along(1)) * WIDTH + along(0); }

    kernel void count(global uint *visits) { visits[get_global_id(0)] += 1; }

    kernel void tally(global uint *runs) { atomic_add(runs, 1 + 0 * get_global_id(0)); }

    kernel void describe(global uint4 *out) {
        out[flat()] += (uint4)(get_global_id(0), get_global_id(1), get_global_id(2),
                               WIDTH + 100 * get_global_size(1) + 10000 * get_global_size(2));
    }

    kernel void last(global ulong4 *out) {
        if (along(0) + 1 == WIDTH && along(1) + 1 == get_global_size(1) && along(2) + 1 == get_global_size(2))
            *out = (ulong4)(get_global_id(0), get_global_id(1), get_global_id(2), WIDTH);
    }

    kernel void grouped(global uint *out) {
        atomic_inc(&out[0]);
        if (get_global_id(0) == 0) { out[1] = get_global_size(0); out[2] = get_local_size(0); }
    }

    uint lane(void) { return get_local_id(0); }
    #define THROUGH_A_MACRO lane()
    kernel void grouped_by_a_helper(global uint *out) { atomic_add(out, 1 + 0 * THROUGH_A_MACRO); }

    kernel void grouped_on_some_device(global uint *out) {
    #ifdef cl_example_vendor_extension
        barrier(CLK_LOCAL_MEM_FENCE);
    #endif
        atomic_inc(out);
    }

    kernel void grouped_by_memory(global uint *out, local uint *unused) { atomic_inc(out); }

    //@ exact
    //@ local = [_]
    kernel void exact(global uint *out) { out[get_global_id(0)] = get_local_size(0); }

    //@ exact
    kernel void exact_free(global uint *out) { out[get_global_id(0)] += 1; }

    __attribute__((reqd_work_group_size(8, 1, 1)))
    kernel void required(global uint *out) { out[get_global_id(0)] += 1; }
"#);

kernels!(unsafe mod case = "tests/cases/width_from_global_size.cl");

#[test]
fn padding_items_never_write() {
    let (queue, mut rng) = (queue(), Rng::with_seed(1));
    let count = k::Count::new(&queue).unwrap();
    for round in 0..60 {
        let len = if round < 3 {
            round + 1
        } else {
            rng.usize(1..700)
        };
        let local = rng
            .choice([None, Some([1]), Some([7]), Some([64])])
            .unwrap();
        let spare = rng.choice([0, 64]).unwrap();
        let mut visits = Buffer::<u32>::zeros(&queue, len + spare).unwrap();
        count
            .args(&mut visits)
            .run(1, [len], local, rng.bool())
            .unwrap();
        assert_eq!(
            visits.to_vec().unwrap(),
            [vec![1; len], vec![0; spare]].concat(),
            "{len} in {local:?}"
        );
    }
}

#[test]
fn no_added_item_runs_along_an_axis_that_the_kernel_ignores_or_past_32_bits() {
    let queue = queue();
    let tally = k::Tally::new(&queue).unwrap();
    let mut runs = Buffer::<u32>::zeros(&queue, 1).unwrap();
    tally.args(&mut runs).run(2, [3, 5], [4, 4], true).unwrap();
    tally.args(&mut runs).run(1, [7], [4], true).unwrap();
    assert_eq!(runs.to_vec().unwrap(), [15 + 7]);

    let start = u32::MAX as usize - 3;
    let outcome = tally.args(&mut runs).offset([start]).run(1, [9], [4], true);
    match outcome {
        Ok(()) => assert_eq!(runs.to_vec().unwrap(), [15 + 7 + 9]),
        refused => assert_invalid(refused, &["cannot start at the offset"]),
    }
}

#[test]
fn a_free_kernel_sees_the_range_and_offset_asked_for() {
    let (queue, mut rng) = (queue(), Rng::with_seed(2));
    let describe = k::Describe::new(&queue).unwrap();
    for round in 0..45 {
        let rank = 1 + round % 3;
        let shift = rng.bool();
        let [w, h, d] = [0, 1, 2].map(|axis| if axis < rank { rng.usize(1..14) } else { 1 });
        let [x, y, z] = [0, 1, 2].map(|axis| {
            if axis < rank && shift {
                rng.usize(0..1000)
            } else {
                0
            }
        });
        let mut out = Buffer::zeros(&queue, w * h * d).unwrap();
        let launch = describe.args(&mut out);
        match rank {
            1 => launch.offset([x]).run(1, [w], [4], false),
            2 => launch.offset([x, y]).run(
                2,
                [w, h],
                rng.choice([None, Some([4, 3])]).unwrap(),
                false,
            ),
            _ => launch.offset([x, y, z]).run(3, [w, h, d], [2, 4, 3], false),
        }
        .unwrap();
        let out: Vec<Uint4> = out.to_vec().unwrap();
        for (index, seen) in out.iter().enumerate() {
            let expected = [
                x + index % w,
                y + index / w % h,
                z + index / (w * h),
                w + 100 * h + 10000 * d,
            ];
            assert_eq!(
                seen.to_array(),
                expected.map(|value| value as u32),
                "{w}×{h}×{d}"
            );
        }
    }
}

/// GPUs count groups along the later axes in 16 bits, and some drivers count ids in 32.
#[test]
fn ids_past_16_and_32_bits_are_exact_or_refused() {
    let queue = queue();
    let (last, mut out) = (
        k::Last::new(&queue).unwrap(),
        Buffer::<Ulong4>::zeros(&queue, 1).unwrap(),
    );
    let mut ranges = vec![
        ([0; 3], [1, 70_001, 1]),
        ([0; 3], [1, 1, 70_001]),
        ([i32::MAX as usize; 3], [3; 3]),
        ([3_000_000_000, 0, 0], [3, 1, 1]),
        ([5_000_000_000; 3], [3; 3]),
    ];
    // Oclgrind calls itself a GPU too.
    let is_gpu = queue.device().info().kind == DeviceKind::Gpu && !rig::is_child();
    if rig::has(is_gpu, "a GPU, for five billion items") {
        ranges.push(([0; 3], [5_000_000_001, 1, 1]));
    }
    for (offset, global) in ranges {
        let local = [if global[0] > 3 { 256 } else { 2 }, 1, 1];
        let outcome = last
            .args(&mut out)
            .offset(offset)
            .run(3, global, local, true);
        if offset[0] > queue.device().info().max_offset {
            assert_invalid(outcome, &["offset", &offset[0].to_string()]);
            continue;
        }
        outcome.unwrap();
        let [x, y, z] = [0, 1, 2].map(|axis| (offset[axis] + global[axis] - 1) as u64);
        assert_eq!(
            out.to_vec().unwrap(),
            [Ulong4::new(x, y, z, global[0] as u64)]
        );
    }
}

#[test]
fn a_width_from_get_global_size_is_the_one_asked_for() {
    let queue = queue();
    let mut out = Buffer::from_slice(&queue, &[u32::MAX; 1000]).unwrap();
    case::Number::new(&queue)
        .unwrap()
        .args(&mut out)
        .run(2, [37, 19], [8, 8], true)
        .unwrap();
    assert_eq!(
        out.to_vec().unwrap(),
        (0..703).chain([u32::MAX; 297]).collect::<Vec<_>>()
    );
}

#[test]
fn a_work_group_kernel_runs_the_added_items() {
    let (queue, mut rng) = (queue(), Rng::with_seed(3));
    let grouped = k::Grouped::new(&queue).unwrap();
    for _ in 0..20 {
        let (len, local) = (rng.u32(1..300), rng.choice([5, 32]).unwrap());
        let mut out = Buffer::<u32>::zeros(&queue, 3).unwrap();
        grouped
            .args(&mut out)
            .run(1, [len as usize], [local as usize], false)
            .unwrap();
        let rounded = len.div_ceil(local) * local;
        assert_eq!(out.to_vec().unwrap(), [rounded, rounded, local]);
    }
}

#[test]
fn all_that_a_kernel_reaches_decides_its_kind() {
    let queue = queue();
    let mut out = Buffer::<u32>::zeros(&queue, 1).unwrap();
    k::GroupedByAHelper::new(&queue)
        .unwrap()
        .args(&mut out)
        .run(1, [3], [5], false)
        .unwrap();
    k::GroupedOnSomeDevice::new(&queue)
        .unwrap()
        .args(&mut out)
        .run(1, [3], [5], false)
        .unwrap();
    k::GroupedByMemory::new(&queue)
        .unwrap()
        .args(&mut out, Local::new(1))
        .run(1, [3], [5], false)
        .unwrap();
    assert_eq!(out.to_vec().unwrap(), [15]);
}

#[test]
fn exact_refuses_rounding_and_takes_a_divisor() {
    let queue = queue();
    let (exact, free) = (
        k::Exact::new(&queue).unwrap(),
        k::ExactFree::new(&queue).unwrap(),
    );
    let mut out = Buffer::<u32>::zeros(&queue, 1001).unwrap();
    assert_invalid(
        exact.args(&mut out).run(1, [1000], [16], true),
        &["`exact`", "[1000]", "[16]"],
    );
    assert_invalid(
        free.args(&mut out).run(1, [1000], [16], true),
        &["`exact`", "[1000]", "[16]"],
    );

    free.args(&mut out).run(1, [1001], None, true).unwrap();
    assert_eq!(out.to_vec().unwrap(), [1; 1001]);
    exact.args(&mut out).run(1, [1000], None, true).unwrap();
    assert_eq!(out.to_vec().unwrap(), [vec![8; 1000], vec![1]].concat());
}

#[test]
fn a_required_size_is_the_default_and_the_only_one() {
    let queue = queue();
    let required = k::Required::new(&queue).unwrap();
    let mut out = Buffer::<u32>::zeros(&queue, 13).unwrap();
    required.args(&mut out).run(1, [13], None, false).unwrap();
    required.args(&mut out).run(1, [8], [8], false).unwrap();
    required.args(&mut out).run_task(false).unwrap();
    assert_invalid(
        required.args(&mut out).run(1, [13], [4], true),
        &["[8]", "[4]"],
    );
    assert_eq!(
        out.to_vec().unwrap(),
        [3, 2, 2, 2, 2, 2, 2, 2, 1, 1, 1, 1, 1]
    );
    assert_eq!(required.required_work_group_size(), Some([8, 1, 1]));
}

#[test]
fn a_global_size_of_zero_does_nothing() {
    let queue = queue();
    let (count, mut out) = (
        k::Count::new(&queue).unwrap(),
        Buffer::<u32>::zeros(&queue, 1).unwrap(),
    );
    count.args(&mut out).run(1, [0], None, true).unwrap();
    count.args(&mut out).run(2, [1, 0], [4, 4], true).unwrap();
    count
        .args(&mut out)
        .submit([0], None)
        .unwrap()
        .wait()
        .unwrap();
    assert!(
        count
            .args(&mut out)
            .run_profiling(1, [0], [8])
            .unwrap()
            .is_zero()
    );
    assert_eq!(out.to_vec().unwrap(), [0]);
}

#[test]
fn oclgrind_finds_no_bad_access() {
    assert_eq!(rig::oclgrind_log("rounding::"), "");
}
