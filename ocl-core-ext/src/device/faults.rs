//! The launches of a queue whose faults no one has had yet.
//!
//! Their records are copied to the host by one command, which is enqueued only before something that
//! is waited for. So a run of launches costs no transfer, and a queue without any costs a load.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::*};
use std::sync::{Arc, Mutex};

use super::records::{Launched, Page, RECORDS, Record};
use crate::driver::{self, Mem, Result, lock};

/// So many faults wait for a call to return them, and so many are quoted in one error.
const KEPT_FAULTS: usize = 16;
const QUOTED_FAULTS: usize = 3;

/// How many pages are kept for later launches.
const SPARE_PAGES: usize = 4;

/// The launches that a wait covers: those whose records were copied before its command.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Covered(u64);

#[derive(Default)]
pub(super) struct FaultLog {
    is_active: AtomicBool,
    /// How many copies have been enqueued.
    copies: AtomicU64,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// By the number of its launch, each record with the count of copies that covers it.
    pending: BTreeMap<u64, (u64, Arc<Record>)>,
    /// Those of them whose copy is not enqueued yet. They are the last ones of the last page.
    unread: Vec<Arc<Record>>,
    pages: Vec<Arc<Page>>,
    /// How many records of the last page are taken.
    taken: usize,
    mapper: Option<Arc<driver::Queue>>,
}

impl FaultLog {
    #[inline]
    pub fn is_active(&self) -> bool {
        self.is_active.load(Acquire)
    }

    #[inline]
    pub fn covered(&self) -> Covered {
        Covered(self.copies.load(Acquire))
    }

    /// Gives a launch a record, and returns that if it can have a fault. `enqueue` gets the two last arguments of its kernel.
    pub fn launch(
        &self,
        lane: &driver::Queue,
        launched: Launched,
        enqueue: impl FnOnce(&Mem, &[u64]) -> Result<()>,
    ) -> Result<Option<Arc<Record>>> {
        static LAUNCHES: AtomicU64 = AtomicU64::new(0);
        let state = &mut *lock(&self.state);
        let page = match state.pages.last() {
            Some(page) if state.taken < RECORDS => page.clone(),
            _ => self.turn_page(state, lane)?,
        };
        let (number, can_fail) = (
            LAUNCHES.fetch_add(1, Relaxed),
            launched
                .contract
                .checks
                .as_ref()
                .is_some_and(|checks| checks.can_fail()),
        );
        let record = Arc::new(Record::new(launched, page.clone(), state.taken, number));
        enqueue(&page.device, record.words())?;
        if can_fail {
            state.taken += 1;
            state.unread.push(record.clone());
            state
                .pending
                .insert(number, (self.copies.load(Relaxed) + 1, record.clone()));
            self.is_active.store(true, Release);
        }
        Ok(can_fail.then_some(record))
    }

    #[cold]
    fn turn_page(&self, state: &mut State, lane: &driver::Queue) -> Result<Arc<Page>> {
        self.copy(state, lane)?;
        state.prune();
        let free = state
            .pages
            .iter()
            .position(|page| Arc::strong_count(page) == 1);
        let page = match (free, &state.mapper) {
            (Some(free), _) => state.pages.remove(free),
            (None, Some(mapper)) => Arc::new(Page::new(mapper.clone())?),
            (None, None) => {
                let mapper = Arc::new(driver::Queue::new(lane.context(), lane.device(), false)?);
                Arc::new(Page::new(state.mapper.insert(mapper).clone())?)
            }
        };
        state
            .pages
            .drain(..state.pages.len().saturating_sub(SPARE_PAGES));
        state.pages.push(page.clone());
        state.taken = 0;
        Ok(page)
    }

    /// Enqueues the copying of the records so far.
    pub fn collect(&self, lane: &driver::Queue) -> Result<()> {
        self.copy(&mut lock(&self.state), lane)
    }

    fn copy(&self, state: &mut State, lane: &driver::Queue) -> Result<()> {
        if let Some(page) = state.pages.last().filter(|_| !state.unread.is_empty()) {
            page.read(lane, &state.unread)?;
            state.unread.clear();
            self.copies.fetch_add(1, Release);
        }
        Ok(())
    }

    /// After a wait, returns the fault of `own` if it has one, and else the first that no one has had.
    /// The error stands for all that the wait covers.
    #[cold]
    pub fn take(&self, covered: Covered, own: Option<&Record>) -> Result<()> {
        let mut faults = Vec::new();
        if let Some(own) = own {
            own.take();
            faults.extend(own.outcome().flatten().cloned());
        }
        let state = &mut *lock(&self.state);
        state.pending.retain(|_, (copy, record)| {
            let is_known = *copy <= covered.0 && record.outcome().is_some();
            faults.extend(is_known.then(|| record.take().cloned()).flatten());
            !is_known
        });
        self.is_active.store(!state.pending.is_empty(), Release);
        let (more, mut faults) = (
            faults.len() > QUOTED_FAULTS,
            faults.into_iter().take(QUOTED_FAULTS),
        );
        let Some(first) = faults.next() else {
            return Ok(());
        };
        let error = faults.fold(first, |error, other| {
            error.and(format_args!("in another launch, {other}"))
        });
        Err(if more {
            error.and("and further launches had faults")
        } else {
            error
        })
    }

    /// Takes on the launches that a command of another queue covers, for which this one is about to wait.
    pub fn inherit(&self, other: &Self, covered: Covered) {
        let theirs: Vec<_> = {
            let other = &mut *lock(&other.state);
            other.prune();
            let pending = other
                .pending
                .iter()
                .filter(|(_, (copy, _))| *copy <= covered.0);
            pending
                .map(|(number, (_, record))| (*number, record.clone()))
                .collect()
        };
        let state = &mut *lock(&self.state);
        for (number, record) in theirs {
            state
                .pending
                .entry(number)
                .or_insert((self.copies.load(Relaxed), record));
        }
        self.is_active.store(!state.pending.is_empty(), Release);
    }

    /// Prints the faults that are known, at the end of the process.
    pub fn print(&self) {
        lock(&self.state)
            .pending
            .values()
            .for_each(|(_, record)| record.print());
    }
}

impl State {
    /// Forgets the launches that have ended well, and the faults past the limit.
    fn prune(&mut self) {
        let (mut faults, mut has_ended) = (0, true);
        self.pending.retain(|_, (_, record)| {
            let outcome = has_ended.then(|| record.outcome()).flatten();
            has_ended = outcome.is_some();
            faults += usize::from(matches!(outcome, Some(Some(_))));
            match outcome {
                None => true,
                Some(Some(_)) if faults <= KEPT_FAULTS => true,
                Some(_) => {
                    record.take();
                    false
                }
            }
        });
    }
}
