use std::time::Duration;

use ocl_core_ext::{Buffer, Queue, Result, ocl};
use ocl_core_ext_algorithms as alg;

use crate::{LONG, descending, foreign_queue, queue};

/// Holds back a queue's commands while `work` runs, and fails if that waits for them.
fn while_held(queue: &Queue, work: impl FnOnce() -> Result<()> + Send) -> Result<()> {
    let queue = ocl::Queue::from(queue);
    let gate = ocl::Event::user(&queue.context())?;
    drop(queue.enqueue_marker(Some(&gate))?);
    std::thread::scope(|scope| {
        let (sender, done) = std::sync::mpsc::channel();
        scope.spawn(move || sender.send(work()));
        let result = done.recv_timeout(Duration::from_secs(120));
        gate.set_complete().unwrap();
        result.expect("no call waits for the queue")
    })
}

#[test]
fn calls_without_a_value_do_not_wait() -> Result<()> {
    let queue = queue();
    for len in [5, LONG] {
        let mut keys = Buffer::from_slice(&queue, &descending(len))?;
        let mut values = Buffer::from_slice(&queue, &vec![1u32; len])?;
        while_held(&queue, || {
            alg::inclusive_scan(&values, &mut values.shared())?;
            alg::sort_by_key(&mut keys, &mut values)?;
            alg::sort(&mut values)?;
            alg::exclusive_scan(&values, &mut keys)
        })?;
        let triangles = (0..len as u64).map(|i| (i * (i + 1) / 2) as u32);
        assert!(keys.to_vec()? == Vec::from_iter(triangles));
    }
    Ok(())
}

#[test]
fn a_call_runs_on_its_first_buffers_queue_and_waits_for_no_other() -> Result<()> {
    let (held, free) = (queue(), queue());
    let stuck = Buffer::from_slice(&held, &vec![1u32; LONG])?;
    let mut sums = Buffer::<u32>::zeros(&held, LONG)?;
    let x = Buffer::from_slice(&free, &vec![2u32; LONG])?;
    // Its last use is on the free queue, though it belongs to the other.
    sums.on_mut(&free)?.fill(7)?;
    while_held(&held, || {
        alg::inclusive_scan(&stuck, &mut stuck.shared())?;
        alg::exclusive_scan(&x, &mut sums)?;
        assert_eq!(alg::max(&sums.on(&free)?)?, Some(2 * (LONG as u32 - 1)));
        Ok(())
    })?;
    assert_eq!(alg::max(&stuck)?, Some(LONG as u32));
    Ok(())
}

#[test]
fn threads_share_a_queue_or_bring_their_own() -> Result<()> {
    let work = |queue: &Queue, thread: u32| -> Result<()> {
        for round in 0..10 {
            let len = LONG + (thread * 10 + round) as usize;
            let mut x = Buffer::<u32>::zeros(queue, len)?;
            x.fill(thread + 1)?;
            alg::exclusive_scan(&x, &mut x.shared())?;
            alg::sort(&mut x)?;
            assert_eq!(alg::max(&x)?, Some((thread + 1) * (len as u32 - 1)));
            assert_eq!(
                alg::select(&x, "v < 10")?.len(),
                10usize.div_ceil(thread as usize + 1)
            );
        }
        Ok(())
    };
    let shared = queue();
    std::thread::scope(|scope| {
        let queues = (0..6).map(|thread| if thread < 4 { shared.clone() } else { queue() });
        let spawn = |(thread, queue)| scope.spawn(move || work(&queue, thread));
        let threads: Vec<_> = (0..).zip(queues).map(spawn).collect();
        threads
            .into_iter()
            .try_for_each(|thread| thread.join().unwrap())
    })
}

#[test]
fn each_of_many_contexts_gets_its_own_program() -> Result<()> {
    let contexts: Vec<_> = (0..5).map(|_| foreign_queue()).collect();
    // The first has been forgotten by the time that it comes again.
    for (value, queue) in (1u32..).zip(contexts.iter().chain(&contexts[..1])) {
        assert_eq!(
            alg::max(&Buffer::from_slice(queue, &[0, value])?)?,
            Some(value)
        );
    }
    Ok(())
}
