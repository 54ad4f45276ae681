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
