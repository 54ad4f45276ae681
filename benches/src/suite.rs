//! The kernels of `suite.cl`: their sizes, and what the host works out for them.

use anyhow::Result;
use ocl_core_ext::{Kernel, Queue, kernels};

kernels!(pub unsafe mod k = "kernels/suite.cl");

pub const TEXT: &str = include_str!("../kernels/suite.cl");

/// The inputs of a launch, and its `w`, `h` and `d`.
#[derive(Clone, Copy)]
pub struct Inputs<'a> {
    pub a: &'a [f32],
    pub b: &'a [f32],
    pub sizes: [usize; 3],
}

pub struct Case {
    pub build: fn(&Queue) -> Result<Kernel>,
    pub rank: usize,
    /// On a GPU, on a CPU, and in a quick run. None has more elements than the transpose.
    pub sizes: [[usize; 3]; 3],
    /// The index that an item writes, and the value.
    pub expected: fn(Inputs<'_>, [usize; 3]) -> (usize, f32),
}

impl Inputs<'_> {
    fn index(&self, [x, y, z]: [usize; 3]) -> usize {
        (z * self.sizes[1] + y) * self.sizes[0] + x
    }

    /// The element of `a` at a distance from an item, or the nearest that exists.
    fn near(&self, item: [usize; 3], step: [isize; 3]) -> f32 {
        let along = |axis: usize| item[axis].saturating_add_signed(step[axis]);
        self.a[self.index([0, 1, 2].map(|axis| along(axis).min(self.sizes[axis] - 1)))]
    }

    /// Along an axis of one element, the neighbours cancel out.
    fn laplacian(self, item: [usize; 3]) -> (usize, f32) {
        let steps = [[1, 0, 0], [0, 1, 0], [0, 0, 1]];
        let pair = |step: [isize; 3]| self.near(item, step) + self.near(item, step.map(|n| -n));
        let around: f32 = steps.into_iter().map(pair).sum();
        (self.index(item), around - 6.0 * self.near(item, [0; 3]))
    }
}

macro_rules! build {
    ($kernel:ident) => {
        |queue| Ok(Kernel::clone(&*k::$kernel::new(queue)?))
    };
}

pub const LARGEST: [usize; 3] = [8191 * 8179, 2039 * 2053, 67 * 61];
const PLANE: [[usize; 3]; 3] = [[6007, 4001, 1], [2039, 1031, 1], [13, 7, 1]];
const VOLUME: [[usize; 3]; 3] = [[317, 311, 307], [131, 127, 113], [7, 5, 3]];

pub const CASES: [Case; 10] = [
    Case {
        build: build!(Pointwise),
        rank: 1,
        sizes: [[33_554_393, 1, 1], [4_000_037, 1, 1], [61, 1, 1]],
        expected: |Inputs { a, b, .. }, [x, ..]| (x, 2.0 * a[x] + b[x]),
    },
    Case {
        build: build!(ColumnSums),
        rank: 1,
        sizes: [[30_011, 2003, 1], [8009, 503, 1], [61, 7, 1]],
        expected: |Inputs { a, sizes, .. }, [x, ..]| {
            (x, (0..sizes[1]).map(|y| a[y * sizes[0] + x]).sum())
        },
    },
    Case {
        build: build!(Blend),
        rank: 2,
        sizes: PLANE,
        expected: |inputs, item| {
            let index = inputs.index(item);
            (index, 3.0 * inputs.a[index] + inputs.b[index])
        },
    },
    Case {
        build: build!(Transpose),
        rank: 2,
        sizes: [[8191, 8179, 1], [2039, 2053, 1], [67, 61, 1]],
        expected: |inputs, [x, y, _]| (x * inputs.sizes[1] + y, inputs.near([x, y, 0], [0; 3])),
    },
    Case {
        build: build!(Stencil),
        rank: 2,
        sizes: PLANE,
        expected: |inputs, item| inputs.laplacian(item),
    },
    Case {
        build: build!(ImageFilter),
        rank: 2,
        sizes: PLANE,
        expected: |inputs, item| {
            let step = |tap: usize| [tap as isize % 5 - 2, tap as isize / 5 - 2, 0];
            let taps = (0..25).map(|tap| inputs.b[tap] * inputs.near(item, step(tap)));
            (inputs.index(item), taps.sum())
        },
    },
    Case {
        build: build!(MatrixProduct),
        rank: 2,
        sizes: [[1021, 1019, 1031], [509, 503, 257], [13, 7, 5]],
        expected: |Inputs {
                       a,
                       b,
                       sizes: [w, _, d],
                   },
                   [x, y, _]| {
            (y * w + x, (0..d).map(|k| a[y * d + k] * b[k * w + x]).sum())
        },
    },
    Case {
        build: build!(Collatz),
        rank: 2,
        sizes: [[3001, 2003, 1], [1021, 509, 1], [13, 7, 1]],
        expected: |inputs, [x, y, _]| {
            let next = |&n: &usize| Some(if n % 2 == 1 { 3 * n + 1 } else { n / 2 });
            let orbit = std::iter::successors(Some(x / 8 + y / 8 + 1), next);
            let steps = orbit.take(100).take_while(|&n| n != 1).count();
            (inputs.index([x, y, 0]), steps as f32)
        },
    },
    Case {
        build: build!(Stencil3d),
        rank: 3,
        sizes: VOLUME,
        expected: |inputs, item| inputs.laplacian(item),
    },
    Case {
        build: build!(SwapAxes3d),
        rank: 3,
        sizes: VOLUME,
        expected: |inputs, [x, y, z]| {
            let [_, h, d] = inputs.sizes;
            ((x * h + y) * d + z, inputs.near([x, y, z], [0; 3]))
        },
    },
];
