//! `OCL_CHECK=1`.

use ocl_core_ext::{Buffer, Matrix, Program, Result, Source, args, kernels};

use crate::rig::{assert_invalid, child, is_child, queue, succeed};

kernels!(unsafe mod vouched, source = "
    kernel void fill(global int *x) { x[get_global_id(0)] = 1; }
    kernel void forged(global int *x) { *(global int *)((size_t)x + 4) = 2; }");

kernels!(mod m, source = "
    //@ matrix m(step, offset)
    kernel void paint(global uchar *m, int step, int offset) {
        m[offset + get_global_id(1) * step + get_global_id(0)] = 9;
    }");

/// Runs the calling test again with the variable set, and returns what that printed. It is `None` in that run.
fn sanitised() -> Option<String> {
    (!is_child()).then(|| succeed(child().env("OCL_CHECK", "1")))
}

#[test]
fn unsafe_bindings_and_programs_get_tests_and_a_kernel_that_cannot_is_named_once() -> Result<()> {
    if let Some(printed) = sanitised() {
        let lines: Vec<_> = printed
            .lines()
            .filter(|line| line.contains("OCL_CHECK"))
            .collect();
        assert!(
            lines.len() == 1
                && lines[0].contains("`forged`")
                && lines[0].contains("from an integer"),
            "{printed}"
        );
        return Ok(());
    }
    let queue = queue();
    let (fill, forged, mut x) = (
        vouched::Fill::new(&queue)?,
        vouched::Forged::new(&queue)?,
        Buffer::<i32>::zeros(&queue, 3)?,
    );
    assert_invalid(
        fill.args(&mut x).run(1, [4], [3], true),
        &["wrote `x[3]`", "in item [3]"],
    );
    fill.args(&mut x).run(1, [3], [2], true)?;
    (0..2).try_for_each(|_| forged.args(&mut x).run_task(true))?;
    assert_eq!(x.to_vec()?, [1, 2, 1]);

    let source =
        Source::new("kernel void k(global int *x) { local int t[2]; t[x[1]] = 1; x[0] = t[0]; }");
    // SAFETY: every access is tested in this process.
    let k = unsafe { Program::build(&queue, &source, "") }?.kernel("k")?;
    assert_invalid(args!(k, &mut x).run_task(true), &["wrote `t[2]`"]);
    Ok(())
}

#[test]
fn a_write_outside_a_region_is_a_fault_only_then() -> Result<()> {
    let queue = queue();
    let (paint, mut frame) = (m::Paint::new(&queue)?, Matrix::<u8>::zeros(&queue, [3, 4])?);
    paint
        .args(&mut frame.roi_mut(1..2, 1..3)?)
        .run(2, [2, 1], None, true)?;
    assert_eq!(frame.to_vec()?, [0, 0, 0, 0, 0, 9, 9, 0, 0, 0, 0, 0]);
    for size in [[3, 1], [2, 2]] {
        let outcome = paint
            .args(&mut frame.roi_mut(1..2, 1..3)?)
            .run(2, size, None, true);
        match is_child() {
            true => assert_invalid(outcome, &["outside the region"]),
            false => outcome?,
        }
    }
    sanitised();
    Ok(())
}
