//! A command that outlasts a timed wait holds up neither a drop nor the end of the process.

use std::time::Duration;

use ocl_core_ext::{Buffer, Event, Queue, Result, kernels, ocl};

use crate::rig;

kernels!(unsafe mod k, source = "kernel void stuck(global int *x) { x[0] = 7; }");

/// A launch that cannot start before the returned gate is opened, and has outlasted a wait.
fn overdue(queue: &Queue, x: &mut Buffer<i32>) -> Result<(Event, ocl::Event)> {
    let theirs = ocl::Queue::from(queue);
    let gate = ocl::Event::user(&theirs.context())?;
    let marker = theirs.enqueue_marker(Some(&gate))?;
    let event = k::Stuck::new(queue)?.args(x).submit([1], None)?;
    assert!(!event.wait_timeout(Duration::from_millis(20))?);
    drop(marker);
    Ok((event, gate))
}

#[test]
fn a_program_whose_device_never_answers_can_drop_everything_and_end() -> Result<()> {
    if !rig::is_child() {
        let output = rig::succeed(rig::child().env("OCL_PROFILE", "1"));
        assert!(output.contains("stuck"), "{output}");
        return Ok(());
    }
    let queue = rig::queue();
    let (_event, gate) = overdue(&queue, &mut Buffer::zeros(&queue, 1)?)?;
    std::mem::forget(gate);
    Ok(())
}

#[test]
fn what_is_dropped_meanwhile_is_released_when_the_command_has_ended() -> Result<()> {
    // Alone in a process, since another test's timed wait would put the release off too.
    if !rig::is_child() {
        rig::succeed(&mut rig::child());
        return Ok(());
    }
    let queue = rig::queue();
    let mut x = Buffer::zeros(&queue, 1)?;
    let idle = k::Stuck::new(&queue)?;
    // SAFETY: `idle` keeps the handle alive, and `ocl` takes a reference of its own.
    let watched = unsafe { ocl::core::Kernel::from_raw_copied_ptr(idle.as_ptr()) };
    let references = || {
        let count = ocl::core::get_kernel_info(&watched, ocl::enums::KernelInfo::ReferenceCount);
        count.unwrap().to_string()
    };

    let (event, gate) = overdue(&queue, &mut x)?;
    drop(idle);
    assert_eq!(references(), "2");
    gate.set_complete().unwrap();
    assert!(event.wait_timeout(Duration::from_secs(60))?);
    assert_eq!((references(), x.to_vec()?), ("1".into(), vec![7]));
    Ok(())
}

#[test]
fn a_program_that_goes_on_allocating_gets_its_dropped_memory_back() -> Result<()> {
    if !rig::is_child() {
        rig::succeed(&mut rig::child());
        return Ok(());
    }
    let (queue, other) = (rig::queue(), rig::queue());
    let (mut x, first) = (Buffer::zeros(&queue, 1)?, Buffer::<u8>::zeros(&other, 1)?);
    other.finish()?;
    // SAFETY: `first` keeps the handle alive, and `ocl` takes a reference of its own.
    let watched = unsafe { ocl::core::Mem::from_raw_copied_ptr(first.as_ptr()) };
    let (event, gate) = overdue(&queue, &mut x)?;
    drop(first);
    for _ in 0..8 {
        drop(Buffer::<u8>::zeros(&other, 8 << 20)?);
    }
    let count = ocl::core::get_mem_object_info(&watched, ocl::enums::MemInfo::ReferenceCount);
    let is_complete = event.is_complete()?;
    gate.set_complete().unwrap();
    assert_eq!((&*count.unwrap().to_string(), is_complete), ("1", false));
    Ok(())
}

#[cfg(target_os = "linux")]
#[test]
fn polling_a_command_leaves_memory_flat() -> Result<()> {
    use std::task::{Context, Waker};

    if !rig::is_child() {
        rig::succeed(&mut rig::child());
        return Ok(());
    }
    let queue = rig::queue();
    let mut x = Buffer::zeros(&queue, 1)?;
    let (event, gate) = overdue(&queue, &mut x)?;
    let poll = |count| -> Result<_> {
        for _ in 0..count {
            assert!(!event.clone().wait_timeout(Duration::ZERO)?);
            let future = std::pin::pin!((&event).into_future());
            assert!(
                future
                    .poll(&mut Context::from_waker(Waker::noop()))
                    .is_pending()
            );
        }
        Ok(rig::resident_kib())
    };
    let (warm, end) = (poll(1000)?, poll(100_000)?);
    gate.set_complete().unwrap();
    // A callback for each poll would take over 10 MiB. Linux counts resident memory in steps of up to half of one.
    assert!(end - warm < 2048, "{warm} KiB, and then {end} KiB");
    event.wait()
}
