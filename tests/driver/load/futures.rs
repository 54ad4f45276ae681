//! Whatever a waker does, the queue goes on.

use std::pin::Pin;
use std::sync::{Arc, Mutex, mpsc};
use std::task::{Context, Wake, Waker};
use std::time::Duration;

use ocl_core_ext::{Buffer, Result};

use super::k;
use crate::rig::{self, Gate, queue};

struct OnWake<F>(Mutex<Option<F>>);

impl<F: FnOnce() + Send + 'static> Wake for OnWake<F> {
    fn wake(self: Arc<Self>) {
        let action = self.0.lock().unwrap().take();
        action.into_iter().for_each(|action| action());
    }
}

fn poll_pending(future: &mut (impl Future + Unpin), on_wake: impl FnOnce() + Send + 'static) {
    let waker = Waker::from(Arc::new(OnWake(Mutex::new(Some(on_wake)))));
    assert!(
        Pin::new(future)
            .poll(&mut Context::from_waker(&waker))
            .is_pending()
    );
}

#[test]
fn a_waker_may_wait_for_the_queue_or_panic() -> Result<()> {
    if !rig::is_child() {
        rig::succeed_in_time(&mut rig::child());
        return Ok(());
    }
    let queue = queue();
    let (add, mut x) = (k::Add::new(&queue)?, Buffer::<u32>::zeros(&queue, 1)?);
    let gate = Gate::new(&queue)?;
    let event = add.args(&mut x, 1).launch_event()?;
    let download = x.read_async(0, [0])?;
    let (sender, receiver) = mpsc::channel();
    let mut futures = [(); 2].map(|()| (&event).into_future());
    poll_pending(&mut futures[0], || panic!("a waker that fails"));
    poll_pending(&mut futures[1], move || {
        sender.send(download.wait()).unwrap()
    });
    drop(gate);
    assert_eq!(receiver.recv().unwrap()?, [1]);
    Ok(())
}

#[test]
fn a_dropped_future_lets_go_of_its_waker() -> Result<()> {
    let queue = queue();
    let (add, mut x) = (k::Add::new(&queue)?, Buffer::<u32>::zeros(&queue, 1)?);
    let (_gate, task) = (Gate::new(&queue)?, Arc::new(()));
    let (event, held) = (add.args(&mut x, 1).launch_event()?, task.clone());
    let mut future = (&event).into_future();
    poll_pending(&mut future, move || drop(held));
    assert_eq!(Arc::strong_count(&task), 2);
    drop(future);
    assert_eq!(Arc::strong_count(&task), 1);
    Ok(())
}

#[test]
fn tokio_runs_tasks_times_them_out_and_shuts_down_with_some_pending() -> Result<()> {
    if !rig::is_child() {
        rig::succeed_in_time(&mut rig::child());
        return Ok(());
    }
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .enable_time()
        .build()
        .unwrap();
    let queue = queue();
    let add = k::Add::new(&queue)?;
    let task = |amount| -> Result<_> {
        let mut x = Buffer::<u32>::zeros(&queue, 1)?;
        let event = add.args(&mut x, amount).launch_event()?;
        let download = x.read_async(0, [0])?;
        Ok(runtime.spawn(async move { event.await.and(download.await) }))
    };
    let gate = Gate::new(&queue)?;
    let mut tasks = (0..32).map(task).collect::<Result<Vec<_>>>()?;
    runtime.block_on(async {
        let early = tokio::time::timeout(Duration::from_millis(20), &mut tasks[0]);
        assert!(early.await.is_err());
        drop(gate);
        for (amount, task) in (0..).zip(tasks) {
            assert_eq!(task.await.unwrap().unwrap(), [amount]);
        }
    });

    let gate = Gate::new(&queue)?;
    (0..8).try_for_each(|amount| task(amount).map(drop))?;
    std::thread::sleep(Duration::from_millis(50));
    runtime.shutdown_background();
    drop(gate);
    queue.finish()
}
