//! A queue stays in order while its commands move between the driver's queue that allows timing and the other.

use std::time::Duration;

use ocl_core_ext::{Buffer, Result, kernels, ocl};

use crate::rig::queue;

kernels!(mod k, source = "
    /// Takes a while between its read and its write, so that two that overlap lose a step.
    kernel void step_on(global uint *state, uint turns) {
        uint value = state[0], noise = value;
        for (uint turn = 0; turn < turns; turn++) noise = noise * noise + turn;
        state[0] = 3 * value + 1;
        state[1] = noise;
    }");

fn after(steps: usize) -> u32 {
    (0..steps).fold(0, |value: u32, _| value.wrapping_mul(3).wrapping_add(1))
}

#[test]
fn timed_launches_and_transfers_follow_each_other() -> Result<()> {
    let queue = queue();
    let (step, mut state) = (k::StepOn::new(&queue)?, Buffer::<u32>::zeros(&queue, 2)?);
    let mut other = Buffer::<u32>::zeros(&queue, 2)?;
    for round in 1..=12 {
        step.args(&mut state, 200_000).run_task(false)?;
        let event = step.args(&mut state, 200_000).submit([1], None)?;
        // These do not wait, so the lane changes while the launches run.
        (0..round).try_for_each(|_| state.copy_to(&mut other, 0, 0, 2))?;
        step.args(&mut state, 1).run_task(false)?;
        assert_eq!(state.to_vec()?[0], after(3 * round));
        assert_eq!(other.to_vec()?[0], after(3 * round - 1));
        assert!(event.duration()? > Duration::ZERO);
    }
    Ok(())
}

#[test]
fn launches_from_several_threads_never_overlap_when_the_lane_changes() -> Result<()> {
    for _ in 0..10 {
        let queue = queue();
        let state = Buffer::<u32>::zeros(&queue, 2)?;
        let views = [(); 3].map(|()| state.shared());
        std::thread::scope(|scope| {
            for (thread, mut view) in views.into_iter().enumerate() {
                let step = k::StepOn::new(&queue).unwrap();
                let mut own = Buffer::<u32>::zeros(&queue, 1).unwrap();
                scope.spawn(move || {
                    for turn in 0..40 {
                        let launch = step.args(&mut view, 2000);
                        match (thread, turn % 8) {
                            (0, 7) => drop(launch.submit([1], None).unwrap()),
                            _ => launch.run_task(false).unwrap(),
                        }
                        own.fill(turn).unwrap();
                    }
                });
            }
        });
        assert_eq!(state.to_vec()?[0], after(120));
    }
    Ok(())
}

#[test]
fn a_converted_queue_comes_after_the_commands_so_far() -> Result<()> {
    let queue = queue();
    let (step, mut state) = (k::StepOn::new(&queue)?, Buffer::<u32>::zeros(&queue, 2)?);
    step.args(&mut state, 1_000_000).run_task(false)?;
    let theirs = ocl::Queue::from(&queue);
    // SAFETY: the buffer is alive, and `ocl` takes a reference of its own.
    let mem = unsafe { ocl::core::Mem::from_raw_copied_ptr(state.as_ptr()) };
    let (mut value, none) = (
        [0u32],
        (None::<ocl::core::Event>, None::<&mut ocl::core::Event>),
    );
    // SAFETY: the read blocks, and the buffer has that element.
    unsafe { ocl::core::enqueue_read_buffer(&theirs, &mem, true, 0, &mut value, none.0, none.1) }
        .unwrap();
    assert_eq!(value, [1]);
    Ok(())
}
