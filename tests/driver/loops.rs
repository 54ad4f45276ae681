//! Loops that the driver gets in another form: those that look for a fault only after a strip of rounds,
//! and those that its optimiser would get wrong.

use ocl_core_ext::{Buffer, Result, kernels};

use crate::rig::queue;

kernels!(mod k, source = "
    kernel void sums(global long *out, global const long *ends, global const int *index, global const int *x) {
        size_t row = get_global_id(0);
        long sum = 0, j;
        #pragma unroll 2
        for (j = 0; j < ends[row]; j++)
            sum += x[index[j]];
        out[row] = sum * 10000 + j;
    }
    kernel void counts(global int *out, int n) {
        int x = get_global_id(0), sum = 0, i;
        for (int v = n - 1; v >= 0; v--)
            if (v <= 1) sum += out[8 + v];
        #pragma unroll 2
        for (i = 0; i < n && i != x; i++);
        out[x] = sum + (i < n);
    }
    kernel void finds(global int *out, int n) {
        int x = get_global_id(0), i;
        #pragma unroll 2
        for (i = 0; i < n; i++)
            if (i >= x) break;
        if (i < n) out[i] = 1;
    }
    kernel void waits_in_turn(global int *out, int n) {
        int s = 0;
        for (int i = get_global_id(0); i < n; i++)
            if (i > s && 1 != s - i) out[i] = 7;
            else { barrier(CLK_LOCAL_MEM_FENCE); s = out[4]; }
    }
    kernel void waits_twice(global int *out, int n, int last) {
        for (int round = 0; round < n; round++) {
            int i = get_global_id(0) + round, k = 2, j = 0;
            if (i < n) out[i] = 1;
            barrier(CLK_LOCAL_MEM_FENCE);
            if (round == last) break;
            if (i < n) { if (i > 0 && i != last) { k = 0; j = i; } else k = 5; }
            if (k == 0) out[j] = 7;
            barrier(CLK_LOCAL_MEM_FENCE);
            if (k == 5) out[0] = 1;
        }
    }");

fn sums(ends: &[i64], index: &[i32]) -> Result<Vec<i64>> {
    let queue = queue();
    let mut out = Buffer::<i64>::zeros(&queue, ends.len())?;
    let (ends, index) = (
        Buffer::from_slice(&queue, ends)?,
        Buffer::from_slice(&queue, index)?,
    );
    let x = Buffer::from_slice(&queue, &Vec::from_iter(0..1000))?;
    k::Sums::new(&queue)?
        .args(&mut out, &ends, &index, &x)
        .run(1, [ends.len()], None, true)?;
    out.to_vec()
}

#[test]
fn a_loop_of_any_length_runs_each_round_once() -> Result<()> {
    let ends = Vec::from_iter(0..=1000);
    let expected = ends.iter().map(|&end| (0..end).sum::<i64>() * 10000 + end);
    assert!(expected.eq(sums(&ends, &Vec::from_iter(0..1000))?));
    Ok(())
}

#[test]
fn the_first_fault_is_reported_and_ends_a_loop_that_would_not_end() {
    let mut index = vec![0; 310];
    (index[300], index[301]) = (1234, -1);
    let error = sums(&[i64::MAX], &index).unwrap_err();
    let fault = error.fault().unwrap();
    assert_eq!((fault.name(), fault.index()), ("x", 1234));
}

/// Intel's driver hangs in the first loop and miscounts in the others, when C calls them in small groups.
#[test]
fn loops_whose_rounds_only_count_end_with_the_right_counter() -> Result<()> {
    let queue = queue();
    let mut out = Buffer::from_slice(&queue, &[0, 0, 0, 0, 0, 0, 0, 0, 10, 20])?;
    k::Counts::new(&queue)?
        .args(&mut out, 5)
        .run(1, [8], [2], true)?;
    assert_eq!(out.to_vec()?[..8], [31, 31, 31, 31, 31, 30, 30, 30]);
    let mut out = Buffer::<i32>::zeros(&queue, 30)?;
    k::Finds::new(&queue)?
        .args(&mut out, 30)
        .run(1, [8], [4], true)?;
    assert_eq!(out.to_vec()?, [[1; 8].as_slice(), &[0; 22]].concat());
    Ok(())
}

/// PoCL would send all items the way of the first at the branch after a barrier, and so write `out[3]`.
#[test]
fn each_item_goes_its_own_way_between_the_barriers_of_a_loop() -> Result<()> {
    let queue = queue();
    let (in_turn, twice) = (k::WaitsInTurn::new(&queue)?, k::WaitsTwice::new(&queue)?);
    for local in [2, 4] {
        let mut out = Buffer::from_slice(&queue, &[0, 0, 0, 0, 1000])?;
        in_turn.args(&mut out, 3).run(1, [4], [local], true)?;
        assert_eq!(out.to_vec()?, [0, 7, 7, 0, 1000]);
    }
    let mut out = Buffer::<i32>::zeros(&queue, 6)?;
    twice.args(&mut out, 3, 5).run(1, [2], [2], true)?;
    assert_eq!(out.to_vec()?, [1, 7, 7, 0, 0, 0]);
    Ok(())
}
