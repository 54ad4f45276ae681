//! Whether any ordinary launch meets a condition, judged by trying a fixed set of small ones.
//!
//! This decides only between a test on the device and a check at each launch, so a wrong
//! answer costs time and never safety.

use super::condition::Condition;
use crate::bounds::symbols::Symbols;
use crate::contract::{Contract, Facts, NdRange, RangeTest, Role};

/// How many launches are tried.
const LAUNCHES: usize = 160;

/// The values that the first launches give every integer argument, and that later ones mix.
const VALUES: [i128; 14] = [16, 2, 64, 4, 1, 0, 256, 8, 3, 32, 1024, 12, 100, -1];

const BUFFER_BYTES: i128 = 1 << 28;
const LOCAL_BYTES: i128 = 1 << 16;

/// One launch, with the value of every step made so far.
struct Launch {
    args: Vec<Facts>,
    range: NdRange,
    /// Whether no argument is so small as to cancel or empty what it scales.
    is_generic: bool,
    values: Vec<i128>,
}

/// The launches of one kernel, made as they are needed.
pub struct Launches<'a> {
    contract: &'a Contract,
    axes: [bool; 3],
    made: Vec<Launch>,
    seed: u64,
}

impl<'a> Launches<'a> {
    pub fn new(contract: &'a Contract, axes: [bool; 3]) -> Self {
        Self {
            contract,
            axes,
            made: Vec::new(),
            seed: 1,
        }
    }

    /// Whether a launch reaches the code and fits. One that turns a value from memory into nothing,
    /// by a factor or a count of 0, does not count.
    pub fn can_meet(
        &mut self,
        condition: &Condition,
        is_loaded: bool,
        symbols: &mut Symbols,
    ) -> bool {
        let [_, low, high, least, most] = condition.numbers().map(|number| number.as_int());
        let is_hopeless = condition.range.iter().any(|end| end.is_unknown())
            || matches!((low, least), (Some(low), Some(least)) if low < least)
            || matches!((high, most), (Some(high), Some(most)) if high > most);
        if is_hopeless {
            return false;
        }
        let test = RangeTest::new(
            condition
                .numbers()
                .map(|number| symbols.formulas.slot(number)),
        );
        let (mut is_reached, mut would_fit) = (false, false);
        for index in 0..LAUNCHES {
            if index == self.made.len() {
                let launch = self.make(index);
                self.made.push(launch);
            }
            let Launch {
                args,
                range,
                is_generic,
                values,
            } = &mut self.made[index];
            if is_loaded && !*is_generic {
                continue;
            }
            let known = values.len();
            let property = |index: usize, property| args[index].get(property);
            for step in &symbols.formulas.steps()[known..] {
                values.push(step.evaluate(property, |size, axis| range.size(size, axis), values));
            }
            symbols.spend((values.len() - known) / 64);
            match (test.is_reached(values), test.fits(values)) {
                (true, true) => return true,
                (reached, fits) => {
                    (is_reached, would_fit) = (is_reached || reached, would_fit || fits)
                }
            }
        }
        // Code that only special arguments reach is left to the launches that give them.
        !is_reached && (would_fit || !is_loaded)
    }

    fn pick(&mut self, count: usize) -> usize {
        self.seed = self
            .seed
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1_442_695_040_888_963_407);
        (self.seed >> 33) as usize % count
    }

    fn make(&mut self, index: usize) -> Launch {
        let (contract, is_even) = (self.contract, index < VALUES.len());
        let is_generic = if is_even {
            VALUES[index] >= 2
        } else {
            index.is_multiple_of(2)
        };
        let integer = |launches: &mut Self| match VALUES[if is_even {
            index
        } else {
            launches.pick(VALUES.len())
        }] {
            value if is_generic => value.max(2),
            value => value,
        };
        let args = (0..contract.input_count()).map(|index| match contract.input(index).1 {
            Role::Integer(scalar, _) => {
                let (least, most) = scalar.range().unwrap_or_default();
                let lanes = [(); 4].map(|()| integer(self).clamp(least, most));
                Facts::Integer { lanes }
            }
            Role::Buffer { element, .. } => memory(BUFFER_BYTES, element, 512),
            Role::Local(element) => memory(LOCAL_BYTES, element, element as i128),
            Role::Image => Facts::Image {
                extent: [if is_even { 4096 } else { 16 << self.pick(11) }; 3],
            },
            Role::Sampler => Facts::Sampler { confinement: 2 },
            Role::Value(_) => Facts::Opaque,
        });
        let args = args.collect();
        let [mut offset, mut global, mut local] = [[0; 3], [1; 3], [1; 3]];
        for axis in 0..3 {
            if self.axes[axis] {
                local[axis] = if is_even {
                    4
                } else {
                    2 << self.pick([8, 5, 3][axis])
                };
                offset[axis] = if index >= LAUNCHES - 16 {
                    1 << self.pick(8)
                } else {
                    0
                };
            }
            local[axis] = contract
                .required_local
                .map_or(local[axis], |required| required[axis].max(1));
            let groups = if !self.axes[axis] {
                1
            } else if is_even {
                2
            } else {
                1 << self.pick(4)
            };
            global[axis] = local[axis].saturating_mul(groups);
        }
        let last_axis = self.axes.iter().rposition(|&used| used);
        let rank = last_axis.map_or(1, |axis| axis + 1);
        Launch {
            args,
            range: NdRange {
                rank,
                offset,
                global,
                local,
            },
            is_generic,
            values: Vec::new(),
        }
    }
}

fn memory(bytes: i128, element: usize, alignment: i128) -> Facts {
    let len = bytes / element.max(1) as i128;
    Facts::Memory {
        len,
        bytes,
        alignment,
    }
}
