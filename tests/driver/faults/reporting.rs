//! Which call returns a launch's fault.

use std::time::Duration;

use ocl_core_ext::{Buffer, ErrorKind, Event, Queue, Result, kernels, ocl};

use crate::rig::{Gate, assert_invalid, child, is_child, queue, succeed};

kernels!(mod k = "tests/driver/faults/gather.cl");

const WORDS: &[&str] = &[
    "`gather` read `table[7]` at tests/driver/faults/gather.cl:3 in item [2], but `table` has 3 elements",
];

struct Rig {
    queue: Queue,
    gather: k::Gather,
    out: Buffer<i32>,
    table: Buffer<i32>,
    /// A right and a wrong one.
    indices: [Buffer<i32>; 2],
}

const RIGHT: usize = 0;
const WRONG: usize = 1;

impl Rig {
    fn new() -> Result<Self> {
        let queue = queue();
        Ok(Self {
            gather: k::Gather::new(&queue)?,
            out: Buffer::zeros(&queue, 3)?,
            table: Buffer::from_slice(&queue, &[10, 20, 30])?,
            indices: [
                Buffer::from_slice(&queue, &[2, 0, 1])?,
                Buffer::from_slice(&queue, &[2, 0, 7])?,
            ],
            queue,
        })
    }

    fn run(&mut self, index: usize, sync: bool) -> Result<()> {
        self.gather
            .args(&mut self.out, &self.table, &self.indices[index])
            .run(1, [3], [2], sync)
    }

    fn start(&mut self, index: usize) -> Result<Event> {
        self.gather
            .args(&mut self.out, &self.table, &self.indices[index])
            .submit([3], [2])
    }
}

#[test]
fn a_launch_that_waits_returns_its_fault_and_all_stays_usable() -> Result<()> {
    let mut rig = Rig::new()?;
    let error = rig.run(WRONG, true).unwrap_err();
    assert_eq!(
        (error.kind(), error.to_string()),
        (ErrorKind::InvalidArgument, WORDS[0].into())
    );
    let fault = error.fault().unwrap();
    assert_eq!(
        (fault.kernel(), fault.name(), fault.file()),
        ("gather", "table", "tests/driver/faults/gather.cl")
    );
    assert_eq!(
        (fault.line(), fault.index(), fault.length(), fault.item()),
        (3, 7, 3, Some([2, 0, 0]))
    );
    rig.run(RIGHT, true)?;
    assert_eq!(rig.out.to_vec()?, [30, 10, 20]);
    Ok(())
}

#[test]
fn a_refusal_has_a_fault_without_an_item() -> Result<()> {
    let mut rig = Rig::new()?;
    let error = rig
        .gather
        .args(&mut rig.out, &rig.table, &rig.indices[RIGHT])
        .run(1, [4], [2], false)
        .unwrap_err();
    let fault = error.fault().unwrap();
    assert_eq!((fault.index(), fault.length(), fault.item()), (3, 3, None));
    assert_eq!(rig.out.to_vec()?, [0; 3]);
    Ok(())
}

#[test]
fn the_first_later_wait_returns_it_once() -> Result<()> {
    let waits: [fn(&mut Rig) -> Result<()>; 8] = [
        |rig| rig.queue.finish(),
        |rig| rig.out.to_vec().map(drop),
        |rig| rig.table.to_vec().map(drop),
        |rig| rig.out.map(..).map(drop),
        |rig| rig.out.read_async(0, vec![0; 3])?.wait().map(drop),
        |rig| rig.run(RIGHT, true),
        |rig| rig.start(RIGHT)?.wait(),
        |rig| rig.out.on(&queue())?.to_vec().map(drop),
    ];
    let mut rig = Rig::new()?;
    for wait in waits {
        rig.run(WRONG, false)?;
        assert_invalid(wait(&mut rig), WORDS);
        wait(&mut rig)?;
        rig.queue.finish()?;
    }
    Ok(())
}

#[test]
fn an_event_always_returns_its_own_fault_and_no_later_one() -> Result<()> {
    let mut rig = Rig::new()?;
    let (earlier, wrong) = (rig.start(RIGHT)?, rig.start(WRONG)?);
    earlier.wait()?;
    assert_invalid(rig.queue.finish(), WORDS);
    assert_invalid(wrong.wait(), WORDS);
    assert_invalid(wrong.wait_timeout(Duration::from_secs(9)), WORDS);
    let executor = tokio::runtime::Builder::new_current_thread()
        .build()
        .unwrap();
    assert_invalid(executor.block_on(rig.start(WRONG)?.into_future()), WORDS);
    rig.queue.finish()
}

#[test]
fn a_wait_through_ocl_leaves_it_pending() -> Result<()> {
    let mut rig = Rig::new()?;
    rig.run(WRONG, false)?;
    ocl::Queue::from(&rig.queue).finish()?;
    assert_invalid(rig.queue.finish(), WORDS);
    Ok(())
}

#[test]
fn one_fault_among_thousands_of_launches_is_found_and_none_of_them_waits() -> Result<()> {
    let mut rig = Rig::new()?;
    rig.run(RIGHT, true)?;
    let gate = Gate::new(&rig.queue)?;
    let first = rig.start(RIGHT)?;
    (0..600).try_for_each(|count| rig.run(usize::from(count == 5), false))?;
    assert!(!first.is_complete()?);
    drop(gate);
    (0..2000).try_for_each(|_| rig.run(RIGHT, false))?;
    assert_invalid(rig.queue.finish(), WORDS);
    (0..2000).try_for_each(|_| rig.run(RIGHT, false))?;
    rig.queue.finish()
}

#[test]
fn a_fault_that_no_call_returns_is_printed_once() -> Result<()> {
    if !is_child() {
        for ending in ["drop", "exit"] {
            let printed = succeed(child().env("ENDING", ending));
            assert_eq!(printed.matches(WORDS[0]).count(), 1, "{ending}: {printed}");
        }
        return Ok(());
    }
    let mut rig = Rig::new()?;
    rig.run(WRONG, false)?;
    if std::env::var("ENDING").unwrap() == "exit" {
        std::mem::forget(rig);
    }
    Ok(())
}
