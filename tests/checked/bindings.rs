//! Launches through bindings without `unsafe`, on a real driver.

use ocl_core_ext::{Buffer, ErrorKind, Handle, Kernel, Local, Result, kernels};

use crate::rig::queue;

kernels!(mod blas = "tests/checked/blas.cl", unsafe = ["gather"]);

#[derive(Kernel)]
#[kernel(file = "tests/checked/blas.cl")]
struct Saxpy(Handle<Self>);

#[track_caller]
fn refusal(result: Result<()>) -> String {
    let error = result.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidArgument, "{error}");
    error.to_string()
}

#[test]
fn a_short_buffer_is_refused_with_the_range_and_nothing_runs() -> Result<()> {
    let queue = queue();
    let (x, mut y) = (
        Buffer::from_slice(&queue, &[1.0f32; 900])?,
        Buffer::<f32>::zeros(&queue, 1000)?,
    );
    let saxpy = blas::Saxpy::new(&queue)?;
    assert_eq!(
        refusal(saxpy.args(&mut y, &x, 2.0).run(1, [1000], [256], true)),
        "`saxpy` reads `x[0..1000]` at tests/checked/blas.cl:3, but `x` has 900 elements"
    );
    assert_eq!(y.to_vec()?, [0.0; 1000]);
    Ok(())
}

#[test]
fn a_launch_that_just_fits_runs_and_one_item_or_one_offset_more_does_not() -> Result<()> {
    let queue = queue();
    let (x, mut y) = (
        Buffer::from_slice(&queue, &[1.0f32; 1000])?,
        Buffer::<f32>::zeros(&queue, 1000)?,
    );
    let saxpy = Saxpy::new(&queue)?;
    saxpy.args(&mut y, &x, 2.0).run(1, [1000], [256], true)?;
    assert!(refusal(saxpy.args(&mut y, &x, 2.0).run(1, [1001], [256], true)).contains("[0..1001]"));
    saxpy
        .args(&mut y, &x, 1.0)
        .offset([1])
        .run(1, [999], [256], true)?;
    assert!(
        refusal(
            saxpy
                .args(&mut y, &x, 1.0)
                .offset([2])
                .run(1, [999], [256], true)
        )
        .contains("[2..1001]")
    );
    assert_eq!(y.to_vec()?, [&[2.0][..], &[3.0; 999]].concat());
    Ok(())
}

#[test]
fn a_shorter_buffer_is_noticed_after_a_launch_of_the_same_size() -> Result<()> {
    let queue = queue();
    let (long, short) = (
        Buffer::<f32>::zeros(&queue, 256)?,
        Buffer::<f32>::zeros(&queue, 255)?,
    );
    let (saxpy, mut y) = (
        blas::Saxpy::new(&queue)?,
        Buffer::<f32>::zeros(&queue, 256)?,
    );
    saxpy.args(&mut y, &long, 1.0).run(1, [256], [256], true)?;
    for _ in 0..2 {
        assert!(
            refusal(saxpy.args(&mut y, &short, 1.0).run(1, [256], [256], true))
                .contains("has 255 elements")
        );
    }
    Ok(())
}

#[test]
fn a_tiled_product_of_odd_sizes_needs_exactly_its_matrices() -> Result<()> {
    let (queue, (m, n, k)) = (queue(), (5, 7, 6));
    let (a, b): (Vec<f32>, Vec<f32>) = (
        (0..m * k).map(|i| i as f32).collect(),
        (0..k * n).map(|i| (i % 5) as f32).collect(),
    );
    let expected: Vec<f32> = (0..m * n)
        .map(|at| (0..k).map(|i| a[at / n * k + i] * b[i * n + at % n]).sum())
        .collect();
    let (a, b, mut c) = (
        Buffer::from_slice(&queue, &a)?,
        Buffer::from_slice(&queue, &b)?,
        Buffer::<f32>::zeros(&queue, m * n)?,
    );
    let matmul = blas::Matmul::new(&queue)?;
    matmul.args(&mut c, &a, &b, 5, 7, 6).launch()?;
    assert_eq!(c.to_vec()?, expected);
    let message = refusal(matmul.args(&mut c, &a, &b, 5, 7, 7).launch());
    assert!(message.contains("`b[0..49]`"), "{message}");
    let message = refusal(
        matmul
            .args(&mut c, &a, &b, 5, 7, 6)
            .run(2, [7, 5], [8, 4], true),
    );
    assert!(
        message.contains("`left") || message.contains("local"),
        "{message}"
    );
    Ok(())
}

#[test]
fn a_reduction_needs_local_memory_for_its_group_and_a_sum_for_each_rounded_group() -> Result<()> {
    let queue = queue();
    let (x, mut sums) = (
        Buffer::from_slice(&queue, &[3; 100])?,
        Buffer::<i32>::zeros(&queue, 3)?,
    );
    let reduce = blas::Reduce::new(&queue)?;
    reduce
        .args(&mut sums, &x, Local::new(8), 100)
        .run(1, [17], [8], true)?;
    assert_eq!(sums.to_vec()?.iter().sum::<i32>(), 300);
    assert!(
        refusal(
            reduce
                .args(&mut sums, &x, Local::new(7), 100)
                .run(1, [17], [8], true)
        )
        .contains("`partial[0..8]`")
    );
    assert!(
        refusal(
            reduce
                .args(&mut sums, &x, Local::new(8), 100)
                .run(1, [25], [8], true)
        )
        .contains("`sums[0..4]`")
    );
    assert!(
        refusal(
            reduce
                .args(&mut sums, &x, Local::new(8), 101)
                .run(1, [17], [8], true)
        )
        .contains("`x[0..101]`")
    );
    Ok(())
}

#[test]
fn a_histogram_of_bytes_needs_256_counts() -> Result<()> {
    let queue = queue();
    let pixels = Buffer::from_slice(&queue, &[255u8, 0, 255, 7, 255])?;
    let (histogram, mut counts) = (
        blas::Histogram::new(&queue)?,
        Buffer::<u32>::zeros(&queue, 256)?,
    );
    histogram
        .args(&mut counts, &pixels)
        .run(1, [5], [4], true)?;
    let found = counts.to_vec()?;
    assert_eq!(
        (found[0], found[7], found[255], found.iter().sum()),
        (1, 1, 3, 5)
    );
    let mut short = Buffer::<u32>::zeros(&queue, 255)?;
    assert!(
        refusal(histogram.args(&mut short, &pixels).run(1, [5], [4], true))
            .contains("`counts[0..256]`")
    );
    Ok(())
}

#[test]
fn byte_offsets_must_fit_and_be_aligned() -> Result<()> {
    let queue = queue();
    let (fill, mut matrix) = (
        blas::FillRows::new(&queue)?,
        Buffer::<u8>::zeros(&queue, 24)?,
    );
    fill.args(&mut matrix, 12, 4).run(2, [2, 2], None, true)?;
    assert_eq!(
        matrix.to_vec()?,
        [[0; 4], [1; 4], [1; 4]].concat().repeat(2)
    );
    assert!(
        refusal(fill.args(&mut matrix, 12, 8).run(2, [2, 2], None, true))
            .contains("`matrix[8..28]`")
    );
    assert!(
        refusal(fill.args(&mut matrix, -12, 8).run(2, [2, 2], None, true))
            .contains("`matrix[-4..16]`")
    );
    for (step, offset) in [(12, 2), (10, 4)] {
        let message = refusal(
            fill.args(&mut matrix, step, offset)
                .run(2, [2, 2], None, true),
        );
        assert!(
            message.contains("divisible by 4") && message.ends_with("divisible by 2"),
            "{message}"
        );
    }
    Ok(())
}

#[test]
fn a_kernel_marked_unsafe_runs_beside_checked_ones() -> Result<()> {
    let queue = queue();
    let (x, index) = (
        Buffer::from_slice(&queue, &[5.0f32, 6.0])?,
        Buffer::from_slice(&queue, &[1, 0, 1])?,
    );
    let mut y = Buffer::<f32>::zeros(&queue, 3)?;
    blas::Gather::new(&queue)?
        .args(&mut y, &x, &index)
        .run(1, [3], None, true)?;
    assert_eq!(y.to_vec()?, [6.0, 5.0, 6.0]);
    Ok(())
}

// The macro takes the device to have every extension, and no real one has this one and AMD's too.
kernels!(mod branches, source = "
    #if defined(cl_intel_subgroups) && defined(cl_amd_media_ops)
    kernel void longer(global int *a) { a[0] = 1; }
    kernel void unbounded(global int *a) { a[0] = 1; }
    kernel void forged(global int *a) { a[0] = 1; }
    #else
    kernel void longer(global int *a) { a[3] = 1; }
    kernel void unbounded(global int *a) { a[a[0] + 7] = 1; }
    kernel void forged(global int *a) { *(global int *)(long)a[0] = 1; }
    #endif
");

#[test]
fn the_branch_that_the_device_takes_is_proved_tested_or_refused_by_new() -> Result<()> {
    let queue = queue();
    let (longer, mut a) = (
        branches::Longer::new(&queue)?,
        Buffer::<i32>::zeros(&queue, 3)?,
    );
    assert!(refusal(longer.args(&mut a).run_task(true)).contains("`a[3..4]`"));
    let unbounded = branches::Unbounded::new(&queue)?;
    assert!(refusal(unbounded.args(&mut a).run_task(true)).contains("wrote `a[7]`"));
    let error = branches::Forged::new(&queue).unwrap_err().to_string();
    assert!(error.contains("made from an integer"), "{error}");
    Ok(())
}

kernels!(mod masks, source = "
    //@ optional mask
    kernel void keep(global int *a, global const int *mask) {
        a[get_global_id(0)] = mask ? mask[get_global_id(0)] : 7;
    }
");

#[test]
fn a_null_pointer_that_is_tested_needs_no_length_but_an_empty_buffer_does() -> Result<()> {
    let queue = queue();
    let (keep, mut a) = (masks::Keep::new(&queue)?, Buffer::<i32>::zeros(&queue, 2)?);
    keep.args(&mut a, None).run(1, [2], None, true)?;
    assert_eq!(a.to_vec()?, [7, 7]);
    let empty = Buffer::<i32>::zeros(&queue, 0)?;
    assert!(
        refusal(keep.args(&mut a, Some(&empty)).run(1, [2], None, true)).contains("`mask[0..2]`")
    );
    Ok(())
}
