//! The local sizes that a search may try: where it starts, and what lies next to a size.

use super::heuristic::Freedom;
use super::recipe::Recipe;
use crate::device::{DeviceInfo, DeviceKind};
use crate::driver::Range;

pub(super) type Shape = [usize; 3];

/// Per number of dimensions, shapes that lie far apart. No one of them suits all kernels.
const GPU_SEEDS: [&[Shape]; 3] = [
    &[[128, 1, 1], [256, 1, 1], [512, 1, 1], [1024, 1, 1]],
    &[
        [256, 1, 1],
        [128, 4, 1],
        [64, 4, 1],
        [32, 4, 1],
        [32, 16, 1],
        [16, 16, 1],
        [8, 32, 1],
        [4, 64, 1],
    ],
    &[
        [256, 1, 1],
        [64, 4, 1],
        [64, 1, 4],
        [32, 8, 1],
        [32, 4, 4],
        [16, 4, 4],
        [8, 32, 1],
        [8, 1, 32],
    ],
];

/// Few, since PoCL compiles a kernel anew for each.
const CPU_SEEDS: [&[Shape]; 3] = [
    &[[4096, 1, 1], [512, 1, 1], [64, 1, 1]],
    &[[256, 4, 1], [64, 16, 1], [16, 16, 1], [8, 128, 1]],
    &[[128, 8, 1], [64, 4, 4], [16, 8, 8], [16, 1, 16]],
];

pub(super) struct Space {
    /// What each alternative of `//@ local` allows.
    alternatives: Vec<Freedom>,
    rank: usize,
    global: [usize; 3],
    /// The items of the least group that is worth a launch, and of the greatest that the device has.
    items: (usize, usize),
    /// Whether each new size costs a run of the compiler.
    pub compiles: bool,
    /// Whether the kernel has variants to try.
    pub has_recipes: bool,
}

impl Space {
    pub fn new(
        device: &DeviceInfo,
        alternatives: Vec<Freedom>,
        asked: &Range,
        has_recipes: bool,
    ) -> Self {
        Self {
            alternatives,
            rank: asked.rank,
            global: asked.global,
            items: (32, device.max_work_group_size),
            compiles: device.kind == DeviceKind::Cpu,
            has_recipes,
        }
    }

    /// The kinds of variant that are worth a try.
    pub fn recipes(&self) -> Vec<Recipe> {
        let items: &[u8] = if self.compiles {
            &[1, 4]
        } else {
            &[1, 2, 4, 8, 16]
        };
        let with = |items, interior, batches| Recipe {
            items,
            constants: true,
            interior,
            batches,
        };
        let mut recipes = Vec::new();
        for &items in items {
            recipes.extend([with(items, false, false), with(items, true, false)]);
        }
        if !self.compiles {
            recipes.push(with(1, false, true));
        }
        recipes
    }

    /// A shape of which few groups touch a border of the range.
    pub fn compact(&self) -> Option<Shape> {
        let width = if self.compiles {
            (self.global[0] / 32).next_power_of_two().clamp(16, 512)
        } else {
            32
        };
        let wish = if self.rank == 1 {
            [width.max(256), 1, 1]
        } else {
            [width, 4, 1]
        };
        Some(self.fit(self.alternatives.first()?, wish))
    }

    /// Every alternative, in each of the shapes that it can take of the seeds.
    pub fn seeds(&self) -> impl Iterator<Item = Shape> {
        let seeds = if self.compiles { CPU_SEEDS } else { GPU_SEEDS }[self.rank - 1];
        let shapes = seeds.iter().flat_map(move |&seed| {
            let alternatives = self.alternatives.iter();
            alternatives.map(move |freedom| self.fit(freedom, seed))
        });
        shapes.filter(|&shape| items(shape) <= self.items.1)
    }

    /// The shapes with one axis doubled or halved, and those with one of each. In one dimension, also half as many again.
    pub fn neighbours(&self, shape: Shape) -> impl Iterator<Item = Shape> {
        let axes = || [None].into_iter().chain((0..self.rank).map(Some));
        let moves = axes().flat_map(move |up| axes().map(move |down| (up, down)));
        let moved = moves
            .filter(|(up, down)| up != down)
            .map(move |(up, down)| {
                [0, 1, 2].map(|axis| match Some(axis) {
                    axis_up if axis_up == up => shape[axis].saturating_mul(2),
                    axis_down if axis_down == down => shape[axis].div_ceil(2),
                    _ => shape[axis],
                })
            });
        // Where groups are few, it matters how evenly they fall on the compute units.
        let between =
            (self.rank == 1 && shape[0].is_power_of_two()).then(|| [shape[0] / 2 * 3, 1, 1]);
        let allowed = moved.chain(between).filter_map(|wish| {
            let freedom = self.alternatives.iter().find(|each| each.admits(wish))?;
            Some(self.fit(freedom, wish))
        });
        allowed.filter(|&shape| (self.items.0..=self.items.1).contains(&items(shape)))
    }

    /// A free axis is no wider than it takes to cover the range.
    fn fit(&self, freedom: &Freedom, wish: Shape) -> Shape {
        let cover = self.global.map(usize::checked_next_power_of_two);
        let wish = [0, 1, 2].map(|axis| wish[axis].min(cover[axis].unwrap_or(usize::MAX)));
        freedom.fit(self.global, wish.map(|size| size.min(self.items.1)))
    }
}

fn items(shape: Shape) -> usize {
    shape.into_iter().fold(1, usize::saturating_mul)
}
