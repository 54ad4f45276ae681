//! One kernel's tuner: it proposes a size and a variant for each launch, and hears what came of it.

use std::sync::{Arc, Mutex};
use std::task::Poll;

use ocl_core_ext_compiler::contract::Specialisation;

use super::file;
use super::heuristic::Freedom;
use super::recipe::{Circumstances, Recipe, has_recipes};
use super::registry::{self, Experiment};
use super::search::{Choice, Search};
use super::space::{Shape, Space};
use crate::device::{DeviceInfo, lock};
use crate::driver::{self, Range};
use crate::program::Specialised;

/// After so many launches, a choice that is in doubt may be reviewed.
const REVIEW_INTERVAL: u32 = 512;

/// Per axis, the power of two that the global size reaches up to. An unused axis has 0.
type Class = [usize; 3];

#[inline]
fn class(asked: &Range) -> Class {
    let reach = |size: usize| size.checked_next_power_of_two().unwrap_or(usize::MAX);
    [0, 1, 2].map(|axis| usize::from(axis < asked.rank) * reach(asked.global[axis]))
}

/// What a search is about.
pub(crate) struct Subject<'a> {
    /// The hash of the program's source.
    pub program: u64,
    pub options: &'a str,
    pub device: &'a DeviceInfo,
    /// The sizes that give one result.
    pub alternatives: Vec<Freedom>,
    /// The size by the rule of thumb.
    pub usual: Shape,
}

/// Gives a variant once it is built, or `None` if it never will be. It does not wait.
pub(crate) type Builder<'a> = &'a dyn Fn(Specialisation) -> Poll<Option<Arc<Specialised>>>;

/// What one launch is to take.
#[derive(Clone)]
pub(crate) struct Pick {
    pub local: Shape,
    pub variant: Option<Arc<Specialised>>,
}

/// How far one kernel has come with each class of size that it has met.
#[derive(Default)]
pub(crate) struct Tuner {
    /// In order of class.
    searches: Vec<Progress>,
    launches: u32,
}

struct Progress {
    class: Class,
    experiment: Arc<Mutex<Experiment>>,
    /// What has won, once the search has ended and its variant is built.
    winner: Option<Pick>,
}

impl Tuner {
    #[inline]
    fn find(&self, asked: &Range) -> Result<usize, usize> {
        self.searches
            .binary_search_by_key(&class(asked), |own| own.class)
    }

    /// Counts a launch, and returns whether a search has begun again.
    #[inline]
    pub fn reviews(&mut self) -> bool {
        self.launches = self.launches.wrapping_add(1);
        self.launches.is_multiple_of(REVIEW_INTERVAL) && self.review()
    }

    #[cold]
    fn review(&mut self) -> bool {
        let mut has_begun = false;
        for progress in self.searches.iter_mut().filter(|own| own.winner.is_some()) {
            let mut experiment = lock(&progress.experiment);
            experiment.review_if_due();
            if !experiment.search.is_settled() {
                (progress.winner, has_begun) = (None, true);
            }
        }
        has_begun
    }

    /// What has won for such a launch, if the search has ended.
    #[inline]
    pub fn settled(&self, launch: &Circumstances<'_>) -> Option<Pick> {
        let winner = self.searches[self.find(launch.range).ok()?]
            .winner
            .as_ref()?;
        let mut variant = winner.variant.iter();
        variant
            .all(|own| launch.suit(&own.specialisation))
            .then(|| winner.clone())
    }

    /// What the next launch is to take: a choice on trial if it `can_be_timed`, or the best so far.
    /// Without a `builder` it can take no variant.
    pub fn propose<'a>(
        &mut self,
        launch: &Circumstances<'_>,
        builder: Option<Builder<'_>>,
        can_be_timed: bool,
        subject: impl FnOnce() -> Subject<'a>,
    ) -> Proposal {
        let index = self.find(launch.range).unwrap_or_else(|index| {
            let progress = Progress {
                class: class(launch.range),
                experiment: join(launch, subject()),
                winner: None,
            };
            self.searches.insert(index, progress);
            index
        });
        let progress = &mut self.searches[index];
        let experiment = &mut *lock(&progress.experiment);
        experiment.collect();
        experiment.keep();
        if builder.is_some() {
            experiment.observe(launch);
        }
        let Experiment { search, steady, .. } = experiment;
        let known = builder.zip(steady.as_ref().filter(|steady| steady.is_known()));
        let variant = |recipe: Recipe| match known {
            _ if recipe == Recipe::PLAIN => Poll::Ready(Ok(None)),
            Some((builder, steady)) => match steady.specialisation(recipe, launch) {
                Some(wanted) => builder(wanted).map(|built| built.map(Some).ok_or(())),
                None => Poll::Ready(Ok(None)),
            },
            None => Poll::Pending,
        };
        if let Some(((_, steady), wishes)) =
            known.zip(search.wants_recipes()).filter(|_| can_be_timed)
        {
            search.offer(&steady.recipes(&wishes, launch));
        }

        // All that is due is asked for, so that the builds follow one another.
        let mut recipes = Vec::from_iter(search.due().map(|due| due.recipe));
        recipes.dedup();
        for recipe in recipes.into_iter().chain([search.best().recipe]) {
            if matches!(variant(recipe), Poll::Ready(Err(()))) {
                search.reject(|choice| choice.recipe == recipe);
            }
        }
        let next = search
            .due()
            .next()
            .filter(|_| can_be_timed && search_is_undisturbed(search));
        let trial = next.and_then(|due| match variant(due.recipe) {
            Poll::Ready(Ok(built)) => Some((search.begin_trial()?, built)),
            _ => None,
        });
        let is_trial = trial.is_some();
        let (choice, variant, is_built) = match (trial, search.best()) {
            (Some((choice, built)), _) => (choice, built, true),
            (None, best) => match variant(best.recipe) {
                Poll::Ready(built) => (best, built.unwrap_or(None), true),
                Poll::Pending => (best, None, false),
            },
        };
        let pick = Pick {
            local: choice.local,
            variant,
        };
        progress.winner = (search.is_settled() && is_built).then(|| pick.clone());
        Proposal {
            pick,
            choice,
            items: launch
                .range
                .global
                .into_iter()
                .fold(1, usize::saturating_mul),
            is_trial,
            experiment: progress
                .winner
                .is_none()
                .then(|| progress.experiment.clone()),
        }
    }
}

/// A build takes the processors that a CPU's trial would be timed on.
fn search_is_undisturbed(search: &Search) -> bool {
    !search.is_on_host() || !crate::program::background::is_busy()
}

/// The search that all of the process shares for such a range.
fn join(launch: &Circumstances<'_>, subject: Subject<'_>) -> Arc<Mutex<Experiment>> {
    let Subject {
        program,
        options,
        device,
        alternatives,
        usual,
    } = subject;
    let (asked, has_recipes) = (launch.range, has_recipes(&launch.contract.variants));
    let class = &class(asked)[..asked.rank];
    // The same text has no variants where it is bound `unsafe`.
    let program = program ^ u64::from(has_recipes);
    let key = file::key(&launch.contract.name, program, options, &device.name, class);
    registry::experiment(key, |earlier| {
        Search::new(
            Space::new(device, alternatives, asked, has_recipes),
            usual,
            earlier,
        )
    })
}

/// A choice for one launch. One that is dropped without an answer tells the search nothing.
pub(crate) struct Proposal {
    pub pick: Pick,
    choice: Choice,
    items: usize,
    /// Whether the search awaits the time of this launch.
    is_trial: bool,
    /// None if nothing awaits an answer.
    experiment: Option<Arc<Mutex<Experiment>>>,
}

impl Proposal {
    /// Whether the launch is to be timed.
    pub fn is_trial(&self) -> bool {
        self.is_trial
    }

    /// Whether later launches may get another.
    pub fn is_provisional(&self) -> bool {
        self.experiment.is_some()
    }

    /// Tells of the launch that took this choice. A trial has an event.
    pub fn launched(mut self, event: Option<&driver::Event>) {
        let Some(experiment) = &self.experiment else {
            return;
        };
        let mut experiment = lock(experiment);
        match event.filter(|_| self.is_trial) {
            Some(event) => {
                experiment.launched(event.clone(), self.choice, self.items);
                self.is_trial = false;
            }
            None => experiment.search.confirm(),
        }
    }

    /// Tells that the kernel's rules or the driver refused this choice. No answer is awaited after that.
    pub fn refused(&mut self) {
        if let Some(experiment) = self.experiment.take() {
            let search = &mut lock(&experiment).search;
            search.reject(|choice| choice == self.choice);
            if std::mem::take(&mut self.is_trial) {
                search.cancel();
            }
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
