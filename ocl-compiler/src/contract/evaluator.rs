//! Works out a kernel's annotations and bounds for a launch, and names the rule that does not hold.

use super::bounds::Bounds;
use super::facts::{Facts, NdRange, Property, WorkSize};
use super::kernel::Contract;
use super::link::{self, Inputs, SIZES, Stage, Table};
use super::step::{Slot, Step};

/// A rule that a launch does not meet. [`Evaluator::explain`] puts it in words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Violation {
    /// This entry of [`Contract::computed`] has no value that its parameter can hold.
    Computed(usize),
    /// An expression of [`Contract::global`] is no size.
    Global { axis: usize },
    /// An expression of [`Contract::local`] is no size.
    Local { alternative: usize, axis: usize },
    /// This entry of [`Contract::requires`] is 0, or has no value.
    Requires(usize),
    /// The ids along an axis go up to `end`, which is past what the proof assumes.
    Ids { axis: usize, end: i128 },
    /// The private variables of a work-group take so many bytes, which is too many.
    Stack(i128),
    /// This check of [`Contract::bounds`] fails. The launch may yet be right, and every other rule holds.
    Bounds(usize),
}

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
        let (cells, known) = (facts.cells(), &mut self.values.as_chunks_mut().0[index]);
        if *known != cells {
            *known = cells;
            self.changed |= link::param(index);
        }
    }

    /// As [`set`](Self::set), for a single integer that is not the last one.
    #[inline]
    pub fn set_integer(&mut self, index: usize, value: i128) {
        self.values[Facts::CELLS * index + Property::VALUE.cell()] = value;
        self.changed |= link::param(index);
    }

    /// Whether a rule depends on an argument that has changed since a launch last passed.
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
        run(&self.table.early, &mut self.values, self.changed)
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
        for &(slot, size, axis) in &self.table.sizes {
            self.values[slot as usize] = range.size(size, axis);
        }
        self.check_conditions()?;
        if self.table.has_bounds {
            check_ids(range)?;
            self.check_stack(range)?;
        }
        self.check_bounds()
    }

    /// Prepares, and tests the range of the last [`check`](Self::check) again, which passed.
    #[inline]
    pub fn check_again(&mut self) -> Result<(), Violation> {
        self.prepare()?;
        self.check_conditions()?;
        self.check_bounds()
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

    /// A work size that some rule uses.
    pub(super) fn work_size(&self, size: WorkSize, axis: usize) -> i128 {
        let mut sizes = self.table.sizes.iter();
        let known = sizes.find(|known| (known.1, known.2) == (size, axis));
        known.map_or(Step::UNKNOWN, |known| self.at(known.0))
    }

    /// The reach, the range and the limits of a check of the bounds.
    pub(super) fn tested_values(&self, index: usize) -> [i128; 5] {
        self.table.tests[index].1.slots().map(|slot| self.at(slot))
    }

    #[inline]
    fn at(&self, slot: Slot) -> i128 {
        self.values[slot as usize]
    }

    #[inline(always)]
    fn check_conditions(&mut self) -> Result<(), Violation> {
        run(&self.table.late, &mut self.values, self.changed)?;
        let fails = |&slot: &Slot| matches!(self.at(slot), 0 | Step::UNKNOWN);
        match self.table.requires.iter().position(fails) {
            Some(index) => Err(Violation::Requires(index)),
            None => Ok(()),
        }
    }

    #[inline(always)]
    fn check_bounds(&mut self) -> Result<(), Violation> {
        let (values, changed) = (&*self.values, self.changed | self.waived);
        for (index, (inputs, test)) in self.table.tests.iter().enumerate() {
            if inputs & changed != 0 && test.is_reached(values) && !test.fits(values) {
                return Err(Violation::Bounds(index));
            }
        }
        (self.changed, self.waived) = (0, 0);
        Ok(())
    }

    #[inline(always)]
    fn check_stack(&self, range: &NdRange) -> Result<(), Violation> {
        let items = range
            .local
            .iter()
            .fold(1usize, |items, &size| items.saturating_mul(size));
        match items.saturating_mul(self.table.private_bytes) as i128 {
            ..=Bounds::MAX_PRIVATE_BYTES => Ok(()),
            bytes => Err(Violation::Stack(bytes)),
        }
    }
}

#[inline(always)]
fn run(stage: &Stage, values: &mut [i128], changed: Inputs) -> Result<(), Violation> {
    for &(inputs, (slot, operation)) in &stage.operations {
        if inputs & changed != 0 {
            values[slot as usize] = operation.evaluate(values);
        }
    }
    for computed in &stage.computed {
        let (least, most) = computed.fits;
        if !(least..=most).contains(&values[computed.slot as usize]) {
            return Err(Violation::Computed(computed.index));
        }
    }
    Ok(())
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
