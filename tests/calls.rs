//! What the library asks of the driver and of the allocator.
//!
//! This program defines some of OpenCL's functions itself, so the library's calls come here first.
//! That also lets it play a device that lacks something.
#![cfg(target_os = "linux")]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::{Cell, RefCell};
use std::ffi::{CStr, c_void};

use ocl_core_ext::ocl::ffi;
use ocl_core_ext::{Buffer, Device, ErrorKind, Local, Queue, Result, Tuned, kernels};

thread_local! {
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
    /// It has its room before it is used, so that noting a call allocates nothing.
    static CALLS: RefCell<Vec<&'static str>> = const { RefCell::new(Vec::new()) };
    /// Makes the compiler seem to answer every question with no.
    static DENY: Cell<bool> = const { Cell::new(false) };
}

struct Counting;

// SAFETY: it only counts, and leaves the rest to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn note(call: &'static str) {
    let _ = CALLS.try_with(|calls| {
        let mut calls = calls.borrow_mut();
        if calls.len() < calls.capacity() {
            calls.push(call);
        }
    });
}

/// Notes each call and hands it to the loader. Every argument fits a word.
macro_rules! interpose {
    ($($name:ident($($argument:ident),*) $($after:block)?;)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($argument: usize),*) -> i32 {
            note(stringify!($name));
            // SAFETY: the loader's function has these arguments, and the caller's promises hold for it.
            unsafe {
                let real = libc::dlsym(libc::RTLD_NEXT, concat!(stringify!($name), "\0").as_ptr().cast());
                let real = std::mem::transmute::<*mut c_void, unsafe extern "C" fn($($argument: usize),*) -> i32>(real);
                let status = real($($argument),*);
                $($after)?
                status
            }
        }
    )*};
}

interpose! {
    clSetKernelArg(kernel, index, size, value);
    clEnqueueNDRangeKernel(queue, kernel, rank, offset, global, local, count, list, event) {
        if event != 0 { note("event") }
        if local == 0 { note("the driver's own local size") }
    };
    clEnqueueReadBuffer(queue, mem, blocking, offset, size, host, count, list, event) {
        if event != 0 { note("event") }
        let (calls, mut properties) = (CALLS.take(), 0u64);
        clGetCommandQueueInfo(queue, ffi::CL_QUEUE_PROPERTIES as usize, 8, &raw mut properties as usize, 0);
        CALLS.set(calls);
        if properties & ffi::CL_QUEUE_PROFILING_ENABLE != 0 { note("a queue that allows timing") }
    };
    clEnqueueMarkerWithWaitList(queue, count, list, event);
    clEnqueueBarrierWithWaitList(queue, count, list, event);
    clFlush(queue);
    clFinish(queue);
    clRetainMemObject(mem);
    clBuildProgram(program, count, devices, options, callback, data);
    clGetMemObjectInfo(mem, name, room, place, needed);
    clGetKernelInfo(kernel, name, room, place, needed);
    clGetCommandQueueInfo(queue, name, room, place, needed);
    clGetContextInfo(context, name, room, place, needed);
    clGetKernelWorkGroupInfo(kernel, device, name, room, place, needed) {
        if DENY.get() && name as u32 == ffi::CL_KERNEL_COMPILE_WORK_GROUP_SIZE {
            *(place as *mut usize) = 1;
        }
    };
    clGetDeviceInfo(device, name, room, place, needed) {
        // Every device of this program lacks `double`.
        if name as u32 == ffi::CL_DEVICE_EXTENSIONS && place != 0
            && let Some(start) = CStr::from_ptr(place as *const _).to_string_lossy().find("cl_khr_fp64")
        {
            *(place as *mut u8).add(start) = b'x';
        }
    };
}

/// The driver's calls during `work`, and the number of allocations.
fn observe(work: impl FnOnce() -> Result<()>) -> (Vec<&'static str>, usize) {
    CALLS.set(Vec::with_capacity(1000));
    ALLOCATIONS.set(0);
    work().unwrap();
    (CALLS.take(), ALLOCATIONS.get())
}

fn queue() -> Queue {
    Queue::new(&Device::best().unwrap()).unwrap()
}

/// Runs one test in a process and with a cache of its own.
fn alone(test: &str) {
    let cache = tempfile::tempdir().unwrap();
    let mut child = std::process::Command::new(std::env::current_exe().unwrap());
    child.arg(test).env("TEST_CHILD", "1");
    let output = child.env("OCL_CACHE_DIR", cache.path()).output().unwrap();
    let text = String::from_utf8_lossy(&output.stdout);
    assert!(text.contains("1 passed"), "{text}");
}

kernels!(mod blas = "kernels/blas.cl");
kernels!(unsafe mod k, source = "
    //@ local = [_]
    //@ n = len(x)
    //@ len(computed) = get_local_size(0)
    kernel void grouped(global int *x, uint n, local int *computed, local int *given) {}");
kernels!(unsafe mod generic, generic(T = [f32, f64, i32]), source = "kernel void set(global T *x, T to) { *x = to; }");
kernels!(unsafe mod flags = ["tests/cases/bool_buffer.cl", "kernels/blas.cl"]);

const SET: &str = "clSetKernelArg";
const ENQUEUE: &str = "clEnqueueNDRangeKernel";
const READ: &str = "clEnqueueReadBuffer";

/// The calls of `finish` and of a blocking read. PoCL's own waits last until the queue is empty, so
/// there the library waits for an event.
fn waits(queue: &Queue) -> (&'static str, Vec<&'static str>) {
    match &*queue.device().info().platform {
        "Portable Computing Language" => ("clEnqueueMarkerWithWaitList", vec![READ, "event"]),
        _ => ("clFinish", vec![READ]),
    }
}

#[test]
fn a_later_launch_only_sets_the_arguments_that_changed_and_enqueues() -> Result<()> {
    // Another test that released a buffer meanwhile would have all of them set again.
    if std::env::var_os("TEST_CHILD").is_none() {
        alone("a_later_launch");
        return Ok(());
    }
    let queue = queue();
    let (x, mut y) = (
        Buffer::<f32>::zeros(&queue, 1009)?,
        Buffer::<f32>::zeros(&queue, 1009)?,
    );
    let mut numbers = Buffer::<i32>::zeros(&queue, 9)?;
    let (saxpy, grouped) = (blas::Saxpy::new(&queue)?, k::Grouped::new(&queue)?);
    let (finish, read) = waits(&queue);
    saxpy.args(&mut y, &x, 1.0).launch()?;

    assert_eq!(
        observe(|| saxpy.args(&mut y, &x, 1.0).launch()),
        (vec![ENQUEUE], 0)
    );
    assert_eq!(
        observe(|| saxpy.args(&mut y, &x, 2.0).run(1, [997], None, false)),
        (vec![SET, SET, ENQUEUE], 0)
    );
    // Whole groups go to the entry without a guard, which has no argument yet.
    assert_eq!(
        observe(|| saxpy.args(&mut y, &x, 2.0).run(1, [512], [64], true)),
        (vec![SET, SET, SET, ENQUEUE, finish], 0)
    );
    assert_eq!(
        observe(|| grouped
            .args(&mut numbers, Local::new(4))
            .run(1, [9], None, false)),
        (vec![SET, SET, SET, SET, ENQUEUE], 0)
    );
    assert_eq!(observe(|| y.read(0, &mut [0.0; 4])), (read, 0));

    saxpy.args(&mut y, &x, 1.0).launch_event()?;
    let (calls, _) = observe(|| saxpy.args(&mut y, &x, 1.0).launch_event().map(drop));
    assert_eq!(calls, [ENQUEUE, "event"]);

    let mut launch = || saxpy.args(&mut y, &x, 1.0).run(1, [512], [64], false);
    launch()?;
    assert_eq!(observe(&mut launch).0, [ENQUEUE]);
    // A new buffer may get the handle of one that is gone.
    drop(numbers);
    assert_eq!(observe(&mut launch).0, [SET, SET, ENQUEUE]);
    assert_eq!(observe(&mut launch).0, [ENQUEUE]);
    // Whoever has the handle may have set others.
    assert!(!saxpy.as_ptr().is_null());
    assert_eq!(observe(&mut launch).0, [SET, SET, SET, ENQUEUE]);
    Ok(())
}

#[test]
fn commands_leave_the_queue_that_allows_timing_when_nothing_is_timed() -> Result<()> {
    let queue = queue();
    let plain = waits(&queue).1;
    let timed = [&plain[..], &["a queue that allows timing"]].concat();
    let x = Buffer::<f32>::zeros(&queue, 9)?;
    let mut y = Buffer::<f32>::zeros(&queue, 9)?;
    let saxpy = blas::Saxpy::new(&queue)?;
    let read = || observe(|| x.read(0, &mut [0.0; 4])).0;
    assert_eq!(read(), plain);
    for _ in 0..3 {
        saxpy.args(&mut y, &x, 1.0).launch_event()?.duration()?;
        (0..4).for_each(|_| assert_eq!(read(), timed));
        let change = [
            "clEnqueueMarkerWithWaitList",
            "clFlush",
            "clEnqueueBarrierWithWaitList",
        ];
        assert_eq!(read(), [&change[..], &plain].concat());
        assert_eq!(read(), plain);
    }
    saxpy.args(&mut y, &x, 1.0).launch_event()?;
    (0..257).try_for_each(|_| saxpy.args(&mut y, &x, 1.0).launch())?;
    assert_eq!(read(), plain);
    // Whoever has the driver's queue may enqueue on it, and time what they enqueue.
    let _theirs = ocl_core_ext::ocl::Queue::from(&queue);
    (0..10).for_each(|_| assert_eq!(read(), timed));
    Ok(())
}

#[test]
fn polling_an_event_flushes_its_queue_once() -> Result<()> {
    let queue = queue();
    let x = Buffer::<f32>::zeros(&queue, 9)?;
    let mut y = Buffer::<f32>::zeros(&queue, 9)?;
    let saxpy = blas::Saxpy::new(&queue)?;
    for _ in 0..2 {
        let event = saxpy.args(&mut y, &x, 1.0).launch_event()?;
        let poll = || (0..10).try_for_each(|_| event.is_complete().map(drop));
        assert_eq!(observe(poll).0, ["clFlush"]);
    }
    Ok(())
}

#[test]
fn a_tuned_launch_that_has_settled_makes_no_event_and_no_allocation() -> Result<()> {
    let queue = queue();
    let (x, mut y) = (
        Buffer::<f32>::zeros(&queue, 99)?,
        Buffer::<f32>::zeros(&queue, 99)?,
    );
    let saxpy = blas::Saxpy::new(&queue)?;
    saxpy.args(&mut y, &x, 1.0).profile(1, [99], Tuned)?;
    for len in [99, 99, 65] {
        let (mut calls, allocations) =
            observe(|| saxpy.args(&mut y, &x, 1.0).run(1, [len], Tuned, false));
        calls.retain(|call| *call != SET);
        assert_eq!((calls, allocations), (vec![ENQUEUE], 0));
    }
    Ok(())
}

#[test]
fn a_new_kernel_takes_over_the_objects_of_one_that_was_dropped_and_sets_all_arguments() -> Result<()>
{
    let queue = queue();
    let mut x = Buffer::<i32>::zeros(&queue, 1)?;
    // SAFETY: the option changes nothing.
    let new = || unsafe { generic::Set::<i32>::with_options(&queue, "-D AGAIN") };
    new()?.args(&mut x, 1).run_task(false)?;
    let (calls, _) = observe(|| new()?.args(&mut x, 1).run_task(false));
    assert_eq!(calls, [SET, SET, ENQUEUE]);
    let (first, second) = (new()?, new()?);
    assert_ne!(first.as_ptr(), second.as_ptr());
    Ok(())
}

#[test]
fn a_refused_launch_never_reaches_the_driver() -> Result<()> {
    let queue = queue();
    let (x, mut y) = (
        Buffer::<f32>::zeros(&queue, 9)?,
        Buffer::<f32>::zeros(&queue, 10)?,
    );
    let saxpy = blas::Saxpy::new(&queue)?;
    let (calls, _) = observe(|| {
        assert!(saxpy.args(&mut y, &x, 1.0).launch().is_err());
        Ok(())
    });
    assert_eq!(calls, [""; 0]);
    Ok(())
}

#[test]
fn each_variant_is_built_on_first_use_and_fails_alone() -> Result<()> {
    let queue = queue();
    let builds = |work: &dyn Fn() -> Result<()>| {
        observe(work)
            .0
            .iter()
            .filter(|call| **call == "clBuildProgram")
            .count()
    };
    let (float, int) = (
        || generic::Set::<f32>::new(&queue).map(drop),
        || generic::Set::<i32>::new(&queue).map(drop),
    );
    assert_eq!([builds(&float), builds(&float), builds(&int)], [1, 0, 1]);

    let error = generic::Set::<f64>::new(&queue).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unsupported);
    assert_eq!(
        error.to_string(),
        format!(
            "`set` uses `double`, and {} lacks cl_khr_fp64",
            queue.device().name()
        )
    );
    Ok(())
}

#[test]
fn the_width_of_size_t_takes_no_build_of_its_own() -> Result<()> {
    kernels!(mod sized, source = "
        kernel void width(global ulong *x) { x[get_global_id(0)] = sizeof(size_t); }");
    // A cached answer would hide the build.
    if std::env::var_os("TEST_CHILD").is_none() {
        alone("the_width_of_size_t");
        return Ok(());
    }
    let queue = queue();
    let (calls, _) = observe(|| sized::Width::new(&queue).map(drop));
    let builds = calls.iter().filter(|call| **call == "clBuildProgram");
    assert_eq!(builds.count(), 1);
    let mut x = Buffer::<u64>::zeros(&queue, 1)?;
    sized::Width::new(&queue)?.args(&mut x).run_task(false)?;
    assert_eq!(x.to_vec()?, [8]);
    Ok(())
}

#[test]
fn a_device_with_a_wider_bool_fails_only_the_kernels_that_pass_one() {
    // The false answers must not reach a cache that others use.
    if std::env::var_os("TEST_CHILD").is_none() {
        return alone("wider_bool");
    }
    DENY.set(true);
    let error = flags::Positive::new(&queue()).unwrap_err().to_string();
    assert!(
        error.contains("flags") && error.contains("`sizeof(bool) == 1` is false"),
        "{error}"
    );
    flags::Saxpy::new(&queue()).unwrap();
}
