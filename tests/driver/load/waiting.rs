//! A wait ends with the commands before it, and a call that is not to wait does not.

use std::thread;
use std::time::Duration;

use ocl_core_ext::pixel::R;
use ocl_core_ext::{Buffer, Image2d, Matrix, PinnedVec, Profiler, Queue, Result, ocl};

use super::k;
use crate::rig::{self, Gate, queue};

/// Asserts that `wait` returns on a queue that is never empty.
fn ends_on_a_busy_queue(wait: impl FnOnce(&Queue) -> Result<()> + Send) -> Result<()> {
    let queue = queue();
    let mut gate = Gate::new(&queue)?;
    thread::scope(|scope| {
        let waiter = scope.spawn(|| wait(&queue));
        for _ in 0..6000 {
            if !waiter.is_finished() {
                thread::sleep(Duration::from_millis(10));
                // The next gate is in the queue before this one opens.
                gate = Gate::new(&queue)?;
                queue.flush()?;
            }
        }
        let has_ended = waiter.is_finished();
        drop(gate);
        assert!(has_ended, "it waited for later commands");
        waiter.join().unwrap()
    })
}

#[test]
fn transfers_wait_for_earlier_commands_only() -> Result<()> {
    ends_on_a_busy_queue(|queue| {
        let mut x = Buffer::<u32>::zeros(queue, 2)?;
        x.write(1, &[7])?;
        x.map_mut(..)?[0] = 6;
        assert_eq!(x.to_vec()?, [6, 7]);
        let image = Image2d::<R<u8>>::from_slice(queue, [2, 1], &[1, 2])?;
        assert_eq!(image.to_vec()?, [1, 2]);
        let matrix = Matrix::from_slice(queue, [2, 2], &[1u8, 2, 3, 4])?;
        assert_eq!(matrix.roi(.., 1..)?.to_vec()?, [2, 4]);
        PinnedVec::<u8>::zeros(queue, 1).map(drop)
    })
}

#[test]
fn finish_and_a_synchronous_launch_wait_for_earlier_commands_only() -> Result<()> {
    ends_on_a_busy_queue(|queue| {
        let mut x = Buffer::<u32>::zeros(queue, 1)?;
        k::Add::new(queue)?.args(&mut x, 1).run_task(true)?;
        queue.finish()
    })
}

#[test]
fn a_profilers_report_waits_for_earlier_commands_only() -> Result<()> {
    // Alone in a process, since a profiler sees the commands of other tests too.
    if !rig::is_child() {
        rig::succeed_in_time(&mut rig::child());
        return Ok(());
    }
    let queue = queue();
    let (add, mut x) = (k::Add::new(&queue)?, Buffer::<u32>::zeros(&queue, 1)?);
    let (profiler, first_gate) = (Profiler::start(), Gate::new(&queue)?);
    add.args(&mut x, 1).launch()?;
    thread::scope(|scope| {
        let report = scope.spawn(|| profiler.report());
        thread::sleep(Duration::from_millis(500));
        let _second_gate = Gate::new(&queue)?;
        let later = add.args(&mut x, 1).launch_event()?;
        drop(first_gate);
        report.join().unwrap();
        assert!(!later.is_complete()?);
        Ok(())
    })
}

#[test]
fn a_launch_does_not_wait_for_the_dropped_queue_that_last_had_its_buffer() -> Result<()> {
    let (queue, side) = (queue(), queue());
    let (add, mut x) = (k::Add::new(&queue)?, Buffer::<u32>::zeros(&queue, 1)?);
    let gate = Gate::new(&side)?;
    add.args(&mut x, 1).on(&side).launch()?;
    drop(side);
    let event = add.args(&mut x, 2).launch_event()?;
    assert!(!event.is_complete()?);
    drop(gate);
    assert_eq!(x.to_vec()?, [3]);
    Ok(())
}

#[test]
fn nothing_waits_for_the_blocking_read_of_another_thread() -> Result<()> {
    let (queue, side) = (queue(), queue());
    let add = k::Add::new(&queue)?;
    let [mut x, mut y] = [(); 2].map(|()| Buffer::from_slice(&queue, &[0u32]).unwrap());
    // A gate on `queue` itself would settle which of the driver's queues it uses.
    let gate = Gate::new(&side)?;
    let first = add.args(&mut x, 1).on(&side).launch_event()?;
    thread::scope(|scope| {
        let reader = scope.spawn(|| x.to_vec());
        thread::sleep(Duration::from_millis(200));
        let early = y.read_async(0, [9])?;
        add.args(&mut y, 2).launch()?;
        let event = add.args(&mut y, 3).launch_event()?;
        drop(ocl::Queue::from(&queue));
        assert!(!first.is_complete()?);
        drop(gate);
        event.duration()?;
        assert_eq!(reader.join().unwrap()?, [1]);
        assert_eq!((early.wait()?, y.to_vec()?), ([0], vec![5]));
        Ok(())
    })
}

#[test]
fn fills_and_copies_that_need_temporary_memory_do_not_wait() -> Result<()> {
    let queue = queue();
    let mut triples = Buffer::<[u8; 3]>::zeros(&queue, 2)?;
    let mut image = Image2d::<R<u8>>::zeros(&queue, [2, 1])?;
    let matrix = Matrix::from_slice(&queue, [2, 2], &[1u8, 2, 3, 4])?;
    let gate = Gate::new(&queue)?;
    let first = triples.read_async(0, [[9; 3]])?;
    triples.fill([1, 2, 3])?;
    image.fill([1, 0], None, 7)?;
    (matrix.roi(.., ..1)?).copy_to(&mut matrix.shared().roi_mut(.., 1..)?)?;
    assert!(!first.event().is_complete()?);
    drop(gate);
    assert_eq!(triples.to_vec()?, [[1, 2, 3]; 2]);
    assert_eq!(
        (image.to_vec()?, matrix.to_vec()?),
        (vec![0, 7], vec![1, 1, 3, 3])
    );
    Ok(())
}
