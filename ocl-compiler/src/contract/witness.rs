//! Tells a launch that certainly leaves its memory from one whose ranges are only too wide.
//!
//! A witness is an item, a round of each loop and the values of masked data, for which every test on
//! the way to an access passes and the access is outside. Not finding one proves nothing.

use super::bounds::{Bounds, Subject};
use super::evaluator::Evaluator;
use super::explain::out_of_bounds;
use super::facts::NdRange;
use super::finding::Finding;
use super::kernel::Contract;
use super::step::{Calc, Operation, Slot, Step};

/// How many steps the searches of one launch may evaluate, which is about a millisecond.
const BUDGET: usize = 200_000;

/// Each condition of a kernel's proof, with the means to look for a witness against it.
#[derive(Clone, Debug, Default)]
pub struct Witnesses {
    pub(crate) bounds: Bounds,
    /// One for each check.
    pub(crate) witnesses: Vec<Witness>,
}

/// One use of an access, as a function of some unknowns.
#[derive(Clone, Debug)]
pub(crate) struct Witness {
    pub steps: Vec<Step>,
    /// In the order of their slots.
    pub unknowns: Vec<Unknown>,
    /// 0 if the use certainly happens, and the more negative the further it is from that.
    pub reach: Slot,
    /// What the check has the range of, and how far past that the use goes.
    pub value: Slot,
    pub extent: i128,
    /// Whether a launch may rightly fail the check, and the values of all witnesses are then wrong.
    pub is_premise: bool,
}

/// A step whose value the search chooses.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Unknown {
    pub slot: Slot,
    /// Its least and greatest value, which the launch fixes.
    pub ends: [Slot; 2],
    pub is_loaded: bool,
}

/// Why a launch is refused.
#[derive(Clone, Debug)]
pub struct Overrun {
    /// A whole sentence.
    pub message: String,
    /// The access, if it is one that leaves its memory.
    pub finding: Option<Finding>,
}

impl Witnesses {
    /// What is certainly wrong with the launch that `evaluator` checked last, whose kernel sees `range`.
    pub fn search(
        &self,
        contract: &Contract,
        evaluator: &Evaluator,
        range: &NdRange,
    ) -> Option<Overrun> {
        let evaluate = |step: &Step, values: &[i128]| {
            step.evaluate(
                |index, property| evaluator.property(index, property),
                |size, axis| range.size(size, axis),
                values,
            )
        };
        let (mut values, mut budget) = (Vec::with_capacity(self.bounds.steps.len()), BUDGET);
        for step in &*self.bounds.steps {
            values.push(evaluate(step, &values));
        }
        let checks = self.bounds.checks.iter().zip(&self.witnesses);
        let mut failing =
            checks.filter(|(check, _)| check.test.is_reached(&values) && !check.test.fits(&values));
        if failing.clone().any(|(_, witness)| witness.is_premise) {
            return None;
        }
        failing.find_map(|(check, witness)| {
            let tested @ [_, low, high, min, max] =
                check.test.slots().map(|slot| values[slot as usize]);
            let mut search = Search {
                witness,
                evaluate: &evaluate,
                values: Vec::new(),
                budget: &mut budget,
            };
            let is_outside = |&value: &i128| {
                // A `size_t` index wraps, so one that no 64 bits hold may have come back.
                let value = match check.subject {
                    Subject::Memory(_, element) if element > 0 => {
                        let period = (element as i128) << 64;
                        let is_held = (-period / 2..period).contains(&value);
                        if is_held {
                            value
                        } else {
                            value.rem_euclid(period)
                        }
                    }
                    _ => value,
                };
                value < min || value.saturating_add(witness.extent) > max
            };
            // A search through data may stick far from its own side, at a value that the data need never have.
            let has_data = witness.unknowns.iter().any(|each| each.is_loaded);
            let value = [(1, high), (-1, low)].into_iter().find_map(|(sign, end)| {
                let is_on_side = |&value: &i128| !has_data || (value < min) == (sign < 0);
                (search.extreme(sign, end).filter(is_on_side)).filter(is_outside)
            })?;
            let message = out_of_bounds(&contract.name, check, tested);
            let last = if value < min {
                value
            } else {
                value + witness.extent - 1
            };
            let place = match check.subject {
                Subject::Memory(_, element) => {
                    Some((last.div_euclid(element as i128), max / element as i128))
                }
                Subject::Pixels(..) => Some((value, max)),
                Subject::Subscript => Some((value, max + 1)),
                Subject::Alignment(..) | Subject::Value | Subject::Fault => None,
            };
            let finding =
                place
                    .zip(check.at.rsplit_once(':'))
                    .map(|((index, length), (file, line))| Finding {
                        message: message.clone(),
                        name: check.name.to_string(),
                        file: file.into(),
                        line: line.parse().unwrap_or_default(),
                        index,
                        length: length as usize,
                    });
            Some(Overrun { message, finding })
        })
    }
}

struct Search<'a> {
    witness: &'a Witness,
    evaluate: &'a dyn Fn(&Step, &[i128]) -> i128,
    values: Vec<i128>,
    budget: &'a mut usize,
}

impl Search<'_> {
    /// The reach at a point, and then how far out its value is. Greater is better.
    fn score(&mut self, point: &[i128], sign: i128) -> (i128, i128) {
        let mut chosen = self.witness.unknowns.iter().zip(point).peekable();
        *self.budget = self.budget.saturating_sub(self.witness.steps.len());
        self.values.clear();
        for (slot, step) in self.witness.steps.iter().enumerate() {
            let value = match chosen.next_if(|(unknown, _)| unknown.slot as usize == slot) {
                Some((_, &value)) => value,
                None => (self.evaluate)(step, &self.values),
            };
            self.values.push(value);
        }
        match [self.witness.reach, self.witness.value].map(|slot| self.values[slot as usize]) {
            [_, Step::UNKNOWN] => (Step::UNKNOWN, 0),
            [reach, value] => (reach, value * sign),
        }
    }

    /// The product of all that was divided by at the last point, apart from its powers of two.
    fn divisors(&self) -> i128 {
        let all = self.witness.steps.iter().filter_map(|step| match *step {
            Step::Operation(Operation::Apply(Calc::Quot | Calc::Floor | Calc::Rem, _, by)) => {
                Some(self.values[by as usize]).filter(|&by| by != 0 && by != Step::UNKNOWN)
            }
            _ => None,
        });
        all.fold(1, |product, by| {
            product.saturating_mul(by.abs() >> by.trailing_zeros())
        })
    }

    /// The greatest or the least value that was found to occur, in a range that the proof has end at `end`.
    fn extreme(&mut self, sign: i128, end: i128) -> Option<i128> {
        let unknowns = &self.witness.unknowns;
        self.score(&vec![0; unknowns.len()], sign);
        let ends: Vec<[i128; 2]> = unknowns
            .iter()
            .map(|unknown| unknown.ends.map(|slot| self.values[slot as usize]))
            .collect();
        if ends
            .iter()
            .any(|&[first, last]| first > last || first == Step::UNKNOWN)
        {
            return None;
        }
        let mut point: Vec<i128> = ends
            .iter()
            .map(|&[first, last]| 0.clamp(first, last))
            .collect();
        let (mut best, mut has_moved) = (self.score(&point, sign), true);
        // Along each axis in turn, with steps that halve, until none leads further.
        while std::mem::take(&mut has_moved) {
            for (axis, &[first, last]) in ends.iter().enumerate() {
                let powers = (0..128 - (last - first).leading_zeros())
                    .rev()
                    .map(|power| 1i128 << power);
                for step in powers.flat_map(|step| [step, -step]) {
                    let kept = point[axis];
                    point[axis] = (kept + step).clamp(first, last);
                    match (point[axis] != kept && *self.budget > 0)
                        .then(|| self.score(&point, sign))
                    {
                        Some(score) if score > best => (best, has_moved) = (score, true),
                        _ => point[axis] = kept,
                    }
                }
            }
        }
        let divisors = self.divisors();
        // Data that only its type limits need never be so large.
        for (axis, &[first, last]) in ends
            .iter()
            .enumerate()
            .filter(|(axis, _)| unknowns[*axis].is_loaded)
        {
            let mut wider = point.clone();
            for beyond in [2 * last + 1, 2 * first - last - 1] {
                wider[axis] = beyond;
                if point[axis].abs_diff(if beyond > 0 { last } else { first }) <= last as u128 / 2
                    && self.score(&wider, sign) > best
                {
                    return None;
                }
            }
            // A test of its low bits or of a remainder is no limit either.
            let period = (last - first + 1).saturating_mul(divisors);
            for beyond in [period, -period].map(|by| point[axis].saturating_add(by)) {
                wider[axis] = beyond;
                if self.score(&wider, sign) > (0, end.saturating_mul(sign)) {
                    return None;
                }
            }
        }
        (best.0 == 0).then_some(best.1 * sign)
    }
}
