//! Eight threads mix waits, timeouts, futures, drops and queues, and every result is checked.
//!
//! `STRESS_SEED` and `STRESS_STEPS` choose another run, or a longer one.

use std::pin::Pin;
use std::sync::Mutex;
use std::task::{Context, Waker};
use std::thread;
use std::time::Duration;

use fastrand::Rng;
use ocl_core_ext::{Buffer, Event, Profiler, Queue, Result, Transfer};

use super::k;
use crate::rig::{self, queue};

const THREADS: u64 = 8;
const LEN: usize = 64;

/// A buffer, and the value that all of its elements will have once its commands have ended.
struct Counter {
    buffer: Buffer<u32>,
    value: u32,
}

impl Counter {
    fn new(queue: &Queue) -> Result<Self> {
        let buffer = Buffer::zeros(queue, LEN)?;
        Ok(Self { buffer, value: 0 })
    }

    fn add(&mut self, add: &k::Add, queue: &Queue) -> Result<Event> {
        self.value += 1;
        add.args(&mut self.buffer, 1).on(queue).launch_event()
    }

    fn check(&self, queue: &Queue) -> Result<()> {
        assert_eq!(self.buffer.on(queue)?.to_vec()?, [self.value; LEN]);
        Ok(())
    }
}

/// What all threads use.
struct Common {
    add: k::Add,
    queues: [Mutex<Queue>; 3],
    counter: Mutex<Counter>,
}

fn work(common: &Common, mut random: Rng, steps: u64) -> Result<()> {
    let executor = tokio::runtime::Builder::new_current_thread()
        .build()
        .unwrap();
    let (add, mut own) = (&common.add, Counter::new(&queue())?);
    let mut reads: Vec<(Transfer<Vec<u32>>, u32)> = Vec::new();
    for _ in 0..steps {
        let place = &common.queues[random.usize(..common.queues.len())];
        let on = place.lock().unwrap().clone();
        match random.u32(..17) {
            0 | 1 => {
                own.value += 1;
                add.args(&mut own.buffer, 1)
                    .on(&on)
                    .run(1, [LEN], None, random.bool())?;
            }
            2 => own.add(add, &on)?.duration().map(drop)?,
            3 => {
                let timeout = Duration::from_micros(random.u64(..200));
                own.add(add, &on)?.wait_timeout(timeout)?;
            }
            4 => executor.block_on(own.add(add, &on)?.into_future())?,
            5 => {
                let mut future = own.add(add, &on)?.into_future();
                let _ = Pin::new(&mut future).poll(&mut Context::from_waker(Waker::noop()));
            }
            6 => own.check(&on)?,
            7 => reads.push((own.buffer.on(&on)?.read_async(0, vec![0; LEN])?, own.value)),
            8 => match reads.pop() {
                Some((read, value)) => assert_eq!(executor.block_on(read)?, [value; LEN]),
                None => on.finish()?,
            },
            9 => reads.clear(),
            10 => {
                own.value = random.u32(..1000);
                let mut view = own.buffer.on_mut(&on)?;
                match random.bool() {
                    true => view.fill(own.value)?,
                    false => view.write(0, &[own.value; LEN])?,
                }
            }
            11 => assert_eq!(*own.buffer.map(..)?, [own.value; LEN]),
            12 => {
                let mut copy = Buffer::zeros(&on, LEN)?;
                own.buffer.copy_to(&mut copy, 0, 0, LEN)?;
                own.buffer = copy;
            }
            13 => drop(std::mem::replace(&mut *place.lock().unwrap(), queue())),
            14 => {
                let earlier = common.counter.lock().unwrap().add(add, &on)?;
                own.value += 1;
                add.args(&mut own.buffer, 1)
                    .on(&queue())
                    .after(&earlier)
                    .launch()?;
            }
            15 => common.counter.lock().unwrap().check(&on)?,
            _ => {
                let profiler = Profiler::start();
                own.add(add, &on)?;
                assert!(profiler.report().kernels().any(|(name, _)| name == "add"));
            }
        }
    }
    own.check(own.buffer.queue())
}

#[test]
fn eight_threads_that_mix_everything_end_with_the_right_values() -> Result<()> {
    if !rig::is_child() {
        rig::succeed_in_time(&mut rig::child());
        return Ok(());
    }
    let setting = |name, usual| std::env::var(name).map_or(usual, |text| text.parse().unwrap());
    let (seed, steps) = (setting("STRESS_SEED", 1), setting("STRESS_STEPS", 400));
    let common = &Common {
        add: k::Add::new(&queue())?,
        queues: [(); 3].map(|()| Mutex::new(queue())),
        counter: Mutex::new(Counter::new(&queue())?),
    };
    thread::scope(|scope| {
        for thread in 0..THREADS {
            let random = Rng::with_seed(seed * THREADS + thread);
            scope.spawn(move || work(common, random, steps).unwrap());
        }
    });
    common.counter.lock().unwrap().check(&queue())
}
