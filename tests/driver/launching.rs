//! The typed call and its ways to launch.

use std::sync::OnceLock;

use ocl_core_ext::{Buffer, Device, Handle, Kernel, Local, Queue, Result, args, kernels};

use crate::rig::{self, queue};

kernels!(unsafe mod blas = "kernels/blas.cl");

kernels!(unsafe mod k, define(TILE = 4), source = r#"
    //@ global = [n]
    //@ local = [_]
    //@ n = len(values)
    //@ len(scratch) = get_local_size(0)
    //@ in values
    kernel void sum(global uint *total, global uint *values, local uint *scratch, uint n) {
        size_t lane = get_local_id(0);
        scratch[lane] = get_global_id(0) < n ? values[get_global_id(0)] : 0;
        for (size_t step = get_local_size(0) / 2; step > 0; step /= 2) {
            barrier(CLK_LOCAL_MEM_FENCE);
            if (lane < step) scratch[lane] += scratch[lane + step];
        }
        if (lane == 0) atomic_add(total, scratch[0]);
    }

    //@ global = [cols, rows]
    //@ local = [TILE, TILE / 2]
    //@ groups = get_num_groups(0) * get_num_groups(1)
    //@ requires len(out) >= 4
    kernel void shape(global uint *out, ushort rows, ushort cols, uchar groups) {
        if (get_global_id(0) + get_global_id(1) == 0)
            vstore4((uint4)(get_local_size(0), get_local_size(1), get_global_size(0), groups), 0, out);
    }

    kernel void reverse(__global int *data, __constant int *add, __local int *tile) {
        __local int fixed[32];
        size_t lane = get_local_id(0);
        tile[lane] = data[lane];
        fixed[lane] = add[lane];
        barrier(CLK_LOCAL_MEM_FENCE);
        data[lane] = tile[get_local_size(0) - 1 - lane] + fixed[0];
    }

    kernel void nothing(void) {}
"#);

#[derive(Clone, Kernel)]
#[kernel(unsafe, file = "kernels/blas.cl")]
struct Saxpy(Handle<Self>);

#[derive(Kernel)]
#[kernel(unsafe, name = "add", define(STEP = 5))]
#[kernel(source = "kernel void add(global int *x) { x[get_global_id(0)] += STEP; }")]
struct AddFive {
    handle: Handle<Self>,
}

#[test]
fn saxpy_runs_with_given_and_annotated_sizes() -> Result<()> {
    let queue = Queue::new(&Device::best()?)?;
    let x = Buffer::from_slice(&queue, &[1.0f32; 1000])?;
    let mut y = Buffer::<f32>::zeros(&queue, 1000)?;

    let saxpy = blas::Saxpy::new(&queue)?;
    saxpy.args(&mut y, &x, 2.0f32).run(1, [1000], [256], true)?;
    saxpy.args(&mut y, &x, 1.0).launch()?;

    assert_eq!(y.to_vec()?, [3.0; 1000]);
    Ok(())
}

#[test]
fn arguments_go_in_order_by_name_and_through_the_macro() -> Result<()> {
    let queue = queue();
    let x = &Buffer::read_only(&queue, &[1.0f32, 2.0])?;
    let y = &mut Buffer::<f32>::zeros(&queue, 2)?;
    let saxpy = blas::Saxpy::new(&queue)?;
    // Each form reborrows `y`.
    for _ in 0..2 {
        saxpy.args(y, x, 1.0).launch()?;
        saxpy.with(blas::SaxpyArgs { a: 10.0, x, y }).launch()?;
        args!(saxpy, y, x, 100.0f32).launch()?;
        args!(Saxpy::new(&queue)?, y, x, 1000.0).launch()?;
    }
    assert_eq!(y.to_vec()?, [2222.0, 4444.0]);
    Ok(())
}

#[test]
fn a_derived_kernel_takes_its_name_from_the_struct_or_the_setting() -> Result<()> {
    let queue = queue();
    let (x, mut y) = (
        Buffer::from_slice(&queue, &[2.0f32])?,
        Buffer::<f32>::zeros(&queue, 1)?,
    );
    Saxpy::new(&queue)?
        .clone()
        .with(SaxpyArgs {
            y: &mut y,
            x: &x,
            a: 3.0,
        })
        .launch()?;
    assert_eq!(y.to_vec()?, [6.0]);

    let mut numbers = Buffer::from_slice(&queue, &[1, 2])?;
    AddFive::new(&queue)?.args(&mut numbers).run_task(true)?;
    assert_eq!(numbers.to_vec()?, [6, 2]);
    Ok(())
}

#[test]
fn annotations_compute_parameters_and_local_memory() -> Result<()> {
    let queue = queue();
    let sum = k::Sum::new(&queue)?;
    for len in [1, 77, 5000] {
        let values = Buffer::read_only(&queue, &(1..=len).collect::<Vec<u32>>())?;
        let mut total = Buffer::<u32>::zeros(&queue, 1)?;
        sum.args(&mut total, &values).launch()?;
        sum.args(&mut total, &values)
            .run(1, [len as usize], [16], false)?;
        assert_eq!(total.to_vec()?, [len * (len + 1)]);
    }
    Ok(())
}

#[test]
fn annotations_see_macros_and_the_rounded_sizes() -> Result<()> {
    let queue = queue();
    let (shape, mut out) = (k::Shape::new(&queue)?, Buffer::<u32>::zeros(&queue, 4)?);
    shape.args(&mut out, 5, 9).launch()?;
    assert_eq!(out.to_vec()?, [4, 2, 12, 9]);
    shape.args(&mut out, 5, 9).run(2, [2, 2], None, false)?;
    assert_eq!(out.to_vec()?, [4, 2, 4, 1]);
    rig::assert_invalid(
        shape.args(&mut out, 64, 64).launch(),
        &["512", "`uchar groups`", "get_num_groups(0) = 16"],
    );
    Ok(())
}

#[test]
fn every_address_space_takes_its_argument() -> Result<()> {
    let queue = queue();
    let reverse = k::Reverse::new(&queue)?;
    let (mut data, add) = (
        Buffer::from_slice(&queue, &[1, 2, 3, 4])?,
        Buffer::read_only(&queue, &[10; 4])?,
    );
    reverse
        .args(&mut data, &add, Local::new(4))
        .run(1, [4], [4], true)?;
    assert_eq!(data.to_vec()?, [14, 13, 12, 11]);
    k::Nothing::new(&queue)?.args().run(1, [3], [2], true)
}

#[test]
fn a_kernel_reports_what_the_driver_knows_of_it() -> Result<()> {
    use ocl_core_ext::ocl::core::{self, KernelInfo};
    let queue = queue();
    let reverse = k::Reverse::new(&queue)?;
    assert!(
        (1..=queue.device().info().max_work_group_size).contains(&reverse.max_work_group_size())
    );
    assert!(
        (1..=reverse.max_work_group_size()).contains(&reverse.preferred_work_group_size_multiple())
    );
    assert_eq!(reverse.required_work_group_size(), None);
    assert!(
        (128..256).contains(&reverse.local_memory_size()),
        "{}",
        reverse.local_memory_size()
    );
    // SAFETY: `reverse` keeps the handle alive, and `ocl` takes a reference of its own.
    let raw = unsafe { core::Kernel::from_raw_copied_ptr(reverse.as_ptr()) };
    assert_eq!(
        core::get_kernel_info(&raw, KernelInfo::FunctionName)
            .unwrap()
            .to_string(),
        "reverse"
    );

    let summary = reverse.to_string();
    assert!(
        summary.starts_with(
            "kernel void reverse(global int *data, constant int *add, local int *tile)\n"
        ),
        "{summary}"
    );
    assert!(
        summary.contains(queue.device().name()) && summary.contains("looks at its work-group"),
        "{summary}"
    );
    assert_eq!(
        (
            reverse.name(),
            reverse.arg_count(),
            reverse.queue().device()
        ),
        ("reverse", 3, queue.device())
    );
    assert_eq!(
        blas::Saxpy::new(&queue)?.source().to_string(),
        include_str!("../../kernels/blas.cl")
    );
    Ok(())
}

#[test]
fn profiling_times_the_launch_that_run_makes() -> Result<()> {
    let queue = queue();
    let (x, mut y) = (
        Buffer::from_slice(&queue, &[1.0f32; 100])?,
        Buffer::<f32>::zeros(&queue, 100)?,
    );
    let saxpy = blas::Saxpy::new(&queue)?;
    assert!(
        !saxpy
            .args(&mut y, &x, 1.0)
            .run_profiling(1, [100], [64])?
            .is_zero()
    );

    let profile = saxpy.args(&mut y, &x, 1.0).profile(1, [100], [64])?;
    assert_eq!((profile.global(), profile.local()), (&[128][..], &[64][..]));
    assert!(
        [
            profile.min(),
            profile.median(),
            profile.p95(),
            profile.max()
        ]
        .is_sorted()
            && !profile.min().is_zero()
    );
    assert_eq!(y.to_vec()?, [(1 + 3 + profile.runs()) as f32; 100]);
    assert!(
        !profile.to_string().contains("GB/s")
            && profile.with_bytes(1200).to_string().contains("GB/s")
    );

    let annotated = saxpy.args(&mut y, &x, 1.0).launch_profile()?;
    assert_eq!(
        annotated.global()[0],
        100usize.next_multiple_of(annotated.local()[0])
    );
    Ok(())
}

#[test]
fn threads_share_one_kernel() {
    static SAXPY: OnceLock<blas::Saxpy> = OnceLock::new();
    std::thread::scope(|scope| {
        for thread in 1..=8 {
            scope.spawn(move || {
                let queue = queue();
                let saxpy = SAXPY.get_or_init(|| blas::Saxpy::new(&queue).unwrap());
                let len = 100 + thread;
                let x = Buffer::from_slice(&queue, &vec![1.0f32; len]).unwrap();
                let mut y = Buffer::<f32>::zeros(&queue, len).unwrap();
                for _ in 0..200 {
                    saxpy
                        .args(&mut y, &x, thread as f32)
                        .on(&queue)
                        .run(1, [len], [64], false)
                        .unwrap();
                }
                assert_eq!(y.to_vec().unwrap(), vec![200.0 * thread as f32; len]);
            });
        }
    });
}

#[test]
fn oclgrind_finds_no_bad_access() {
    assert_eq!(rig::oclgrind_log("launching::"), "");
}
