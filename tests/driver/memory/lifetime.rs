//! The start, the long run and the end of a process. Each test runs in a process of its own.

use std::sync::Barrier;

use ocl_core_ext::pixel::R;
use ocl_core_ext::{Buffer, Image2d, Result};

use super::events::k;
use crate::rig::{self, queue};

#[test]
fn eight_threads_that_start_at_once_all_succeed() {
    if !rig::is_child() {
        (0..3).for_each(|_| drop(rig::succeed(&mut rig::child())));
        return;
    }
    let start = &Barrier::new(8);
    std::thread::scope(|scope| {
        for thread in 0..8 {
            scope.spawn(move || {
                start.wait();
                let queue = queue();
                let mut x = Buffer::from_slice(&queue, &[1u32]).unwrap();
                k::Push::new(&queue)
                    .unwrap()
                    .args(&mut x, thread)
                    .launch()
                    .unwrap();
                assert_eq!(x.to_vec().unwrap(), [10 + thread]);
            });
        }
    });
}

#[test]
fn a_program_that_ends_with_work_in_flight_exits_cleanly() -> Result<()> {
    if !rig::is_child() {
        for ending in ["drop", "leak", "exit"] {
            // With nothing cached, PoCL is still compiling when the process ends.
            let cache = tempfile::tempdir().unwrap();
            rig::succeed(
                rig::child()
                    .env("ENDING", ending)
                    .env("POCL_CACHE_DIR", cache.path()),
            );
        }
        return Ok(());
    }
    let queue = queue();
    let (push, mut x) = (
        k::Push::new(&queue)?,
        Buffer::<u32>::zeros(&queue, 1 << 20)?,
    );
    for _ in 0..50 {
        push.args(&mut x, 1).launch()?;
    }
    let read = x.read_async(0, vec![0; 1 << 20])?;
    match std::env::var("ENDING").as_deref() {
        Ok("leak") => std::mem::forget((read, push, x, queue)),
        Ok("exit") => std::process::exit(0),
        _ => push.args(&mut x, 1).launch()?,
    }
    Ok(())
}

#[cfg(target_os = "linux")]
#[test]
fn what_other_threads_left_in_flight_ends_before_a_late_compiler_is_torn_down() -> Result<()> {
    use std::sync::OnceLock;

    static LAST: OnceLock<ocl_core_ext::Event> = OnceLock::new();
    /// Stands for a destructor that the driver's compiler registers while it works.
    extern "C" fn tear_down() {
        assert!(LAST.get().unwrap().is_complete().unwrap());
    }

    if !rig::is_child() {
        rig::succeed(&mut rig::child());
        return Ok(());
    }
    let worker = std::thread::spawn(|| -> Result<_> {
        let queue = queue();
        let (push, mut x) = (k::Push::new(&queue)?, Buffer::<u32>::zeros(&queue, 1)?);
        let gate = rig::Gate::new(&queue)?;
        LAST.set(push.args(&mut x, 1).launch_event()?).unwrap();
        Ok(gate)
    });
    let gate = worker.join().unwrap()?;
    // SAFETY: the handler is a function of this program that takes nothing.
    unsafe { libc::atexit(tear_down) };
    std::thread::spawn(move || {
        std::thread::sleep(std::time::Duration::from_millis(200));
        drop(gate);
    });
    Ok(())
}

#[cfg(target_os = "linux")]
#[test]
fn a_hundred_thousand_rounds_of_create_launch_and_drop_leave_memory_flat() -> Result<()> {
    if !rig::is_child() {
        print!("{}", rig::succeed(&mut rig::child()));
        return Ok(());
    }
    let queue = queue();
    let push = k::Push::new(&queue)?;
    let kept = Buffer::<u32>::zeros(&queue, 64)?;
    let rounds = |count: u32| -> Result<i64> {
        for round in 0..count {
            let mut x = Buffer::from_slice(&queue, &[0u32; 64])?;
            let event = push.args(&mut x, round).launch_event()?;
            kept.slice(..1)?;
            if round % 200 == 0 {
                event.wait()?;
                assert_eq!(x.map(..1)?[0], round);
                // Not in every round, since NVIDIA's driver leaks for each new sub-buffer.
                push.args(&mut x.slice_mut(..1)?, round).launch()?;
                Image2d::<R<u8>>::zeros(&queue, [64, 64])?;
                Buffer::<u8>::builder(&queue)
                    .use_host_memory()
                    .zeros(1 << 16)?
                    .write_async(0, vec![1; 1 << 16])?
                    .wait()?;
            }
        }
        queue.finish().map(|()| rig::resident_kib())
    };
    let (warm, end) = (rounds(5_000)?, rounds(100_000)?);
    println!("resident memory went from {warm} KiB to {end} KiB");
    // The smallest allocation, leaked in each round, would be over 3 MiB.
    assert!(end - warm < 2048, "{warm} KiB, and then {end} KiB");
    Ok(())
}
