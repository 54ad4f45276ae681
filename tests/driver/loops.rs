//! Counted loops with tests on the device, which look for a fault only after a strip of rounds.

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
