//! The searches of this process, which all `new`s of a kernel share, and keeping their results.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, LazyLock, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use super::file::{self, Key};
use super::recipe::{Circumstances, Steady};
use super::search::{Choice, Finding, Search};
use crate::device::{exit, lock};
use crate::driver;

/// Past so many searches, those that no kernel holds are forgotten.
const MAX_SEARCHES: usize = 4096;

/// How long after a search its first review may come, for the noise to pass. Each further one waits four times as long.
const QUIET: Duration = Duration::from_secs(10);
/// The most reviews of one search in a process.
const MAX_REVIEWS: u32 = 3;

static REGISTRY: LazyLock<Mutex<Registry>> = LazyLock::new(|| {
    exit::at_exit(conclude);
    Mutex::new(Registry {
        known: (file::load().into_iter())
            .map(|(key, finding)| (file::lookup_key(&key), finding))
            .collect(),
        searches: BTreeMap::new(),
    })
});

struct Registry {
    /// What the file held at the first tuned launch, and what the application brought, by [`file::lookup_key`].
    known: HashMap<Key, Finding>,
    searches: BTreeMap<Key, Arc<Mutex<Experiment>>>,
}

/// A search, and its trials on the device.
pub(super) struct Experiment {
    pub search: Search,
    /// None until a launch could have taken a variant.
    pub steady: Option<Steady>,
    trials: Vec<Trial>,
    /// When the last trial was timed.
    last_trial: Option<Instant>,
    reviews: u32,
    /// What there is no need to write again.
    stored: Option<Finding>,
    has_writer: bool,
}

struct Trial {
    event: driver::Event,
    choice: Choice,
    items: usize,
}

impl Experiment {
    /// Notes the launch of a trial that has begun.
    pub fn launched(&mut self, event: driver::Event, choice: Choice, items: usize) {
        self.trials.push(Trial {
            event,
            choice,
            items,
        });
    }

    /// Takes the times of the trials that have ended, up to the first that has not.
    pub fn collect(&mut self) {
        let ended = |trial: &&Trial| trial.event.is_complete().unwrap_or(true);
        let count = self.trials.iter().take_while(ended).count();
        for trial in self.trials.drain(..count) {
            let nanoseconds = trial.event.span().ok().map(|(_, time)| time as f64);
            let cost = nanoseconds.map(|time| time / trial.items as f64);
            self.search.timed(trial.choice, cost);
            self.last_trial = Some(Instant::now());
        }
    }

    /// Notes what a launch has in common with those before it.
    pub fn observe(&mut self, launch: &Circumstances<'_>) {
        if self
            .steady
            .get_or_insert_with(|| Steady::new(launch))
            .observe(launch)
            && self.search.is_settled()
        {
            self.search.doubt_variants();
        }
    }

    /// Begins the search again if its choice is in doubt, and enough time has passed.
    pub fn review_if_due(&mut self) {
        if self.search.is_in_doubt()
            && self.reviews < MAX_REVIEWS
            && self
                .last_trial
                .is_none_or(|at| at.elapsed() > QUIET * 4u32.pow(self.reviews))
        {
            (self.reviews, self.has_writer) = (self.reviews + 1, false);
            self.search.review();
        }
    }

    /// Has a new result written once the search has settled, by a thread that can wait for the disk.
    pub fn keep(&mut self) {
        if self.search.is_settled() && !self.has_writer && self.search.finding() != self.stored {
            self.has_writer = true;
            // Without the thread, the result is written when the process ends.
            let _ = thread::Builder::new().spawn(save);
        }
    }
}

/// The search for a key. `begin` makes one from what is known of it.
pub(super) fn experiment(
    key: Key,
    begin: impl FnOnce(Option<Finding>) -> Search,
) -> Arc<Mutex<Experiment>> {
    let Registry { known, searches } = &mut *lock(&REGISTRY);
    if searches.len() >= MAX_SEARCHES && !searches.contains_key(&key) {
        searches.retain(|_, experiment| Arc::strong_count(experiment) > 1);
    }
    let experiment = searches.entry(key).or_insert_with_key(|key| {
        let stored = known
            .get(key)
            .or_else(|| known.get(&file::for_any_program(key)))
            .copied();
        Arc::new(Mutex::new(Experiment {
            search: begin(stored),
            steady: None,
            trials: Vec::new(),
            last_trial: None,
            reviews: 0,
            stored,
            has_writer: false,
        }))
    });
    experiment.clone()
}

/// Adds results where this machine has settled none, and returns how many were offered.
pub(super) fn offer(results: Vec<(Key, Finding)>) -> usize {
    let (known, count) = (&mut lock(&REGISTRY).known, results.len());
    for (key, finding) in results {
        let ours = known.entry(file::lookup_key(&key)).or_insert(finding);
        if !ours.settled && finding.settled {
            *ours = finding;
        }
    }
    count
}

/// The findings of this process's searches, as far as `wanted` picks them.
fn gather(mut wanted: impl FnMut(&mut Experiment, Finding) -> bool) -> Vec<(Key, Finding)> {
    let searches = lock(&REGISTRY).searches.clone();
    let findings = searches.into_iter().filter_map(|(key, experiment)| {
        let mut experiment = lock(&experiment);
        experiment.collect();
        let finding = experiment.search.finding()?;
        wanted(&mut experiment, finding).then_some((key, finding))
    });
    findings.collect()
}

pub(super) fn results() -> Vec<(Key, Finding)> {
    gather(|_, _| true)
}

fn conclude() {
    let searches = lock(&REGISTRY).searches.clone();
    for experiment in searches.values() {
        let mut experiment = lock(experiment);
        experiment.collect();
        experiment.search.conclude();
    }
    save();
}

fn save() {
    // The end of the process waits here for a thread that is writing.
    static SAVING: Mutex<()> = Mutex::new(());
    let _turn = lock(&SAVING);
    let news = gather(|experiment, finding| experiment.stored.replace(finding) != Some(finding));
    if !news.is_empty() {
        // A file that cannot be written costs the next process a search, and nothing more.
        let _ = file::store(&news);
    }
}
