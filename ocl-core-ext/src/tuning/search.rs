//! Which size to try next, given the times so far: a survey, a climb from its best, and a final.

use std::collections::VecDeque;

use super::space::{Shape, Space};

/// The most launches before the final.
const EXPLORING: usize = 36;
/// How many sizes are timed again, and how often each.
const FINAL: (usize, usize) = (4, 3);

/// The best size so far.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Finding {
    pub local: Shape,
    /// Whether the search has ended.
    pub settled: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Stage {
    /// An earlier process settled it, and no launch has borne that out yet.
    Told,
    Exploring,
    Final,
    Settled,
}

struct Candidate {
    local: Shape,
    /// The least time per item, since a cold run or a busy device can only add to it.
    cost: Option<f64>,
}

pub(super) struct Search {
    space: Space,
    stage: Stage,
    /// Whether it goes on from where an earlier process stopped.
    resumed: bool,
    /// The size to use until one has a time.
    start: Shape,
    /// The library's own choice.
    usual: Shape,
    candidates: Vec<Candidate>,
    due: VecDeque<Shape>,
    /// The trials that were made due so far, less those dropped.
    planned: usize,
    /// The trials that have begun, and have no time yet.
    running: usize,
}

impl Search {
    pub fn new(space: Space, usual: Shape, earlier: Option<Finding>) -> Self {
        let mut search = Self {
            space,
            stage: Stage::Told,
            resumed: earlier.is_some_and(|finding| !finding.settled),
            start: earlier.map_or(usual, |finding| finding.local),
            usual,
            candidates: Vec::new(),
            due: VecDeque::new(),
            planned: 0,
            running: 0,
        };
        if earlier.is_none_or(|finding| !finding.settled) {
            search.begin();
        }
        search
    }

    fn begin(&mut self) {
        self.stage = Stage::Exploring;
        let mut shapes = vec![self.start, self.usual];
        if self.resumed && !self.space.compiles {
            shapes.extend(self.space.neighbours(self.start));
        } else {
            shapes.extend(self.space.seeds());
        }
        // A kernel's very first run is cold.
        self.due.push_back(self.start);
        self.planned += 1;
        self.add(shapes);
        if self.candidates.len() == 1 && self.space.neighbours(self.start).next().is_none() {
            self.due.clear();
            self.stage = Stage::Settled;
        }
    }

    fn add(&mut self, shapes: Vec<Shape>) {
        // So is the first run of code that was just compiled.
        let runs = if self.space.compiles { 2 } else { 1 };
        for local in shapes {
            let is_new = self.candidates.iter().all(|known| known.local != local);
            if is_new && self.planned + runs <= EXPLORING {
                self.candidates.push(Candidate { local, cost: None });
                self.due.extend(std::iter::repeat_n(local, runs));
                self.planned += runs;
            }
        }
    }

    /// Begins the next trial and returns its size, unless times are outstanding or no longer wanted.
    pub fn begin_trial(&mut self) -> Option<Shape> {
        let local = self.due.pop_front()?;
        self.running += 1;
        Some(local)
    }

    /// Notes that a trial has ended without a launch.
    pub fn cancel(&mut self) {
        self.running -= 1;
        self.planned = self.planned.saturating_sub(1);
        self.advance();
    }

    /// Notes the end of a trial, with its time per item if the driver has one.
    pub fn timed(&mut self, local: Shape, cost: Option<f64>) {
        self.running -= 1;
        let candidate = self.candidates.iter_mut().find(|each| each.local == local);
        if let (Some(candidate), Some(cost)) = (candidate, cost) {
            candidate.cost = Some(candidate.cost.map_or(cost, |least| least.min(cost)));
        }
        self.advance();
    }

    /// Notes that the best size has served a launch.
    pub fn confirm(&mut self) {
        if self.stage == Stage::Told {
            self.stage = Stage::Settled;
        }
    }

    /// Drops a size that the kernel's rules or the driver refused.
    pub fn reject(&mut self, local: Shape) {
        if self.stage == Stage::Settled {
            return;
        }
        if local == self.start {
            self.start = self.usual;
        }
        if self.stage == Stage::Told {
            self.begin();
        }
        let before = self.due.len();
        self.due.retain(|&due| due != local);
        self.planned = self.planned.saturating_sub(before - self.due.len());
        for candidate in &mut self.candidates {
            candidate.cost = candidate.cost.filter(|_| candidate.local != local);
        }
        self.advance();
    }

    fn advance(&mut self) {
        let is_idle = |search: &Self| search.due.is_empty() && search.running == 0;
        if self.stage == Stage::Exploring && is_idle(self) {
            let ranked = self.ranked();
            // Around the runner-up too, since one time is little to go by.
            for &local in ranked.iter().take(if self.resumed { 1 } else { 2 }) {
                if !self.space.compiles && self.due.is_empty() {
                    self.add(self.space.neighbours(local).collect());
                }
            }
            if self.due.is_empty() {
                self.stage = Stage::Final;
                let finalists = &ranked[..ranked.len().min(FINAL.0)];
                if finalists.len() > 1 {
                    self.due.extend(finalists.repeat(FINAL.1));
                }
            }
        }
        if self.stage == Stage::Final && is_idle(self) {
            self.start = self.best();
            self.stage = Stage::Settled;
        }
    }

    fn timed_candidates(&self) -> impl Iterator<Item = (f64, Shape)> {
        let candidates = self.candidates.iter();
        candidates.filter_map(|each| Some((each.cost?, each.local)))
    }

    fn ranked(&self) -> Vec<Shape> {
        let mut timed: Vec<_> = self.timed_candidates().collect();
        timed.sort_by(|a, b| a.0.total_cmp(&b.0));
        timed.into_iter().map(|(_, local)| local).collect()
    }

    pub fn best(&self) -> Shape {
        let fastest = self.timed_candidates().min_by(|a, b| a.0.total_cmp(&b.0));
        fastest.map_or(self.start, |(_, local)| local)
    }

    pub fn is_settled(&self) -> bool {
        self.stage == Stage::Settled
    }

    /// Notes that no launch will follow. A final that is cut short leaves little to gain.
    pub fn conclude(&mut self) {
        if self.stage == Stage::Final {
            self.due.clear();
            self.stage = Stage::Settled;
        }
    }

    /// What is worth keeping for another process.
    pub fn finding(&self) -> Option<Finding> {
        let settled = matches!(self.stage, Stage::Told | Stage::Settled);
        let local = self.best();
        (settled || self.timed_candidates().count() > 1).then_some(Finding { local, settled })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::device::{Device, DeviceKind};
    use crate::driver::Range;
    use crate::tuning::heuristic::Freedom;

    const USUAL: Shape = [32, 8, 1];

    fn on_a_gpu(rank: usize, earlier: Option<Finding>) -> Search {
        let mut device = Device::best().unwrap().info().clone();
        (device.kind, device.max_work_group_size) = (DeviceKind::Gpu, 1024);
        let asked = Range {
            rank,
            offset: [0; 3],
            global: [0, 1, 2].map(|axis| if axis < rank { 2001 } else { 1 }),
            local: [1; 3],
        };
        let space = Space::new(&device, vec![Freedom::any(false)], &asked);
        Search::new(space, USUAL, earlier)
    }

    /// A cost that grows with the distance from `best`.
    fn bowl(best: Shape, local: Shape) -> f64 {
        let steps = (0..3).map(|axis| best[axis].ilog2().abs_diff(local[axis].ilog2()).pow(2));
        f64::from(1 + steps.sum::<u32>())
    }

    /// Launches all that is due before any time comes in, and returns how many that was.
    fn round(search: &mut Search, best: Shape) -> usize {
        let mut launched = Vec::new();
        while let Some(local) = search.begin_trial() {
            launched.push(local);
        }
        for &local in &launched {
            search.timed(local, Some(bowl(best, local)));
        }
        launched.len()
    }

    #[test]
    fn the_best_of_any_bowl_is_found_within_four_dozen_launches() {
        let flat = (0..=10).flat_map(|x| (0..=10).map(move |y| (2, [1 << x, 1 << y, 1])));
        let deep = [(3, [16, 2, 8]), (3, [128, 2, 2]), (3, [4, 2, 64])];
        for (rank, best) in flat.chain(deep) {
            if (64..=1024).contains(&best.iter().product::<usize>()) {
                let (mut search, mut launches) = (on_a_gpu(rank, None), 0);
                while !search.is_settled() {
                    launches += round(&mut search, best);
                }
                assert_eq!(search.best(), best);
                assert!(launches <= 48, "{launches} for {best:?}");
            }
        }
    }

    #[test]
    fn processes_that_each_see_one_round_of_times_settle_between_them() {
        let (best, mut finding) = ([2, 256, 1], None);
        for _ in 0..8 {
            let mut search = on_a_gpu(2, finding);
            round(&mut search, best);
            search.conclude();
            finding = search.finding();
        }
        let settled = Finding {
            local: best,
            settled: true,
        };
        assert_eq!(finding, Some(settled));
    }
}
