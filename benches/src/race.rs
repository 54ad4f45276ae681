//! Timing contenders in alternating rounds, so that a drift of the machine reaches all alike.

use std::time::Instant;

use anyhow::{Context, Result};

use crate::rig::Rig;

type Turn<'a> = Box<dyn FnMut() -> Result<f64> + 'a>;

pub struct Race<'a> {
    work: String,
    contenders: Vec<(&'static str, Turn<'a>)>,
}

/// Each contender's seconds in each round.
pub struct Times {
    pub work: String,
    pub seconds: Vec<(&'static str, Vec<f64>)>,
}

impl<'a> Race<'a> {
    pub fn new(work: impl Into<String>) -> Self {
        Self {
            work: work.into(),
            contenders: Vec::new(),
        }
    }

    /// `turn` does the work, and returns the seconds that count.
    pub fn enter(&mut self, name: &'static str, turn: impl FnMut() -> Result<f64> + 'a) {
        self.contenders.push((name, Box::new(turn)));
    }

    /// Runs a round that warms up, and then so many that count.
    pub fn run(mut self, rig: &Rig, rounds: usize) -> Result<Times> {
        let mut order = Vec::from_iter(0..self.contenders.len());
        let names = self.contenders.iter().map(|(name, _)| (*name, Vec::new()));
        let mut seconds = Vec::from_iter(names);
        let mut rng = fastrand::Rng::with_seed(1);
        for round in 0..=rounds {
            let message = format!("{}: round {round} of {rounds}", self.work);
            rig.progress.set_message(message);
            // What one contender leaves behind, such as cold caches, is not always to hit the same other.
            rng.shuffle(&mut order);
            for &index in &order {
                let (name, turn) = &mut self.contenders[index];
                let time = turn().with_context(|| format!("{}: {name}", self.work))?;
                seconds[index].1.extend((round > 0).then_some(time));
            }
        }
        Ok(Times {
            work: self.work,
            seconds,
        })
    }
}

impl Times {
    pub fn of(&self, name: &str) -> &[f64] {
        let found = self.seconds.iter().find(|(entered, _)| *entered == name);
        &found.expect("a contender of this race").1
    }
}

/// The geometric mean of several races, round by round.
pub fn geometric_mean(all: &[Times], names: &[&'static str]) -> Times {
    let mean = |&name: &&'static str| {
        let logarithms = |round: usize| all.iter().map(move |times| times.of(name)[round].ln());
        let rounds = 0..all[0].of(name).len();
        let means = rounds.map(|round| (logarithms(round).sum::<f64>() / all.len() as f64).exp());
        (name, means.collect())
    };
    Times {
        work: "Geometric mean of these".into(),
        seconds: names.iter().map(mean).collect(),
    }
}

pub fn seconds(work: impl FnOnce() -> Result<()>) -> Result<f64> {
    let start = Instant::now();
    work()?;
    Ok(start.elapsed().as_secs_f64())
}

/// A turn that repeats `step` for a few milliseconds and then waits, and gives the time of one step.
pub fn repeating(
    mut step: impl FnMut() -> Result<()>,
    finish: impl Fn() -> Result<()>,
) -> impl FnMut() -> Result<f64> {
    rotating(1, move |_| step(), finish)
}

/// As [`repeating`], where each turn gives `step` the next index below `places`.
pub fn rotating(
    places: usize,
    mut step: impl FnMut(usize) -> Result<()>,
    finish: impl Fn() -> Result<()>,
) -> impl FnMut() -> Result<f64> {
    let (mut count, mut place) = (1, 0);
    move || {
        let all = seconds(|| {
            (0..count)
                .try_for_each(|_| step(place))
                .and_then(|()| finish())
        })?;
        place = (place + 1) % places;
        let each = all / f64::from(count);
        count = ((0.005 / each) as u32).clamp(1, 500);
        Ok(each)
    }
}

/// The first quartile, the median and the third quartile.
pub fn quartiles(values: impl IntoIterator<Item = f64>) -> [f64; 3] {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    let last = values.len() - 1;
    [last / 4, values.len() / 2, last - last / 4].map(|index| values[index])
}
