//! What to try next, given the times so far: sizes, then kinds of variant, then sizes for the best of those, and a final.

use std::collections::VecDeque;

use super::recipe::Recipe;
use super::space::{Shape, Space};

/// The most launches before the variants, and before the final.
const EXPLORING: (usize, usize) = (36, 132);
/// How many choices are timed again, and how often each.
const FINAL: (usize, usize) = (4, 3);
/// How often on a CPU that has variants, where a short kernel takes twice as long whenever a thread wakes late.
const ROUNDS_ON_HOST: usize = 12;
/// A variant must be this much faster than the plain entry.
const HANDICAP: f64 = 1.03;
/// The times of one choice count as noisy if they differ by more than this factor.
const NOISE: f64 = 1.25;

/// A local size, and a kind of variant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Choice {
    pub local: Shape,
    pub recipe: Recipe,
}

impl Choice {
    fn plain(local: Shape) -> Self {
        Self {
            local,
            recipe: Recipe::PLAIN,
        }
    }
}

/// The best choice so far.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Finding {
    pub local: Shape,
    /// None unless the search has come to the variants.
    pub recipe: Option<Recipe>,
    /// Whether the search has ended.
    pub settled: bool,
    /// Whether its times scattered so much that it is to be made again.
    pub is_noisy: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Stage {
    /// An earlier process settled it, and no launch has borne that out yet.
    Told,
    Sizes,
    /// It waits to hear which kinds of variant there are.
    Asking,
    Recipes,
    SizesOfVariants,
    Final,
    Settled,
}

struct Candidate {
    choice: Choice,
    /// The least time per item, since a cold run or a busy device can only add to it.
    cost: Option<f64>,
    /// The greatest, of the runs that were not cold.
    worst: f64,
    /// Whether its next run is its first of code that was just built.
    is_cold: bool,
}

impl Candidate {
    fn score(&self) -> Option<f64> {
        let is_plain = self.choice.recipe == Recipe::PLAIN;
        Some(self.cost? * if is_plain { 1.0 } else { HANDICAP })
    }
}

pub(super) struct Search {
    space: Space,
    stage: Stage,
    /// What an earlier process found, as far as this search goes on from there.
    earlier: Option<Finding>,
    /// The choice to use until one has a time.
    start: Choice,
    /// The library's own size.
    usual: Shape,
    is_noisy: bool,
    /// The choice that is under review.
    reviewed: Option<Choice>,
    candidates: Vec<Candidate>,
    due: VecDeque<Choice>,
    /// The trials that were made due so far, less those dropped.
    planned: usize,
    /// The trials that have begun, and have no time yet.
    running: usize,
}

impl Search {
    pub fn new(space: Space, usual: Shape, earlier: Option<Finding>) -> Self {
        let told =
            earlier.filter(|own| own.settled && (own.recipe.is_some() || !space.has_recipes));
        let mut search = Self {
            space,
            stage: Stage::Told,
            earlier,
            start: Choice {
                local: earlier.map_or(usual, |finding| finding.local),
                recipe: told.and_then(|own| own.recipe).unwrap_or(Recipe::PLAIN),
            },
            usual,
            is_noisy: told.is_some_and(|own| own.is_noisy),
            reviewed: None,
            candidates: Vec::new(),
            due: VecDeque::new(),
            planned: 0,
            running: 0,
        };
        if told.is_none() {
            search.begin();
        }
        search
    }

    /// Whether the size was settled by a release that knew no variants, and so stays.
    fn keeps_size(&self) -> bool {
        self.earlier.is_some_and(|finding| finding.settled)
    }

    fn begin(&mut self) {
        (self.stage, self.planned) = (Stage::Sizes, 0);
        self.candidates.clear();
        let start = self.start.local;
        let mut shapes = vec![start, self.usual];
        match self.earlier {
            Some(finding) if finding.settled || finding.recipe.is_some() => shapes.truncate(1),
            Some(_) if !self.space.compiles => shapes.extend(self.space.neighbours(start)),
            _ => shapes.extend(self.space.seeds()),
        }
        self.add(Recipe::PLAIN, shapes);
        if self.candidates.len() == 1
            && self.space.neighbours(start).next().is_none()
            && !self.space.has_recipes
        {
            self.due.clear();
            self.stage = Stage::Settled;
        }
    }

    fn add(&mut self, recipe: Recipe, shapes: impl IntoIterator<Item = Shape>) {
        let limit = if self.stage == Stage::Sizes {
            EXPLORING.0
        } else {
            EXPLORING.1
        };
        for local in shapes {
            let (choice, known) = (Choice { local, recipe }, || {
                self.candidates.iter().map(|own| own.choice)
            });
            let is_cold = self.space.compiles || known().all(|own| own.recipe != recipe);
            let runs = 1 + usize::from(is_cold);
            if known().all(|own| own != choice) && self.planned + runs <= limit {
                self.candidates.push(Candidate {
                    choice,
                    cost: None,
                    worst: 0.0,
                    is_cold,
                });
                self.due.extend(std::iter::repeat_n(choice, runs));
                self.planned += runs;
            }
        }
    }

    /// The kinds of variant to try, if it waits for [`offer`](Self::offer).
    pub fn wants_recipes(&self) -> Option<Vec<Recipe>> {
        (self.stage == Stage::Asking).then(|| self.space.recipes())
    }

    /// Tells which kinds of variant there are.
    pub fn offer(&mut self, recipes: &[Recipe]) {
        self.stage = Stage::Recipes;
        let best = self.best().local;
        for &recipe in recipes {
            // No group that spans a whole row lies far from the borders.
            let compact = self
                .space
                .compact()
                .filter(|_| recipe.interior && !self.keeps_size());
            self.add(recipe, [compact.unwrap_or(best)]);
        }
        self.advance();
    }

    /// The trials that wait for a launch, in order.
    pub fn due(&self) -> impl Iterator<Item = Choice> {
        self.due.iter().copied()
    }

    /// Begins the first of them.
    pub fn begin_trial(&mut self) -> Option<Choice> {
        let choice = self.due.pop_front()?;
        self.running += 1;
        Some(choice)
    }

    /// Notes that a trial has ended without a launch.
    pub fn cancel(&mut self) {
        self.running -= 1;
        self.planned = self.planned.saturating_sub(1);
        self.advance();
    }

    /// Notes the end of a trial, with its time per item if the driver has one.
    pub fn timed(&mut self, choice: Choice, cost: Option<f64>) {
        self.running -= 1;
        let candidate = self
            .candidates
            .iter_mut()
            .find(|each| each.choice == choice);
        if let (Some(candidate), Some(cost)) = (candidate, cost) {
            candidate.cost = Some(candidate.cost.map_or(cost, |least| least.min(cost)));
            if !std::mem::take(&mut candidate.is_cold) {
                candidate.worst = candidate.worst.max(cost);
            }
        }
        self.advance();
    }

    /// Notes that the best choice has served a launch.
    pub fn confirm(&mut self) {
        if self.stage == Stage::Told {
            self.stage = Stage::Settled;
        }
    }

    /// Drops the choices that the kernel's rules, the driver or its compiler refused.
    pub fn reject(&mut self, is_refused: impl Fn(Choice) -> bool) {
        if self.stage == Stage::Settled {
            return;
        }
        if is_refused(self.start) {
            (self.start, self.earlier) = (Choice::plain(self.usual), None);
            if self.stage == Stage::Told
                || (self.stage == Stage::Sizes && self.candidates.len() == 1)
            {
                self.begin();
            }
        }
        let before = self.due.len();
        self.due.retain(|&due| !is_refused(due));
        self.planned = self.planned.saturating_sub(before - self.due.len());
        for candidate in &mut self.candidates {
            candidate.cost = candidate.cost.filter(|_| !is_refused(candidate.choice));
        }
        self.advance();
    }

    fn advance(&mut self) {
        while self.due.is_empty() && self.running == 0 {
            let stage = self.stage;
            self.stage = match stage {
                Stage::Sizes | Stage::SizesOfVariants if self.climb() => return,
                Stage::Sizes if self.space.has_recipes => Stage::Asking,
                Stage::Recipes => {
                    self.survey_variants();
                    Stage::SizesOfVariants
                }
                Stage::Sizes | Stage::SizesOfVariants => {
                    let finalists = self.finalists();
                    let rounds = match self.space.compiles && self.space.has_recipes {
                        true => ROUNDS_ON_HOST,
                        false => FINAL.1,
                    };
                    if finalists.len() > 1 {
                        self.due.extend(finalists.repeat(rounds));
                    }
                    Stage::Final
                }
                Stage::Final => return self.settle(),
                Stage::Told | Stage::Asking | Stage::Settled => return,
            };
        }
    }

    /// Makes the sizes next to the best due, and returns whether there are any.
    fn climb(&mut self) -> bool {
        let is_over = |finding: Finding| {
            finding.settled || (finding.recipe.is_some() && self.stage == Stage::Sizes)
        };
        if self.space.compiles || self.earlier.is_some_and(is_over) {
            return false;
        }
        // Around the runner-up too, since one time is little to go by.
        for choice in self
            .ranked()
            .into_iter()
            .take(if self.earlier.is_some() { 1 } else { 2 })
        {
            if self.due.is_empty() {
                self.add(
                    choice.recipe,
                    Vec::from_iter(self.space.neighbours(choice.local)),
                );
            }
        }
        !self.due.is_empty()
    }

    /// Makes the seeds due for the best kinds of variant.
    fn survey_variants(&mut self) {
        let count = match self.space.compiles {
            _ if self.keeps_size() => 0,
            true => 1,
            false => 4,
        };
        let ranked = self
            .ranked()
            .into_iter()
            .filter(|own| own.recipe != Recipe::PLAIN);
        for choice in ranked.take(count) {
            self.add(choice.recipe, Vec::from_iter(self.space.seeds()));
        }
    }

    /// The fastest choices, and the fastest plain one.
    fn finalists(&self) -> Vec<Choice> {
        let ranked = self.ranked();
        let plain = ranked.iter().position(|own| own.recipe == Recipe::PLAIN);
        let places = ranked.into_iter().enumerate();
        let finalists = places.filter(|&(place, _)| place < FINAL.0 || Some(place) == plain);
        finalists.map(|(_, choice)| choice).collect()
    }

    fn settle(&mut self) {
        let (finalists, best) = (self.finalists(), self.best());
        let scatters = |each: &&Candidate| {
            finalists.contains(&each.choice)
                && each.cost.is_some_and(|least| each.worst > least * NOISE)
        };
        let scattered = self.candidates.iter().filter(scatters).count();
        // Two searches that agree were not misled.
        self.is_noisy = 2 * scattered > finalists.len() && self.reviewed != Some(best);
        (self.start, self.stage) = (best, Stage::Settled);
    }

    fn scores(&self) -> impl Iterator<Item = (f64, Choice)> {
        let candidates = self.candidates.iter();
        candidates.filter_map(|each| Some((each.score()?, each.choice)))
    }

    fn ranked(&self) -> Vec<Choice> {
        let mut timed: Vec<_> = self.scores().collect();
        timed.sort_by(|a, b| a.0.total_cmp(&b.0));
        timed.into_iter().map(|(_, choice)| choice).collect()
    }

    pub fn best(&self) -> Choice {
        let fastest = self.scores().min_by(|a, b| a.0.total_cmp(&b.0));
        fastest.map_or(self.start, |(_, choice)| choice)
    }

    /// Whether its trials run on the host's own processors.
    pub fn is_on_host(&self) -> bool {
        self.space.compiles
    }

    pub fn is_settled(&self) -> bool {
        self.stage == Stage::Settled
    }

    /// Whether it has settled on a choice that is to be reviewed.
    pub fn is_in_doubt(&self) -> bool {
        self.is_noisy && self.is_settled()
    }

    /// Notes that the variants are others from now on, so that their times may no longer hold.
    pub fn doubt_variants(&mut self) {
        self.is_noisy |= self.best().recipe != Recipe::PLAIN;
    }

    /// Searches again from the start, with none of the times so far.
    pub fn review(&mut self) {
        (self.reviewed, self.earlier) = (Some(self.start), None);
        self.begin();
    }

    /// Notes that no launch will follow. A final that is cut short leaves little to gain.
    pub fn conclude(&mut self) {
        if self.stage == Stage::Final {
            self.due.clear();
            self.settle();
        }
    }

    /// What is worth keeping for another process.
    pub fn finding(&self) -> Option<Finding> {
        let settled = matches!(self.stage, Stage::Told | Stage::Settled);
        if !settled && self.keeps_size() {
            return self.earlier;
        }
        let Choice { local, recipe } = self.best();
        let has_sizes = settled || self.stage > Stage::Sizes;
        (has_sizes || self.scores().count() > 1).then_some(Finding {
            local,
            recipe: (has_sizes && self.space.has_recipes).then_some(recipe),
            settled,
            is_noisy: settled && self.is_noisy,
        })
    }
}

#[cfg(test)]
mod tests;
