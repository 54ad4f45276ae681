//! What every contender computes, from what, and what Rust's own iterators and sorts make of it.

use std::iter::repeat_with;
use std::mem::replace;

/// The condition of `select`, which half of the keys meet.
pub const CONDITION: &str = "v < 0x80000000u";

#[derive(Clone, Copy, PartialEq)]
pub enum Work {
    Sum,
    Dot,
    Min,
    Max,
    Reduce,
    InclusiveScan,
    ExclusiveScan,
    Select,
    Sort,
    SortByKey,
}

impl Work {
    pub const ALL: [Self; 10] = [
        Self::Sum,
        Self::Dot,
        Self::Min,
        Self::Max,
        Self::Reduce,
        Self::InclusiveScan,
        Self::ExclusiveScan,
        Self::Select,
        Self::Sort,
        Self::SortByKey,
    ];

    /// The name of our call, by which the peers know it too.
    pub fn name(self) -> &'static str {
        match self {
            Self::Sum => "sum",
            Self::Dot => "dot",
            Self::Min => "min",
            Self::Max => "max",
            Self::Reduce => "reduce",
            Self::InclusiveScan => "inclusive_scan",
            Self::ExclusiveScan => "exclusive_scan",
            Self::Select => "select",
            Self::Sort => "sort",
            Self::SortByKey => "sort_by_key",
        }
    }
}

/// What some runs of a work gave.
pub struct Outcome {
    /// The median, each from the call until the device is idle.
    pub seconds: f64,
    /// The bits of the last result. Values follow their keys.
    pub words: Vec<u32>,
}

pub struct Inputs {
    pub keys: Vec<u32>,
    pub values: Vec<u32>,
    /// For `sum` and `dot`. Each is 1 or −1, so that any order of adding gives the same bits.
    pub x: Vec<f32>,
    pub y: Vec<f32>,
}

impl Inputs {
    pub fn new(len: usize) -> Self {
        let mut random = fastrand::Rng::with_seed(1);
        let keys = repeat_with(|| random.u32(..)).take(len).collect();
        let mut signs = repeat_with(|| if random.bool() { 1.0 } else { -1.0 });
        Self {
            keys,
            values: (0..len as u32).collect(),
            x: signs.by_ref().take(len).collect(),
            y: signs.take(len).collect(),
        }
    }

    pub fn expected(&self, work: Work) -> Vec<u32> {
        let (keys, products) = (self.keys.iter().copied(), self.x.iter().zip(&self.y));
        match work {
            Work::Sum => vec![self.x.iter().sum::<f32>().to_bits()],
            Work::Dot => vec![products.map(|(x, y)| x * y).sum::<f32>().to_bits()],
            Work::Min => Vec::from_iter(keys.min()),
            Work::Max => Vec::from_iter(keys.max()),
            Work::Reduce => vec![keys.fold(0, |a, b| a ^ b)],
            Work::InclusiveScan => Vec::from_iter(keys.scan(0u32, |sum, key| {
                *sum = sum.wrapping_add(key);
                Some(*sum)
            })),
            Work::ExclusiveScan => Vec::from_iter(
                keys.scan(0u32, |sum, key| Some(replace(sum, sum.wrapping_add(key)))),
            ),
            Work::Select => keys.filter(|&key| key < 1 << 31).collect(),
            Work::Sort => {
                let mut keys = self.keys.clone();
                keys.sort_unstable();
                keys
            }
            Work::SortByKey => {
                let mut pairs = Vec::from_iter(keys.zip(self.values.iter().copied()));
                pairs.sort_by_key(|&(key, _)| key);
                let (keys, values): (Vec<_>, Vec<_>) = pairs.into_iter().unzip();
                [keys, values].concat()
            }
        }
    }
}
