//! Launches and builds that are wrong at run time: each names its cause, and changes nothing.

use ocl_core_ext::{
    Buffer, Device, Error, ErrorKind, Event, Local, Matrix, Queue, Result, kernels,
};

use crate::rig::{self, assert_fails, assert_invalid, queue};

kernels!(unsafe mod k, source = "
    kernel void fill(global int *x) { x[0] = 1; }

    //@ global = [len(x) / step]
    //@ requires len(x) >= m * k
    kernel void bounded(global int *x, int m, int k, int step) { x[0] = 1; }

    kernel void grouped(global int *x, local float4 *tile) { x[0] = 1; }

    //@ local = [_]
    //@ len(tile) = get_local_size(0) * each
    kernel void hungry(global int *x, local uchar *tile, ulong each) { x[0] = get_local_size(0); }

    kernel void lookup(global int *x, constant uchar *table) { x[0] = 1; }

    kernel void two_tables(global int *x, constant uchar *a, constant uchar *b) { x[0] = a[0] + b[0]; }

    typedef struct { int words[1 << 24]; } huge_t;
    kernel void huge(global int *x, local huge_t *given) { x[0] = 1; }

    //@ len(computed) = n
    kernel void huge_computed(global int *x, local huge_t *computed, uint n) { x[0] = 1; }

    //@ global = [cols, rows]
    //@ static m
    //@ matrix m(step, offset, rows, cols)
    kernel void count(int step, global uchar *m, int offset, int rows, int cols) {
        m[offset + get_global_id(1) * step + get_global_id(0)] += 1;
    }");

kernels!(unsafe mod broken = "tests/driver/kernels/broken.cl");

/// Runs `refuse` on a buffer, and asserts that no kernel wrote it.
fn untouched(refuse: impl FnOnce(&Queue, &mut Buffer<i32>) -> Result<()>) {
    let queue = queue();
    let mut x = Buffer::zeros(&queue, 100).unwrap();
    refuse(&queue, &mut x).unwrap();
    assert_eq!(x.to_vec().unwrap(), [0; 100]);
}

#[test]
fn sizes_that_make_no_sense_are_refused() {
    untouched(|queue, x| {
        let (fill, device) = (k::Fill::new(queue)?, queue.device().info());
        let launch = fill.args(x);
        assert_invalid(launch.run(2, [8], None, true), &["dims = 2", "[8]"]);
        assert_invalid(launch.run(2, [8, 8], [4, 0], true), &["[4, 0]"]);
        assert_invalid(launch.run(1, [0], [0], true), &["[0]"]);
        let (most, wide) = (device.max_work_group_size, device.max_work_item_sizes[0]);
        assert_invalid(
            launch.run(1, [8], [wide + 1], true),
            &[&format!("[{}]", wide + 1), &device.name],
        );
        assert_invalid(
            launch.run(2, [8, 8], [most / 2, 3], true),
            &[&format!("{most} items")],
        );
        assert_invalid(
            launch.run(3, [8; 3], [usize::MAX; 3], true),
            &[&format!("{most} items")],
        );
        assert_invalid(
            launch.run(1, [usize::MAX - 1], [64], true),
            &["overflows", "18446744073709551614", "[64]"],
        );
        assert_invalid(launch.run(2, [1 << 40; 2], [1, 1], true), &["overflows"]);
        if device.platform == "Portable Computing Language" {
            assert_invalid(
                launch.run(2, [1 << 17, 1 << 16], [2, 1], true),
                &["[131072, 65536]", "at most 4294967295 groups"],
            );
        }
        assert_invalid(
            launch.offset([usize::MAX]).run(1, [8], None, true),
            &["overflows"],
        );
        assert_invalid(
            fill.args(x).offset([1, 1]).run(1, [8], None, true),
            &["offset has 2"],
        );
        assert_invalid(fill.args(x).profile(1, [0], None), &["nothing to profile"]);
        Ok(())
    });
}

#[test]
fn a_failed_rule_is_quoted_with_its_values() {
    untouched(|queue, x| {
        let bounded = k::Bounded::new(queue)?;
        let error = bounded.args(x, 16, 8, 1).launch().unwrap_err();
        assert_eq!(
            format!("{error:?}"),
            "`bounded` requires `len(x) >= m * k`, but len(x) = 100, m = 16, k = 8"
        );
        assert_eq!(error.status(), None);
        // In `int` this product would wrap to 0.
        assert_invalid(
            bounded.args(x, 1 << 16, 1 << 16, 1).launch(),
            &["m = 65536"],
        );
        assert_invalid(
            bounded.args(x, 1, 1, 0).launch(),
            &["divides by zero", "step = 0"],
        );
        assert_invalid(
            bounded.args(x, 1, 1, -1).launch(),
            &["-100", "no global size"],
        );
        assert_invalid(
            bounded.args(x, 1, 1, 2).run(1, [51], None, true),
            &["`global = [len(x) / step]`", "[50]", "[51]"],
        );
        assert_invalid(
            bounded.args(x, 1, 1, 2).offset([1]).launch(),
            &["[50]", "offset [1]"],
        );
        Ok(())
    });
}

#[test]
fn an_accepted_launch_does_not_vouch_for_the_next() -> Result<()> {
    let queue = queue();
    let bounded = k::Bounded::new(&queue)?;
    let (mut long, mut short) = (
        Buffer::<i32>::zeros(&queue, 100)?,
        Buffer::<i32>::zeros(&queue, 99)?,
    );
    for _ in 0..2 {
        bounded
            .args(&mut long, 10, 10, 1)
            .run(1, [99], None, false)?;
        assert_invalid(
            bounded
                .args(&mut short, 10, 10, 1)
                .run(1, [99], None, false),
            &["len(x) = 99"],
        );
        assert_invalid(
            bounded
                .args(&mut short, 10, 10, 1)
                .run(1, [99], None, false),
            &["len(x) = 99"],
        );
        bounded
            .args(&mut long, 10, 10, 1)
            .run(1, [99], None, false)?;
        assert_invalid(
            bounded.args(&mut long, 10, 11, 1).run(1, [99], None, false),
            &["k = 11"],
        );
        bounded
            .args(&mut long, 10, 10, 1)
            .run(1, [99], None, false)?;
        assert_invalid(
            bounded
                .args(&mut long, 10, 10, 1)
                .run(1, [101], None, false),
            &["[101]"],
        );
    }
    Ok(())
}

#[test]
fn the_library_does_not_guess_a_work_groups_size() {
    untouched(|queue, x| {
        let grouped = k::Grouped::new(queue)?;
        assert_invalid(
            grouped.args(x, Local::new(1)).run(1, [8], None, true),
            &["`grouped`", "work-group", "//@ local"],
        );
        Ok(())
    });
}

#[test]
fn too_much_local_or_constant_memory_is_refused() {
    untouched(|queue, x| {
        let (grouped, device) = (k::Grouped::new(queue)?, queue.device().info());
        let len = device.local_memory as usize / 16 + 1;
        assert_invalid(
            grouped.args(x, Local::new(len)).run(1, [8], [8], true),
            &["local memory", &device.local_memory.to_string()],
        );
        assert_invalid(
            grouped
                .args(x, Local::new(usize::MAX))
                .run(1, [8], [8], true),
            &["local memory"],
        );

        let table = Buffer::<u8>::zeros(queue, device.max_constant_buffer as usize + 1)?;
        assert_invalid(
            k::Lookup::new(queue)?.args(x, &table).run_task(true),
            &["`table`", &device.max_constant_buffer.to_string()],
        );
        Ok(())
    });
}

#[test]
fn empty_local_memory_counts_as_the_one_element_that_it_takes() {
    untouched(|queue, x| {
        // 64 MiB, and the few bytes that a driver may add.
        let words = ["needs 671088", "bytes of local memory"];
        assert_invalid(
            k::Huge::new(queue)?.args(x, Local::new(0)).run_task(true),
            &words,
        );
        assert_invalid(
            k::HugeComputed::new(queue)?.args(x, 0).run_task(true),
            &words,
        );
        let mut y = Buffer::<i32>::zeros(queue, 1)?;
        k::Grouped::new(queue)?
            .args(&mut y, Local::new(0))
            .run_task(true)?;
        assert_eq!(y.to_vec()?, [1]);
        Ok(())
    });
}

#[test]
fn a_static_matrix_is_cleared_only_as_a_whole() -> Result<()> {
    let queue = queue();
    let mut matrix = Matrix::<u8>::zeros(&queue, [3, 4])?;
    let count = k::Count::new(&queue, &mut matrix)?;
    assert_invalid(count.clear_static("step"), &["`step`", "matrix `m`"]);
    count.args().launch()?;
    count.clear_static("m")?;
    assert_invalid(
        count.args().launch(),
        &["no argument for `global uchar *m`"],
    );
    assert_eq!(matrix.to_vec()?, [1; 12]);
    Ok(())
}

#[test]
fn constant_buffers_that_are_too_large_together_run_or_are_named() -> Result<()> {
    let queue = queue();
    let limit = queue.device().info().max_constant_buffer as usize;
    let table = || Buffer::from_slice(&queue, &vec![1u8; limit / 4 * 3]);
    let (a, b, mut x) = (table()?, table()?, Buffer::<i32>::zeros(&queue, 1)?);
    match k::TwoTables::new(&queue)?
        .args(&mut x, &a, &b)
        .run_task(true)
    {
        // The limit is for each, which on Oclgrind it is not.
        Ok(()) => assert_eq!((x.to_vec()?, rig::is_child()), (vec![2], false)),
        refused => assert_invalid(refused, &["`constant`", "together", &limit.to_string()]),
    }
    Ok(())
}

#[test]
fn oclgrind_has_one_limit_for_all_constant_buffers() {
    rig::oclgrind_log("refusals::constant_buffers");
}

#[test]
fn a_chosen_group_shrinks_to_fit_the_local_memory() -> Result<()> {
    let queue = queue();
    let mut x = Buffer::<i32>::zeros(&queue, 1)?;
    k::Hungry::new(&queue)?
        .args(&mut x, queue.device().info().local_memory / 5)
        .run(1, [4096], None, true)?;
    assert_eq!(x.to_vec()?, [4]);
    Ok(())
}

#[test]
fn what_belongs_to_another_context_is_refused() {
    untouched(|queue, x| {
        let other = Queue::try_from(rig::foreign_queue())?;
        let (ours, theirs) = (k::Fill::new(queue)?, k::Fill::new(&other)?);
        assert_invalid(
            theirs.args(x).run_task(true),
            &["`x` of `fill`", "another context"],
        );
        assert_invalid(
            ours.args(x).on(&other).run_task(true),
            &["`fill`", "another context"],
        );
        Ok(())
    });
}

#[test]
fn a_failed_build_shows_the_users_own_lines() {
    let error = broken::Broken::new(&queue()).unwrap_err();
    assert_eq!(
        (error.kind(), error.status()),
        (ErrorKind::Build, Some(-11))
    );
    assert_fails(
        Err::<(), _>(error),
        ErrorKind::Build,
        &[
            "broken.cl:5:",
            "missing_in_the_file",
            "broken.h:3:",
            "missing_in_the_header",
        ],
    );
}

#[test]
fn oclgrind_shows_the_users_own_lines_too() {
    assert_eq!(
        rig::oclgrind_log("refusals::a_failed_build")
            .lines()
            .filter(|line| line.contains("Invalid"))
            .count(),
        0
    );
}

#[test]
fn ocl_device_picks_a_device_or_lists_them() {
    if rig::is_child() {
        return println!("best: {:?}", Device::best());
    }
    let (all, best) = (Device::all().unwrap(), |wish: &str| {
        rig::succeed(rig::child().env("OCL_DEVICE", wish))
    });
    let last = all.len() - 1;
    for wish in [
        last.to_string(),
        all[last].name().to_uppercase(),
        all[last].info().kind.to_string(),
    ] {
        assert!(
            best(&wish).contains(&format!("best: Ok({})", all[last])),
            "{wish}"
        );
    }
    let refusal = best("no such device");
    assert!(
        refusal.contains("OCL_DEVICE=no such device matches no device"),
        "{refusal}"
    );
    assert!(
        all.iter()
            .enumerate()
            .all(|(index, device)| refusal.contains(&format!("{index}: {device}"))),
        "{refusal}"
    );
}

#[test]
fn with_no_driver_the_error_says_what_to_install() {
    if rig::is_child() {
        return assert_fails(
            Device::best(),
            ErrorKind::NoDevice,
            &["no OpenCL driver is installed", "pocl-opencl-icd"],
        );
    }
    let empty = tempfile::tempdir().unwrap();
    rig::succeed(
        rig::child()
            .env("OCL_ICD_VENDORS", empty.path())
            .env_remove("OCL_ICD_FILENAMES"),
    );
}

const _: () = {
    const fn crosses_threads<T: Send + Sync + 'static>() {}
    crosses_threads::<(
        Device,
        Queue,
        Buffer<f32>,
        k::Fill,
        ocl_core_ext::Program,
        Event,
        Error,
    )>();
};
