//! Waiting and not waiting. A user event holds a queue back, so that no test depends on speed.

use std::pin::pin;
use std::sync::{Arc, mpsc};
use std::task::{Context, Poll, Wake, Waker};
use std::time::Duration;

use ocl_core_ext::{Buffer, ErrorKind, Queue, Result, args, kernels};

use crate::rig::{Gate, assert_fails, assert_invalid, foreign_queue, queue};

kernels!(pub unsafe mod k, source = "
    //@ global = [len(x)]
    kernel void push(global uint *x, uint add) { x[get_global_id(0)] = x[get_global_id(0)] * 10 + add; }");

/// Polls a future once, opens the gate, and polls once more when it is woken.
fn await_behind<F: IntoFuture>(gate: Gate, future: F) -> F::Output {
    struct Sender(mpsc::Sender<()>);
    impl Wake for Sender {
        fn wake(self: Arc<Self>) {
            self.0.send(()).unwrap();
        }
    }
    let (sender, woken) = mpsc::channel();
    let (waker, mut future) = (
        Waker::from(Arc::new(Sender(sender))),
        pin!(future.into_future()),
    );
    // Only the latest waker counts.
    let early = [Waker::noop(), &waker].map(|waker| {
        future
            .as_mut()
            .poll(&mut Context::from_waker(waker))
            .is_ready()
    });
    drop(gate);
    assert_eq!(early, [false; 2]);
    woken.recv_timeout(Duration::from_secs(120)).unwrap();
    match future.poll(&mut Context::from_waker(&waker)) {
        Poll::Ready(output) => output,
        Poll::Pending => panic!("woken before the end"),
    }
}

#[test]
fn an_event_is_waited_for_with_and_without_a_limit_and_timed() -> Result<()> {
    let queue = queue();
    let (push, mut x) = (
        k::Push::new(&queue)?,
        Buffer::from_slice(&queue, &[1u32; 4])?,
    );
    let gate = Gate::new(&queue)?;
    let event = push.args(&mut x, 2).offset([1]).submit([2], [1])?;
    let nothing = push.args(&mut x, 3).submit([0], [1])?;
    assert!(
        !event.is_complete()?
            && !event.wait_timeout(Duration::from_millis(5))?
            && !nothing.is_complete()?
    );
    drop(gate);
    assert!(event.wait_timeout(Duration::MAX)? && event.is_complete()?);
    assert!(!event.duration()?.is_zero() && nothing.duration()?.is_zero());
    assert_eq!(x.to_vec()?, [1, 12, 12, 1]);
    Ok(())
}

#[test]
fn the_driver_wakes_an_awaited_launch_or_transfer() -> Result<()> {
    let queue = queue();
    let (push, mut x) = (k::Push::new(&queue)?, Buffer::from_slice(&queue, &[1u32])?);
    await_behind(Gate::new(&queue)?, push.args(&mut x, 2).launch_event()?)?;
    assert_eq!(
        await_behind(Gate::new(&queue)?, x.read_async(0, [0])?)?,
        [12]
    );
    Ok(())
}

#[test]
fn after_holds_a_launch_back_until_events_of_another_queue_end() -> Result<()> {
    let (first, second) = (queue(), queue());
    let push = k::Push::new(&first)?;
    let (mut x, mut y) = (
        Buffer::from_slice(&first, &[1u32])?,
        Buffer::from_slice(&second, &[1u32])?,
    );
    push.args(&mut y, 0).on(&second).launch_event()?.wait()?;
    let mut events = (0..5)
        .map(|_| push.args(&mut x, 0).launch_event())
        .collect::<Result<Vec<_>>>()?;
    let gate = Gate::new(&first)?;
    events.push(push.args(&mut x, 0).launch_event()?);
    let later = events
        .iter()
        .fold(push.args(&mut y, 2).on(&second), |launch, event| {
            launch.after(event)
        })
        .launch_event()?;
    assert!(!later.wait_timeout(Duration::from_millis(50))?);
    drop(gate);
    assert_eq!(y.to_vec()?, [102]);
    assert!(events[5].is_complete()?);
    Ok(())
}

#[test]
fn commands_on_one_buffer_keep_their_order_across_queues() -> Result<()> {
    let queues = [queue(), queue(), queue()];
    let (push, mut x) = (
        k::Push::new(&queues[0])?,
        Buffer::from_slice(&queues[0], &[0u32])?,
    );
    push.args(&mut x, 0).launch_event()?.wait()?;
    let gate = Gate::new(&queues[0])?;
    let write = x.write_async(0, Arc::<[u32]>::from([1]))?;
    push.args(&mut x, 2).on(&queues[1]).launch()?;
    let between = x.on(&queues[2])?.read_async(0, vec![0])?;
    push.args(&mut x.slice_mut(..)?, 3)
        .on(&queues[1])
        .launch()?;
    queues.iter().try_for_each(Queue::flush)?;
    let early = between.event().wait_timeout(Duration::from_millis(50))?;
    drop(gate);
    assert_eq!(
        (early, x.to_vec()?, between.wait()?, write.wait()?[0]),
        (false, vec![123], vec![12], 1)
    );
    Ok(())
}

#[test]
fn a_leaked_transfer_keeps_its_host_memory() -> Result<()> {
    let queue = queue();
    let (mut x, data) = (
        Buffer::<u32>::zeros(&queue, 1000)?,
        Arc::<[u32]>::from([7; 1000]),
    );
    let (gate, weak) = (Gate::new(&queue)?, Arc::downgrade(&data));
    std::mem::forget(x.write_async(0, data)?);
    std::mem::forget(x.read_async(0, vec![0; 1000])?);
    let others = vec![vec![9u32; 1000]; 8];
    drop(gate);
    queue.finish()?;
    assert_eq!(
        (x.to_vec()?, weak.strong_count(), others),
        (vec![7; 1000], 1, vec![vec![9; 1000]; 8])
    );

    let data = Arc::<[u32]>::from([8]);
    drop(x.write_async(0, data.clone())?);
    assert_eq!((Arc::strong_count(&data), x.to_vec()?[0]), (1, 8));
    Ok(())
}

#[test]
fn a_foreign_queue_may_lack_timing_and_its_events_stay_in_its_context() -> Result<()> {
    let (ours, theirs) = (queue(), Queue::try_from(foreign_queue())?);
    let write = Buffer::<u32>::zeros(&theirs, 1)?.write_async(0, [1])?;
    assert_fails(
        write.event().duration(),
        ErrorKind::Unsupported,
        &["PROFILING_ENABLE"],
    );
    let outcome = k::Push::new(&ours)?
        .args(&mut Buffer::<u32>::zeros(&ours, 1)?, 1)
        .after(write.event())
        .launch();
    assert_invalid(outcome, &["an event", "another context"]);
    Ok(())
}

#[test]
fn a_task_that_awaits_a_launch_can_move_between_threads() -> Result<()> {
    fn sendable<F: Future + Send>(future: F) -> F {
        future
    }
    let queue = queue();
    let (push, mut x) = (k::Push::new(&queue)?, Buffer::from_slice(&queue, &[1u32])?);
    // The launch is a temporary that lives across the `await`.
    let task = sendable(async { push.args(&mut x, 2).launch_event()?.await });
    await_behind(Gate::new(&queue)?, task)?;
    let task = sendable(async { args!(*push, &mut x, 3u32).launch_event()?.await });
    await_behind(Gate::new(&queue)?, task)?;
    assert_eq!(x.to_vec()?, [123]);
    Ok(())
}
