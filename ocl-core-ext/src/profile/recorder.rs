//! Collects the times of commands as they end, without waiting and in bounded memory.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use super::statistics::Statistics;
use crate::device::{Device, Queue, lock};
use crate::driver;

/// The most commands in flight that are remembered. Past it, the oldest stays untimed.
const MAX_PENDING: usize = 1 << 16;
/// The most names with totals of their own.
const MAX_NAMES: usize = 4096;
/// Ended commands are looked for once in so many.
const SWEEP_EVERY: usize = 1024;
/// How often the latest command is asked about before that. NVIDIA's driver tells times four times
/// as fast once it has seen its queue empty, which takes a device that keeps up a few microseconds.
const GLANCES: usize = 64;

/// What a command is called.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Label {
    Kernel(Arc<str>),
    Transfer(&'static str),
}

impl Label {
    pub(super) fn name(&self) -> &str {
        match self {
            Self::Kernel(name) => name,
            Self::Transfer(name) => name,
        }
    }
}

/// What one command does.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Work<'a> {
    pub label: &'a Label,
    pub items: u64,
    pub added: u64,
    pub bytes: u64,
}

/// A command that has ended.
pub(super) struct Span {
    /// An index into [`Records::totals`].
    pub row: usize,
    pub queue: u64,
    /// An index into [`Records::devices`].
    pub device: usize,
    /// Nanoseconds since recording began.
    pub start: i64,
    pub nanoseconds: u64,
}

struct Pending {
    event: driver::Event,
    row: usize,
    queue: u64,
    device: usize,
}

/// A device, and what places its clock on the host's.
pub(super) struct Clock {
    pub device: Device,
    first_seen: Duration,
    /// The device's time at `first_seen`.
    origin: Option<u64>,
}

#[derive(Default)]
pub(super) struct Records {
    pub totals: Vec<(Label, Statistics)>,
    pub spans: VecDeque<Span>,
    pub devices: Vec<Clock>,
    rows: HashMap<Label, usize>,
    last_row: usize,
    pending: VecDeque<Pending>,
    /// How many commands have left `pending`.
    collected: usize,
    since_sweep: usize,
}

pub(crate) struct Recorder {
    records: Mutex<Records>,
    began: Instant,
    max_spans: usize,
}

impl Recorder {
    /// A recorder that keeps, beside the totals, so many of the latest commands.
    pub(crate) fn new(max_spans: usize) -> Self {
        Self {
            records: Mutex::default(),
            began: Instant::now(),
            max_spans,
        }
    }

    pub(crate) fn record(&self, work: Work<'_>, queue: &Queue, event: driver::Event) {
        let records = &mut *lock(&self.records);
        let row = records.row(work.label);
        let totals = &mut records.totals[row].1;
        totals.launches += 1;
        totals.work_items = totals.work_items.saturating_add(work.items);
        totals.added_items = totals.added_items.saturating_add(work.added);
        totals.bytes = totals.bytes.saturating_add(work.bytes);

        let known = records
            .devices
            .iter()
            .position(|clock| clock.device == *queue.device());
        let device = known.unwrap_or_else(|| {
            let (device, first_seen) = (queue.device().clone(), self.began.elapsed());
            records.devices.push(Clock {
                device,
                first_seen,
                origin: None,
            });
            records.devices.len() - 1
        });
        if records.pending.len() == MAX_PENDING {
            self.collect_oldest(records, None);
        }
        records.pending.push_back(Pending {
            event,
            row,
            queue: queue.id(),
            device,
        });

        records.since_sweep += 1;
        if records.since_sweep == SWEEP_EVERY {
            records.since_sweep = 0;
            // Whoever waits for the queue gets its error.
            let _ = queue.flush();
            if let Some(Pending { event, .. }) = records.pending.back() {
                (0..GLANCES).find(|_| !matches!(event.is_complete(), Ok(false)));
            }
            self.sweep(records);
        }
    }

    /// Collects the commands that have ended, up to the first that has not.
    fn sweep(&self, records: &mut Records) {
        while let Some(Pending { event, .. }) = records.pending.front() {
            // Only a command that has ended has times, so its status is seldom needed.
            let span = event.span().ok();
            if span.is_none() && event.is_complete().is_ok_and(|ended| !ended) {
                break;
            }
            self.collect_oldest(records, span);
        }
    }

    /// `span` has the command's times, if they have been read.
    fn collect_oldest(&self, records: &mut Records, span: Option<(u64, u64)>) {
        let Some(Pending {
            event,
            row,
            queue,
            device,
        }) = records.pending.pop_front()
        else {
            return;
        };
        records.collected += 1;
        let Some((start, time)) = span.or_else(|| event.span().ok()) else {
            return;
        };
        let quirks = records.devices[device].device.info().quirks;
        let nanoseconds = quirks.nanoseconds(time);
        records.totals[row]
            .1
            .add_time(Duration::from_nanos(nanoseconds));
        if self.max_spans == 0 {
            return;
        }
        if records.spans.len() == self.max_spans {
            records.spans.pop_front();
        }
        let clock = &mut records.devices[device];
        let origin = *clock
            .origin
            .get_or_insert_with(|| event.queued().unwrap_or(start));
        let [start, origin] = [start, origin].map(|time| quirks.nanoseconds(time));
        let start =
            (start.wrapping_sub(origin) as i64).saturating_add(clock.first_seen.as_nanos() as i64);
        records.spans.push_back(Span {
            row,
            queue,
            device,
            start,
            nanoseconds,
        });
    }

    /// The records, once the commands recorded so far have ended. Other threads go on meanwhile.
    pub(super) fn settled(&self) -> MutexGuard<'_, Records> {
        // A queue runs in order, so its last command ends after all of its others.
        let mut last = HashMap::new();
        let records = lock(&self.records);
        let recorded = records.collected + records.pending.len();
        for pending in records.pending.iter().rev() {
            last.entry(pending.queue)
                .or_insert_with(|| pending.event.clone());
        }
        drop(records);
        for event in last.into_values() {
            // A command that failed stays untimed, and its error is for whoever enqueued it.
            let _ = event.wait();
        }
        // Threads may record in another order than they enqueued, since a transfer blocks in between.
        let records = self.swept();
        let left: Vec<_> = (records.pending.iter())
            .take(recorded.saturating_sub(records.collected))
            .map(|pending| pending.event.clone())
            .collect();
        drop(records);
        left.iter().for_each(|event| drop(event.wait()));
        self.swept()
    }

    fn swept(&self) -> MutexGuard<'_, Records> {
        let mut records = lock(&self.records);
        self.sweep(&mut records);
        records
    }

    /// The totals of a recorder that sees one kernel only.
    pub(crate) fn statistics(&self, reset: bool) -> Statistics {
        let mut records = self.settled();
        let statistics = records.totals.first().map(|(_, totals)| totals.clone());
        if reset {
            records.clear();
        }
        statistics.unwrap_or_default()
    }

    pub(crate) fn reset(&self) {
        lock(&self.records).clear();
    }
}

impl Records {
    fn clear(&mut self) {
        *self = Self {
            collected: self.collected + self.pending.len(),
            ..Self::default()
        };
    }

    fn row(&mut self, label: &Label) -> usize {
        const OTHERS: Label = Label::Transfer("(others)");
        if self
            .totals
            .get(self.last_row)
            .is_none_or(|(last, _)| last != label)
        {
            let full = self.rows.len() >= MAX_NAMES && !self.rows.contains_key(label);
            let label = if full { OTHERS } else { label.clone() };
            self.last_row = *self.rows.entry(label).or_insert_with_key(|label| {
                self.totals.push((label.clone(), Statistics::default()));
                self.totals.len() - 1
            });
        }
        self.last_row
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::device::Event;

    #[test]
    fn settling_waits_for_commands_that_were_recorded_out_of_order() -> driver::Result<()> {
        let queue = Queue::new(&Device::best()?)?;
        let theirs = ocl::Queue::from(&queue);
        let gate = ocl::Event::user(&theirs.context())?;
        let early = Event::empty(&queue)?;
        early.wait()?;
        drop(theirs.enqueue_marker(Some(&gate))?);
        let late = Event::empty(&queue)?;

        let recorder = Recorder::new(0);
        let work = Work {
            label: &Label::Transfer("marker"),
            items: 0,
            added: 0,
            bytes: 0,
        };
        recorder.record(work, &queue, late.raw);
        recorder.record(work, &queue, early.raw);
        std::thread::spawn(move || {
            std::thread::sleep(Duration::from_millis(100));
            gate.set_complete().unwrap();
        });
        assert_eq!(recorder.settled().pending.len(), 0);
        Ok(())
    }
}
