//! One kernel's tuner: it proposes a size for each launch, and hears what came of it.

use std::sync::{Arc, Mutex};

use super::file;
use super::heuristic::Freedom;
use super::registry::{self, Experiment};
use super::search::Search;
use super::space::{Shape, Space};
use crate::device::{DeviceInfo, lock};
use crate::driver::{self, Range};

/// Per axis, the power of two that the global size reaches up to. An unused axis has 0.
type Class = [usize; 3];

#[inline]
fn class(asked: &Range) -> Class {
    let reach = |size: usize| size.checked_next_power_of_two().unwrap_or(usize::MAX);
    [0, 1, 2].map(|axis| usize::from(axis < asked.rank) * reach(asked.global[axis]))
}

/// What a search is about.
pub(crate) struct Subject<'a> {
    pub kernel: &'a str,
    /// The hash of the program's source.
    pub program: u64,
    pub options: &'a str,
    pub device: &'a DeviceInfo,
    /// The sizes that give one result.
    pub alternatives: Vec<Freedom>,
    /// The size by the rule of thumb.
    pub usual: Shape,
}

/// How far one kernel has come with each class of size that it has met, in order.
#[derive(Default)]
pub(crate) struct Tuner(Vec<(Class, Progress)>);

enum Progress {
    Searching(Arc<Mutex<Experiment>>),
    Settled(Shape),
}

impl Tuner {
    #[inline]
    fn find(&self, asked: &Range) -> Result<usize, usize> {
        self.0.binary_search_by_key(&class(asked), |entry| entry.0)
    }

    /// The size that has won for such a range, if the search has ended.
    #[inline]
    pub fn settled(&mut self, asked: &Range) -> Option<Shape> {
        let index = self.find(asked).ok()?;
        let progress = &mut self.0[index].1;
        let best = match progress {
            Progress::Settled(best) => return Some(*best),
            Progress::Searching(experiment) => {
                let mut experiment = lock(experiment);
                experiment.collect();
                experiment.keep();
                let search = &experiment.search;
                search.is_settled().then(|| search.best())?
            }
        };
        *progress = Progress::Settled(best);
        Some(best)
    }

    /// The size for the next launch on such a range: one on trial if it `can_be_timed`, or the best so far.
    pub fn propose<'a>(
        &mut self,
        asked: &Range,
        can_be_timed: bool,
        subject: impl FnOnce() -> Subject<'a>,
    ) -> Proposal {
        let index = self.find(asked).unwrap_or_else(|index| {
            let progress = Progress::Searching(join(asked, subject()));
            self.0.insert(index, (class(asked), progress));
            index
        });
        let (experiment, trial, local) = match &self.0[index].1 {
            Progress::Settled(best) => (None, None, *best),
            Progress::Searching(experiment) => {
                let search = &mut lock(experiment).search;
                let trial = can_be_timed.then(|| search.begin_trial()).flatten();
                (Some(experiment.clone()), trial, search.best())
            }
        };
        Proposal {
            local: trial.unwrap_or(local),
            items: asked.global.into_iter().fold(1, usize::saturating_mul),
            is_trial: trial.is_some(),
            experiment,
        }
    }
}

/// The search that all of the process shares for such a range.
fn join(asked: &Range, subject: Subject<'_>) -> Arc<Mutex<Experiment>> {
    let Subject {
        kernel,
        program,
        options,
        device,
        alternatives,
        usual,
    } = subject;
    let class = &class(asked)[..asked.rank];
    let key = file::key(kernel, program, options, &device.name, class);
    registry::experiment(key, |earlier| {
        Search::new(Space::new(device, alternatives, asked), usual, earlier)
    })
}

/// A size for one launch. One that is dropped without an answer tells the search nothing.
pub(crate) struct Proposal {
    pub local: Shape,
    items: usize,
    /// Whether the search awaits the time of this launch.
    is_trial: bool,
    experiment: Option<Arc<Mutex<Experiment>>>,
}

impl Proposal {
    /// Stands for the size that a launch takes in place of a refused one, while the search goes on.
    pub fn substitute(local: Shape) -> Self {
        Self {
            local,
            items: 0,
            is_trial: false,
            experiment: None,
        }
    }

    /// Whether the launch is to be timed.
    pub fn is_trial(&self) -> bool {
        self.is_trial
    }

    /// Tells of the launch that took this size. A trial has an event.
    pub fn launched(mut self, event: Option<&driver::Event>) {
        let Some(experiment) = &self.experiment else {
            return;
        };
        let mut experiment = lock(experiment);
        match event.filter(|_| self.is_trial) {
            Some(event) => {
                experiment.launched(event.clone(), self.local, self.items);
                self.is_trial = false;
            }
            None => experiment.search.confirm(),
        }
    }

    /// Tells that the kernel's rules or the driver refused this size.
    pub fn refused(self) {
        if let Some(experiment) = &self.experiment {
            lock(experiment).search.reject(self.local);
        }
    }
}

impl Drop for Proposal {
    fn drop(&mut self) {
        if let (true, Some(experiment)) = (self.is_trial, &self.experiment) {
            lock(experiment).search.cancel();
        }
    }
}
