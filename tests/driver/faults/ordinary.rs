//! Ordinary kernels that no proof covers whole.

use ocl_core_ext::{Buffer, Float16, Local, Result, kernels};

use crate::rig::{assert_invalid, oclgrind_log, queue};

kernels!(mod k = "tests/driver/faults/ordinary.cl");

#[test]
fn a_sparse_product_and_its_bad_column() -> Result<()> {
    let queue = queue();
    let (start, value) = (
        Buffer::from_slice(&queue, &[0, 2, 2, 3])?,
        Buffer::from_slice(&queue, &[1.0f32, 2.0, 3.0])?,
    );
    let (x, mut y) = (
        Buffer::from_slice(&queue, &[10.0f32, 100.0])?,
        Buffer::<f32>::zeros(&queue, 3)?,
    );
    let (spmv, mut column) = (
        k::Spmv::new(&queue)?,
        Buffer::from_slice(&queue, &[0, 1, 1])?,
    );
    spmv.args(&mut y, &start, &column, &value, &x)
        .run(1, [3], [2], true)?;
    assert_eq!(y.to_vec()?, [210.0, 0.0, 300.0]);
    column.write(2, &[1_000_000])?;
    assert_invalid(
        spmv.args(&mut y, &start, &column, &value, &x)
            .run(1, [3], [2], true),
        &["read `x[1000000]`", "ordinary.cl:5 in item [2]"],
    );
    Ok(())
}

#[test]
fn a_walk_of_a_tree_ends_also_if_that_has_a_cycle() -> Result<()> {
    let queue = queue();
    let (walk, mut out) = (k::Walk::new(&queue)?, Buffer::<i32>::zeros(&queue, 1)?);
    let tree = |right| {
        Buffer::from_slice(
            &queue,
            &[
                k::NodeT::new(1, right, 0),
                k::NodeT::new(0, 0, 3),
                k::NodeT::new(0, 0, 4),
            ],
        )
    };
    walk.args(&mut out, &tree(2)?).run_task(true)?;
    assert_eq!(out.to_vec()?, [7]);
    assert_invalid(
        walk.args(&mut out, &tree(0)?).run_task(true),
        &["wrote `stack[4]`"],
    );
    assert_invalid(
        walk.args(&mut out, &tree(3)?).run_task(true),
        &["read `nodes[3]`"],
    );
    Ok(())
}

#[test]
fn a_right_launch_runs_though_its_ranges_do_not_fit() -> Result<()> {
    let queue = queue();
    let (mut out, numbers) = (
        Buffer::<i32>::zeros(&queue, 4)?,
        Buffer::from_slice(&queue, &Vec::from_iter(0..12))?,
    );
    let flag = k::FlagInLoop::new(&queue)?;
    flag.args(&mut out, 4, 2).run(1, [6], None, true)?;
    assert_eq!(out.to_vec()?, [1; 4]);
    assert_invalid(
        flag.args(&mut out, 5, 2).run(1, [6], None, true),
        &["`out[4]`"],
    );
    k::HandModulo::new(&queue)?
        .args(&mut out, &numbers.slice(..3)?, 3)
        .run(1, [4], None, true)?;
    assert_eq!(out.to_vec()?, [0, 1, 2, 0]);
    k::TwoStrides::new(&queue)?
        .args(&mut out, &numbers, 4, 4, 3)
        .run(1, [4], None, true)?;
    assert_eq!(out.to_vec()?, [12, 15, 18, 21]);
    k::Pairs::new(&queue)?
        .args(&mut out)
        .run(1, [16], [16], true)?;
    assert_eq!(out.to_vec()?[0], 120);
    Ok(())
}

#[test]
fn the_integers_of_a_struct_are_known_at_the_launch() -> Result<()> {
    let queue = queue();
    let (bump, mut v) = (k::Bump::new(&queue)?, Buffer::<i32>::zeros(&queue, 3)?);
    bump.args(k::ParamsT::new(2, 5), &mut v).launch()?;
    assert_invalid(
        bump.args(k::ParamsT::new(4, 5), &mut v).launch(),
        &["p.n <= len(v)"],
    );
    k::BumpAll::new(&queue)?
        .args(k::ParamsT::new(1000, 1), &mut v)
        .run(1, [2], None, true)?;
    assert_eq!(v.to_vec()?, [6, 6, 1]);
    Ok(())
}

#[test]
fn unrolling_overflows_no_stack_of_the_drivers_threads() -> Result<()> {
    let queue = queue();
    let unrolled = k::Unrolled::new(&queue)?;
    let items = unrolled.max_work_group_size();
    let mut a = Buffer::from_slice(&queue, &vec![Float16::from([1.0; 16]); items])?;
    unrolled.args(&mut a).run(1, [items], [items], true)?;
    let expected = (0..48).fold(1.0f32, |v, _| v * 1.5);
    assert_eq!(a.to_vec()?, vec![Float16::from([expected; 16]); items]);
    Ok(())
}

#[test]
fn local_memory_without_a_type_is_counted_in_bytes() -> Result<()> {
    let queue = queue();
    let (untyped, mut out) = (k::Untyped::new(&queue)?, Buffer::<i32>::zeros(&queue, 4)?);
    untyped
        .args(&mut out, Local::new(16))
        .run(1, [4], [4], true)?;
    assert_eq!(out.to_vec()?, [1; 4]);
    assert_invalid(
        untyped
            .args(&mut out, Local::new(15))
            .run(1, [4], [4], true),
        &["`scratch["],
    );
    Ok(())
}

#[test]
fn oclgrind_sees_no_bad_access_in_launches_that_have_faults() {
    assert_eq!(oclgrind_log("faults::ordinary"), "");
}
