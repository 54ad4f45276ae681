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

/// Intel's driver hangs in the first loop and miscounts in the second, when C calls them in small groups.
#[test]
fn loops_whose_rounds_only_count_end_with_the_right_counter() -> Result<()> {
    let queue = queue();
    let mut out = Buffer::from_slice(&queue, &[0, 0, 0, 0, 0, 0, 0, 0, 10, 20])?;
    k::Counts::new(&queue)?
        .args(&mut out, 5)
        .run(1, [8], [2], true)?;
    assert_eq!(out.to_vec()?[..8], [31, 31, 31, 31, 31, 30, 30, 30]);
    Ok(())
}
