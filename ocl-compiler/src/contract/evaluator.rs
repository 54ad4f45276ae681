//! Works out a kernel's annotations and bounds for a launch, and names the rule that does not hold.

use std::ops::Range;

use super::bounds::Bounds;
use super::facts::{Facts, NdRange, Property};
use super::kernel::Contract;
use super::link::{self, GLOBAL, Inputs, SIZE_SLOTS, SIZES, Stage, Table, Violation};
use super::step::{Slot, Step};

/// The indices of the stages.
const EARLY: usize = 0;
const LATE: usize = 1;

/// The rules of one kernel, with their values at its last launch. It allocates only when it is made,
/// and works out again only what depends on an input that has changed.
///
/// A launch [sets](Self::set) the arguments that differ, calls [`prepare`](Self::prepare), reads the
/// annotated sizes, and then [checks](Self::check) ranges until one passes.
#[derive(Debug)]
pub struct Evaluator {
    table: Table,
    values: Vec<i128>,
    /// What may differ from the last launch that passed.
    changed: Inputs,
    /// What had changed in the launches since then whose bounds were waived.
    waived: Inputs,
}

impl Evaluator {
    /// That of a kernel that has not been launched. Every number of its arguments is 0.
    pub fn new(contract: &Contract) -> Self {
        let (table, values) = link::link(contract);
        Self {
            table,
            values,
            changed: !0,
            waived: 0,
        }
    }

    /// Lets a work-group take any private memory, on a device that keeps none on a thread's stack.
    pub fn lift_stack_limit(&mut self) {
        self.table.private_bytes = 0;
    }

    /// Notes what the argument of a parameter tells. That of a computed one is ignored.
    #[inline]
    pub fn set(&mut self, index: usize, facts: &Facts) {
        let (cells, known) = (
            facts.cells(),
            &mut self.values[SIZE_SLOTS..].as_chunks_mut().0[index],
        );
        if *known != cells {
            *known = cells;
            self.changed |= link::param(index);
        }
    }

    /// As [`set`](Self::set), for a single integer that is not the last one.
    #[inline]
    pub fn set_integer(&mut self, index: usize, value: i128) {
        self.values[SIZE_SLOTS + Facts::CELLS * index + Property::VALUE.cell()] = value;
        self.changed |= link::param(index);
    }

    /// Changes the global size of the last [`check`](Self::check) along an axis. Its ids stay within 32 bits.
    #[inline]
    pub fn set_global(&mut self, axis: usize, size: u32) {
        self.values[axis] = size.into();
        self.changed |= GLOBAL;
    }

    /// Whether a rule depends on an input that has changed since a launch last passed.
    #[inline]
    pub fn is_due(&self) -> bool {
        self.changed & self.table.tested != 0
    }

    /// Whether the sizes or the computed arguments may differ from those of the last launch that passed.
    #[inline]
    pub fn may_reshape(&self) -> bool {
        self.changed & self.table.shaping != 0
    }

    /// Works out all that needs no work size.
    #[inline]
    pub fn prepare(&mut self) -> Result<(), Violation> {
        self.run(EARLY..LATE)
    }

    /// The value of `//@ global` along one of its axes, once prepared.
    #[inline]
    pub fn global(&self, axis: usize) -> Result<usize, Violation> {
        usize::try_from(self.at(self.table.global[axis])).or(Err(Violation::Global { axis }))
    }

    /// The size that an alternative of `//@ local` fixes along an axis, once prepared.
    pub fn local(&self, alternative: usize, axis: usize) -> Result<Option<usize>, Violation> {
        let slot = self
            .table
            .local
            .get(alternative)
            .and_then(|shape| shape[axis]);
        let size = slot.map(|slot| usize::try_from(self.at(slot)));
        size.transpose()
            .or(Err(Violation::Local { alternative, axis }))
    }

    /// Tests a range of at least one item against every rule, once prepared.
    #[inline]
    pub fn check(&mut self, range: &NdRange) -> Result<(), Violation> {
        self.changed |= SIZES;
        let sizes = [range.global, range.local, range.offset];
        for (value, &size) in self
            .values
            .iter_mut()
            .zip(sizes.as_flattened().iter().chain([&range.rank]))
        {
            *value = size as i128;
        }
        if self.table.has_bounds {
            check_ids(range)?;
            self.check_group(range)?;
        }
        self.run(LATE..LATE + 1).map(|()| self.pass())
    }

    /// Prepares, and tests the range of the last [`check`](Self::check) again, which passed.
    #[inline]
    pub fn passes_again(&mut self) -> bool {
        self.run(EARLY..LATE + 1).map(|()| self.pass()).is_ok()
    }

    /// Lets the launch that has just failed with [`Violation::Bounds`] count as the last one, since it gets tests on the device.
    pub fn waive(&mut self) {
        self.waived |= std::mem::take(&mut self.changed);
    }

    /// A number of an argument, which may be a computed one, in the launch that was checked last.
    #[inline]
    pub fn property(&self, index: usize, property: Property) -> i128 {
        self.at(self.table.cells[Facts::CELLS * index + property.cell()])
    }

    /// The bytes of all `local` arguments together, in the launch that was checked last.
    #[inline]
    pub fn local_bytes(&self) -> i128 {
        match self.at(self.table.local_bytes) {
            Step::UNKNOWN => i128::MAX,
            bytes => bytes,
        }
    }

    /// The range that was checked last.
    pub(super) fn range(&self) -> NdRange {
        let axes = |first: usize| [0, 1, 2].map(|axis| self.values[first + axis] as usize);
        NdRange {
            global: axes(0),
            local: axes(3),
            offset: axes(6),
            rank: self.values[9] as usize,
        }
    }

    /// The reach, the range and the limits of the test whose failure is this violation.
    pub(super) fn tested_values(&self, violation: Violation) -> Option<[i128; 5]> {
        let mut tests = self.table.stages[LATE].tests.iter();
        let (_, (test, _)) = tests.find(|(_, (_, own))| *own == violation)?;
        Some(test.slots().map(|slot| self.at(slot)))
    }

    #[inline]
    fn at(&self, slot: Slot) -> i128 {
        self.values[slot as usize]
    }

    #[inline(always)]
    fn run(&mut self, stages: Range<usize>) -> Result<(), Violation> {
        let (stages, changed) = (&self.table.stages[stages], self.changed | self.waived);
        run(stages, &mut self.values, changed).map_or(Ok(()), |&violation| Err(violation))
    }

    #[inline(always)]
    fn pass(&mut self) {
        (self.changed, self.waived) = (0, 0);
    }

    #[inline(always)]
    fn check_group(&self, range: &NdRange) -> Result<(), Violation> {
        let items = range
            .local
            .iter()
            .fold(1usize, |items, &size| items.saturating_mul(size));
        let mut sizes = self.table.full_sub_groups.iter();
        if let Some(&size) = sizes.find(|&&size| !items.is_multiple_of(size)) {
            return Err(Violation::SubGroup(size));
        }
        match items.saturating_mul(self.table.private_bytes) as i128 {
            ..=Bounds::MAX_PRIVATE_BYTES => Ok(()),
            bytes => Err(Violation::Stack(bytes)),
        }
    }
}

/// Works out what depends on these inputs, up to the first test that fails.
#[inline(never)]
fn run<'a>(stages: &'a [Stage], values: &mut [i128], changed: Inputs) -> Option<&'a Violation> {
    for stage in stages {
        for (inputs, (slot, operation)) in &stage.operations {
            if inputs & changed != 0 {
                values[*slot as usize] = operation.evaluate(values);
            }
        }
        for (inputs, (test, violation)) in &stage.tests {
            if inputs & changed != 0 && !test.fits(values) && test.is_reached(values) {
                return Some(violation);
            }
        }
    }
    None
}

/// Refuses ids past what the proof assumes.
#[inline]
fn check_ids(range: &NdRange) -> Result<(), Violation> {
    let all = |sizes: &[usize; 3]| sizes[0] | sizes[1] | sizes[2];
    let bits = all(&range.offset) | all(&range.global) | all(&range.local);
    if (bits as i128) < Bounds::MAX_RANGE / 2 {
        return Ok(());
    }
    for axis in 0..3 {
        let end = range.offset[axis] as i128 + range.global[axis].max(range.local[axis]) as i128;
        if end > Bounds::MAX_RANGE {
            return Err(Violation::Ids { axis, end });
        }
    }
    Ok(())
}
