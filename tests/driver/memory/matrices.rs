//! Matrices as arguments, in each of OpenCV's forms.

use std::process::Command;

use ocl_core_ext::{
    Buffer, Float2, Matrix, MatrixLayout, Pitch, Program, Queue, ReadWrite, Result, Source,
    ViewMut, args, kernels,
};

use crate::rig::{assert_invalid, queue, succeed};

const FORMS: &str = include_str!("forms.cl");

kernels!(unsafe mod forms = "tests/driver/memory/forms.cl", annotate(
    ptr_only = "matrix m",
    no_size = "matrix m(step, offset)",
    full = "matrix m(step, offset, rows, cols)",
    no_size_3d = "matrix m(slice_step, step, offset)",
    full_3d = "matrix m(slice_step, step, offset, slices, rows, cols)",
));

kernels!(unsafe mod k, generic(T = [f32, i32]), source = "
    //@ matrix to(to_step, to_offset, rows, cols)
    //@ matrix from(from_step, from_offset, _, from_cols)
    //@ static from
    //@ global = [cols, rows]
    //@ requires from_cols == cols
    kernel void add(global T *to, int to_step, int to_offset, global const T *from, int from_step, int from_offset,
                    int rows, int cols, uchar from_cols) {
        int x = get_global_id(0), y = get_global_id(1);
        to[(to_offset + y * to_step) / sizeof(T) + x] += from[(from_offset + y * from_step) / sizeof(T) + x];
    }");

fn counting(queue: &Queue, layout: MatrixLayout, pixels: u16) -> Result<Matrix<u16>> {
    Matrix::from_slice(queue, layout.channels(3), &Vec::from_iter(0..3 * pixels))
}

fn program(queue: &Queue) -> Result<Program> {
    // SAFETY: each kernel stays inside the matrix that it is given, and within eight integers of `seen`.
    unsafe { Program::build(queue, &Source::new(FORMS), "") }
}

/// What `opencv.cpp` prints, from kernels found at run time.
fn by_views(queue: &Queue) -> Result<Vec<Vec<i32>>> {
    let program = program(queue)?;
    let run = |name, mut matrix: Matrix<u16, ReadWrite, ViewMut<'_>>| {
        let (kernel, mut seen) = (program.kernel(name)?, Buffer::<i32>::zeros(queue, 8)?);
        let mut call = kernel.call();
        let next = call.set(0, &mut seen)?;
        let next = call.set(next, &mut matrix)?;
        call.set(next, -(next as i32))?;
        call.run_task(false)?;
        drop(call);
        seen.to_vec()
    };
    let all = |matrix: &Matrix<u16>| {
        matrix
            .to_vec()
            .map(|all| all.into_iter().map(i32::from).collect())
    };
    let (flat, deep) = (
        counting(queue, [5, 7].into(), 35)?,
        counting(queue, MatrixLayout::new(5, 7).slices(4), 140)?,
    );
    let (roi, boxed) = (flat.roi(1..4, 2..)?, deep.roi_3d(1..3, 1..4, 2..)?);
    Ok(vec![
        run("ptr_only", roi.shared().ptr_only())?,
        run("no_size", roi.shared().no_size())?,
        run("full", roi.shared())?,
        run("full", roi.shared().scaled(3, 2)?)?,
        all(&flat)?,
        run("no_size_3d", boxed.shared().no_size())?,
        run("full_3d", boxed.shared().scaled(3, 1)?)?,
        all(&deep)?,
    ])
}

#[test]
fn views_and_annotations_give_the_same_integers() -> Result<()> {
    let queue = queue();
    let (mut flat, mut deep) = (
        counting(&queue, [5, 7].into(), 35)?,
        counting(&queue, MatrixLayout::new(5, 7).slices(4), 140)?,
    );
    let (mut roi, mut boxed) = (flat.roi_mut(1..4, 2..)?, deep.roi_3d_mut(1..3, 1..4, 2..)?);
    let mut seen = (0..6)
        .map(|_| Buffer::<i32>::zeros(&queue, 8))
        .collect::<Result<Vec<_>>>()?;
    forms::PtrOnly::new(&queue)?
        .args(&mut seen[0], &mut roi, -2)
        .run_task(false)?;
    forms::NoSize::new(&queue)?
        .args(&mut seen[1], &mut roi, -4)
        .run_task(false)?;
    let full = forms::Full::new(&queue)?;
    full.with(forms::FullArgs {
        m: &mut roi,
        seen: &mut seen[2],
        last: -6,
    })
    .run_task(false)?;
    args!(full, &mut seen[3], &mut roi.scaled(3, 2)?, -6).run_task(false)?;
    assert_invalid(
        full.args(&mut seen[3], &mut boxed, 0).run_task(false),
        &["`m` of `full`", "two dimensions"],
    );
    forms::NoSize3d::new(&queue)?
        .args(&mut seen[4], &mut boxed, -5)
        .run_task(false)?;
    forms::Full3d::new(&queue)?
        .args(&mut seen[5], &mut boxed.scaled(3, 1)?, -8)
        .run_task(false)?;

    let mut seen = seen
        .iter()
        .map(Buffer::to_vec)
        .collect::<Result<Vec<_>>>()?;
    assert_eq!(
        (&seen[2][..4], seen[3][3], &seen[5][..6]),
        (&[42, 54, 3, 5][..], 7, &[210, 42, 264, 2, 3, 15][..])
    );
    seen.insert(4, flat.to_vec()?.into_iter().map(i32::from).collect());
    seen.push(deep.to_vec()?.into_iter().map(i32::from).collect());
    assert_eq!(seen, by_views(&queue)?);
    Ok(())
}

#[test]
fn opencv_gives_the_same_arguments_and_gets_the_same_bytes() -> Result<()> {
    let (queue, folder) = (queue(), tempfile::tempdir().unwrap());
    let [source, kernels, program] =
        ["opencv.cpp", "forms.cl", "opencv"].map(|name| folder.path().join(name));
    std::fs::write(&source, include_str!("opencv.cpp")).unwrap();
    std::fs::write(&kernels, FORMS).unwrap();
    succeed(
        Command::new("g++")
            .arg(source)
            .args(["-I/usr/include/opencv4", "-lopencv_core", "-o"])
            .arg(&program),
    );
    // OpenCV passes over a CPU unless it is named.
    let device = format!(":{}:", queue.device().info().kind).to_uppercase();
    let printed = succeed(
        Command::new(program)
            .arg(kernels)
            .env("OPENCV_OPENCL_DEVICE", device)
            .env("OPENCV_OPENCL_CACHE_ENABLE", "0"),
    );
    let numbers = |line: &str| {
        line.split_whitespace()
            .map(|number| number.parse().unwrap())
            .collect()
    };
    let theirs: Vec<Vec<i32>> = printed.lines().take(8).map(numbers).collect();
    assert_eq!(by_views(&queue)?, theirs);
    Ok(())
}

#[test]
fn a_generic_kernel_keeps_one_region_and_changes_another() -> Result<()> {
    let queue = queue();
    let layout = MatrixLayout::new(2, 4).pitch(Pitch::rows(5));
    let mut matrix = Matrix::from_slice(&queue, layout, &[1, 2, 3, 4, 5, 6, 7, 8])?;
    let add = k::Add::<i32>::new(&queue, &matrix.roi(.., 2..)?)?;
    add.args(&mut matrix.roi_mut(.., ..2)?).launch()?;
    assert_eq!(matrix.buffer().to_vec()?, [4, 6, 3, 4, 0, 12, 14, 7, 8, 0]);

    // A matrix that is refused leaves the one that was kept.
    let wide = Matrix::<i32>::zeros(&queue, [2, 256])?;
    assert_invalid(
        add.set_from(&wide),
        &["`uchar from_cols`", "256", "columns"],
    );
    assert_invalid(
        add.args(&mut matrix).launch(),
        &["from_cols = 2", "cols = 4"],
    );
    add.set_from(&matrix)?;
    add.args(&mut matrix).launch()?;
    assert_eq!(matrix.to_vec()?, [8, 12, 6, 8, 24, 28, 14, 16]);
    Ok(())
}

#[test]
fn a_cast_gives_a_depth_that_is_known_at_run_time() -> Result<()> {
    let queue = queue();
    let mut bytes = Matrix::<u8>::zeros(&queue, MatrixLayout::new(1, 2).channels(8))?;
    bytes
        .cast_mut()?
        .roi_mut(.., 1..)?
        .fill(Float2::new(1.0, 2.0))?;
    let floats = bytes.cast::<f32>()?;
    let by_channel = || floats.shared().scaled(floats.channels(), 1);
    k::Add::<f32>::new(&queue, &by_channel()?)?
        .args(&mut by_channel()?)
        .launch()?;
    assert_eq!(
        (floats.cols(), floats.channels(), floats.to_vec()?),
        (2, 2, vec![0.0, 0.0, 2.0, 4.0])
    );
    assert_invalid(bytes.cast::<[u8; 3]>(), &["8 bytes", "`uchar[3]`"]);
    Ok(())
}

#[test]
fn a_run_time_kernel_keeps_a_matrix_and_refuses_the_wrong_form() -> Result<()> {
    let queue = queue();
    let (program, mut seen) = (program(&queue)?, Buffer::<i32>::zeros(&queue, 8)?);
    let (full, no_size, mut matrix) = (
        program.kernel("full")?,
        program.kernel("no_size")?,
        counting(&queue, [2, 2].into(), 4)?,
    );
    full.set_static("m", &mut matrix.roi_mut(1.., ..)?)?;
    args!(full, &mut seen, 9).run_task(false)?;
    assert_eq!(seen.to_vec()?[..5], [12, 12, 1, 2, 9]);
    full.clear_static("m")?;
    args!(full, &mut seen, &mut matrix, 8).run_task(false)?;
    assert_eq!(seen.to_vec()?[..5], [12, 0, 2, 2, 8]);

    assert_invalid(
        no_size.call().set(1, &mut matrix),
        &["`global uchar *m`", "columns", "`no_size`"],
    );
    assert_invalid(
        full.call().set(1, &matrix),
        &["`global uchar *m`", "`&mut` of a matrix"],
    );
    assert_invalid(
        full.call().set(0, &mut matrix),
        &["`global int *seen`", "a matrix of `ushort`"],
    );
    assert_invalid(
        full.call().set(1, &mut matrix.shared().scaled(1 << 30, 1)?),
        &["`int cols`", "2147483648"],
    );

    // SAFETY: the annotation keeps the kernel in bounds.
    let annotated = unsafe { Program::build(&queue, &k::Add::<i32>::bound_source(), "-DT=int") }?
        .kernel("add")?;
    assert_eq!(
        annotated
            .call()
            .set("to", &mut Matrix::<i32>::zeros(&queue, [1, 1])?)?,
        9
    );
    assert_invalid(
        annotated.call().set("to", &mut seen),
        &["`global int *to`", "`//@ matrix`"],
    );
    Ok(())
}

#[test]
fn a_plain_integer_replaces_the_part_of_a_matrix_before_it() -> Result<()> {
    let queue = queue();
    let kernel = program(&queue)?.kernel("no_size")?;
    let (matrix, mut seen) = (
        counting(&queue, [5, 7].into(), 35)?,
        Buffer::<i32>::zeros(&queue, 3)?,
    );
    for offset in 0..6 {
        args!(kernel, &mut seen, &mut matrix.shared().no_size(), 9).run_task(false)?;
        assert_eq!(seen.to_vec()?, [42, 0, 9]);
        args!(
            kernel,
            &mut seen,
            &mut matrix.shared().ptr_only(),
            42,
            offset,
            9
        )
        .run_task(false)?;
        assert_eq!(seen.to_vec()?, [42, offset, 9]);
    }
    Ok(())
}

#[test]
fn bad_input_is_an_error_with_the_numbers_and_changes_nothing() -> Result<()> {
    let queue = queue();
    let mut matrix = Matrix::from_slice(&queue, [2, 3], &[1, 2, 3, 4, 5, 6])?;
    assert_invalid(matrix.roi(..3, ..), &["0..3", "2 rows"]);
    assert_invalid(matrix.write(&[0; 5]), &["6 elements", "has 5"]);
    assert_invalid(
        matrix.roi(.., 1..)?.copy_to(&mut matrix.shared()),
        &["2 columns", "3 columns"],
    );
    assert_invalid(
        matrix
            .roi(.., 1..)?
            .copy_to(&mut matrix.shared().roi_mut(.., ..2)?),
        &["overlap at byte 4"],
    );
    assert_invalid(matrix.view().scaled(1, 0), &["1 / 0"]);
    assert_invalid(
        Matrix::from_buffer(matrix.buffer().shared(), [7, 1]).map_err(Into::into),
        &["7", "has 6"],
    );
    assert_invalid(
        Matrix::<u8>::zeros(&queue, MatrixLayout::new(1, 4).pitch(Pitch::rows(3))),
        &["is 3", "4"],
    );
    assert_invalid(Matrix::<u32>::zeros(&queue, [0, usize::MAX]), &["overflow"]);
    let mut huge_step = Matrix::from_buffer(
        matrix.buffer().shared(),
        MatrixLayout::new(1, 1).pitch(Pitch::rows(1 << 29)),
    )?;
    let outcome = forms::NoSize::new(&queue)?
        .args(&mut Buffer::<i32>::zeros(&queue, 8)?, &mut huge_step, 0)
        .run_task(false);
    assert_invalid(outcome, &["`int step`", "2147483648"]);
    assert_eq!(
        (
            matrix.to_vec()?,
            Matrix::<u8>::zeros(&queue, [0, 4])?.to_vec()?
        ),
        (vec![1, 2, 3, 4, 5, 6], vec![])
    );
    Ok(())
}
