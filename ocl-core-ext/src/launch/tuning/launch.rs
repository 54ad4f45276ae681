//! A launch with `Tuned`: with the size that has won, with one on trial, or else with the library's own.

use std::sync::{Arc, Mutex};

use super::file;
use super::registry::{self, Tuner};
use super::search::Search;
use super::space::{Shape, Space};
use crate::device::lock;
use crate::driver::{Range, Result};
use crate::launch::argument::Arg;
use crate::launch::enqueue::{Enqueue, Enqueued};
use crate::launch::plan::Plan;
use crate::launch::state::State;

/// Per axis, the power of two that the global size reaches up to. An unused axis has 0.
type Class = [usize; 3];

/// How far one kernel has come with each class of size that it has met, in order.
#[derive(Default)]
pub(in crate::launch) struct Classes(Vec<(Class, Progress)>);

#[derive(Clone)]
enum Progress {
    Searching(Arc<Mutex<Tuner>>),
    Settled(Shape),
}

impl Classes {
    fn get(&self, class: Class) -> Option<Progress> {
        let index = self.0.binary_search_by_key(&class, |entry| entry.0).ok()?;
        Some(self.0[index].1.clone())
    }

    fn set(&mut self, class: Class, progress: Progress) {
        match self.0.binary_search_by_key(&class, |entry| entry.0) {
            Ok(index) => self.0[index].1 = progress,
            Err(index) => self.0.insert(index, (class, progress)),
        }
    }
}

fn class(asked: &Range) -> Class {
    let reach = |size: usize| size.checked_next_power_of_two().unwrap_or(usize::MAX);
    [0, 1, 2].map(|axis| usize::from(axis < asked.rank) * reach(asked.global[axis]))
}

impl Enqueue<'_> {
    /// Launches a range that has items, of a kernel that does not require its local size.
    ///
    /// # Safety
    /// As for [`with`](Self::with), and `state` knows the facts of `args`.
    pub(in crate::launch) unsafe fn tuned(
        &self,
        args: &[Arg<'_>],
        state: &mut State,
        asked: &Range,
    ) -> Result<Enqueued> {
        let submit = |state: &mut State, plan: &Plan, timed| {
            state.last.1 = *plan;
            // SAFETY: the caller's promise, and each plan below is the latest that was made of `state`.
            unsafe { self.submit(args, state, true, timed || self.wants_event) }
        };
        // Only the driver's own errors leave it certain that nothing was enqueued.
        let attempt = |state: &mut State, plan: &Plan, timed| match submit(state, plan, timed) {
            Err(error) if error.is_from_driver() => {
                // The next size may compute other arguments.
                state.held.forget();
                Ok(None)
            }
            outcome => outcome.map(Some),
        };
        let as_usual = |state: &mut State| {
            let plan = self.planner(state).0.choose(asked)?;
            submit(state, &plan, false)
        };

        let class = class(asked);
        let tuner = match state.classes.get(class) {
            Some(Progress::Searching(tuner)) => tuner,
            Some(Progress::Settled(local)) => {
                if let Some(plan) = self.planner(state).0.follow(asked, local)
                    && let Some(enqueued) = attempt(state, &plan, false)?
                {
                    (state.last.0, state.is_planned) = (self.request, true);
                    return Ok(enqueued);
                }
                return as_usual(state);
            }
            None => self.tuner(state, asked, class)?,
        };
        // A launch that is wrong in any size says nothing about one of them.
        self.planner(state).0.choose(asked)?;

        let tuner = &mut *lock(&tuner);
        tuner.collect();
        loop {
            let trial = tuner.search.due().filter(|_| self.queue.is_timed());
            let local = trial.unwrap_or_else(|| tuner.search.best());
            let plan = self.planner(state).0.follow(asked, local);
            if plan.is_none() && trial.is_some() {
                tuner.search.reject(local);
                continue;
            }
            let outcome = plan.map(|plan| attempt(state, &plan, trial.is_some()));
            let enqueued = match outcome.transpose()?.flatten() {
                Some(enqueued) => {
                    match enqueued.0.clone().filter(|_| trial.is_some()) {
                        Some(event) => tuner.launched(event, local, asked.global.iter().product()),
                        None => tuner.search.confirm(),
                    }
                    enqueued
                }
                None => as_usual(state).inspect(|_| tuner.search.reject(local))?,
            };
            if tuner.search.is_settled() {
                let settled = Progress::Settled(tuner.search.best());
                state.classes.set(class, settled);
                tuner.keep();
            }
            if let Some(details) = self.details {
                details.searching.set(!tuner.search.is_settled());
            }
            return Ok(enqueued);
        }
    }

    #[cold]
    fn tuner(&self, state: &mut State, asked: &Range, class: Class) -> Result<Arc<Mutex<Tuner>>> {
        let (kernel, device) = (self.kernel, self.queue.device().info());
        let mut planner = self.planner(state).0;
        let usual = planner.choose(asked)?.range.local;
        let job = kernel.job();
        let (program, options) = (kernel.built.text_hash(&job), job.options);
        let class_sizes = &class[..asked.rank];
        let name = &kernel.contract.name;
        let key = file::key(name, program, options, &device.name, class_sizes);
        let tuner = registry::tuner(key, |earlier| {
            let space = Space::new(device, planner.alternatives().collect(), asked);
            Search::new(space, usual, earlier)
        });
        state.classes.set(class, Progress::Searching(tuner.clone()));
        Ok(tuner)
    }
}
