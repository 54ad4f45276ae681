//! The conditions under which a checked kernel stays inside its memory, and their test at a launch.

mod check;
mod packing;
mod step;

pub(crate) use check::{Check, Subject, Use};
pub(crate) use step::{Calc, Slot, Step};

use super::{Contract, Facts, List, Text};

/// What the analysis of a kernel's body leaves for each launch to check.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Bounds {
    /// The first values.
    pub constants: List<i128>,
    /// How to work out each further value from earlier ones.
    pub steps: List<u8>,
    /// What must hold of the values.
    pub checks: List<u8>,
    /// For each check, a name and a place, each ended by a NUL.
    pub words: Text,
}

/// Why a launch could leave its memory, as a whole sentence for the user.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Violation(pub String);

impl Bounds {
    /// The most that an offset and a global size may add up to along an axis.
    pub(crate) const MAX_RANGE: i128 = 1 << 48;

    /// How many values [`check`](Self::check) needs room for.
    pub fn scratch_len(&self) -> usize {
        self.constants.len() + self.steps.len() / packing::STEP_BYTES
    }

    pub(super) fn unpacked_steps(&self) -> impl Iterator<Item = Step> {
        self.steps.as_chunks().0.iter().map(Step::unpack)
    }

    pub(super) fn unpacked_checks(&self) -> impl Iterator<Item = Check> {
        self.checks.as_chunks().0.iter().map(Check::unpack)
    }

    /// An axis whose ids go past what the analysis assumes, and how far.
    #[inline]
    pub(super) fn overlong_axis(facts: &Facts<'_>) -> Option<(usize, i128)> {
        let all = |sizes: &[usize; 3]| sizes[0] | sizes[1] | sizes[2];
        if ((all(&facts.offset) | all(&facts.global) | all(&facts.local)) as i128)
            < Self::MAX_RANGE / 2
        {
            return None;
        }
        let end = |axis: usize| {
            facts.offset[axis] as i128 + facts.global[axis].max(facts.local[axis]) as i128
        };
        (0..3)
            .map(|axis| (axis, end(axis)))
            .find(|&(_, end)| end > Self::MAX_RANGE)
    }

    /// Tests one launch of at least one item from the start, and says why it fails.
    pub fn check(
        &self,
        contract: &Contract,
        facts: &Facts<'_>,
        scratch: &mut [i128],
    ) -> Result<(), Violation> {
        if let Some((axis, end)) = Self::overlong_axis(facts) {
            return Err(Violation(format!(
                "`{}` would run ids up to {end} along axis {axis}, but a checked kernel's stay below 2^48",
                contract.name
            )));
        }
        let known = self.constants.len();
        scratch[..known].copy_from_slice(&self.constants);
        for (index, step) in self.unpacked_steps().enumerate() {
            scratch[known + index] = step.evaluate(facts, scratch);
        }
        for (index, check) in self.unpacked_checks().enumerate() {
            if check.is_reached(scratch) && !check.fits(scratch) {
                return Err(self.violation(index, &contract.name, scratch));
            }
        }
        Ok(())
    }

    #[cold]
    fn violation(&self, index: usize, kernel: &str, values: &[i128]) -> Violation {
        let mut words = self.words.split('\0').skip(2 * index);
        let [name, at] = [(); 2].map(|()| words.next().unwrap_or_default());
        Violation(
            Check::unpack(&self.checks.as_chunks().0[index]).explain(kernel, name, at, values),
        )
    }
}
