//! Random launches of generated kernels.

use fastrand::Rng;
use ocl_core_ext::{Call, Local, Result};
use ocl_core_ext_compiler::contract::{Contract, Facts, NdRange};

use crate::rig::{memory, verdict};

/// The length of `sums`.
pub const SUMS: usize = 256;

/// The most elements that `out`, `in`, `bytes` and `scratch` are given.
const MOST: [usize; 4] = [1 << 16, 1 << 16, 1 << 18, 1 << 12];

#[derive(Clone, Debug)]
pub struct Launch {
    pub lengths: [usize; 4],
    pub scalars: (i32, i32, u32, i64),
    pub offset: [usize; 2],
    pub global: [usize; 2],
    pub local: [usize; 2],
}

impl Launch {
    pub fn random(rng: &mut Rng) -> Self {
        let mut small = || {
            if rng.u8(..8) == 0 {
                rng.i32(-3..2)
            } else {
                rng.i32(1..14)
            }
        };
        let (n, m) = (small(), small());
        let edges = [
            0,
            1,
            5,
            12,
            255,
            256,
            (1 << 31) - 1,
            1 << 31,
            (1 << 32) - 2,
            (1 << 32) + 3,
            -1,
            -7,
            i64::MAX,
        ];
        let mut any = || {
            if rng.bool() {
                rng.i64(..20).rem_euclid(20)
            } else {
                edges[rng.usize(..edges.len())]
            }
        };
        Self {
            lengths: MOST,
            scalars: (n, m, any() as u32, any()),
            offset: [(); 2].map(|()| if rng.u8(..4) == 0 { rng.usize(..6) } else { 0 }),
            global: [rng.usize(1..12), rng.usize(1..4)],
            local: [rng.usize(1..6), rng.usize(1..3)],
        }
    }

    pub fn is_accepted(&self, contract: &Contract) -> bool {
        self.is_accepted_with(contract, SUMS)
    }

    /// The same with another length of `sums`.
    pub fn is_accepted_with(&self, contract: &Contract, sums: usize) -> bool {
        let memory = |len: usize, size| memory(len as i128, size, 128);
        let ([out, input, bytes, scratch], (n, m, u, big)) = (self.lengths, self.scalars);
        let mut params = vec![
            memory(out, 4),
            memory(input, 4),
            memory(bytes, 1),
            memory(sums, 4),
        ];
        params.extend([n.into(), m.into(), u.into(), big.into()].map(Facts::integer));
        params.push(memory(scratch, 4));
        let seen = |axis: usize| match contract.rounding.is_grouped() {
            true => self.global[axis].next_multiple_of(self.local[axis]),
            false => self.global[axis],
        };
        let range = NdRange {
            rank: 2,
            offset: [self.offset[0], self.offset[1], 0],
            global: [seen(0), seen(1), 1],
            local: [self.local[0], self.local[1], 1],
        };
        verdict(contract, &params, &range).is_ok()
    }

    /// Makes each buffer the shortest that is accepted, so that a range one too narrow shows.
    pub fn tighten(&mut self, contract: &Contract) {
        for (buffer, most) in self.lengths.into_iter().enumerate() {
            let (mut refused, mut accepted) = (0, most);
            while accepted - refused > 1 {
                let middle = accepted.midpoint(refused);
                self.lengths[buffer] = middle;
                *if self.is_accepted(contract) {
                    &mut accepted
                } else {
                    &mut refused
                } = middle;
            }
            self.lengths[buffer] = accepted;
        }
    }

    /// What `in` and `bytes` hold.
    pub fn data(&self, rng: &mut Rng) -> (Vec<i32>, Vec<u8>) {
        let is_tame = rng.bool();
        let mut word = |_| match rng.u8(..4) {
            _ if is_tame => rng.i32(0..9),
            0 => [i32::MIN, i32::MAX, -1, 0, 50_000][rng.usize(..5)],
            1 => rng.i32(..),
            _ => rng.i32(-9..20),
        };
        let words = (0..self.lengths[1]).map(&mut word).collect();
        (
            words,
            (0..self.lengths[2])
                .map(|index| word(index) as u8)
                .collect(),
        )
    }

    /// Gives a call that has its buffers the rest, and runs it.
    pub fn run(&self, mut call: Call<'_>, has_scratch: bool) -> Result<()> {
        let (n, m, u, big) = self.scalars;
        call.set("n", n)?;
        call.set("m", m)?;
        call.set("u", u)?;
        call.set("big", big)?;
        if has_scratch {
            call.set("scratch", Local::new(self.lengths[3]))?;
        }
        call.offset(self.offset)
            .run(2, self.global, self.local, true)
    }
}

/// A number from the environment, for a longer or another run.
pub fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}
