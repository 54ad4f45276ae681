//! Joins a contract's annotations and bounds into one table, and notes what each value depends on.

use super::bounds::RangeTest;
use super::facts::{Facts, Property, WorkSize};
use super::kernel::{Computed, Contract};
use super::param::Role;
use super::step::{Calc, Operation, Slot, Step};

/// A set of parameters and work sizes. The last parameters of a long signature share a bit.
pub(super) type Inputs = u64;

/// The global size.
pub(super) const GLOBAL: Inputs = 1 << 63;
/// The other work sizes.
const FORM: Inputs = 1 << 62;
pub(super) const SIZES: Inputs = GLOBAL | FORM;
/// What constants depend on. It counts as changed until a launch has passed.
const FIRST: Inputs = 1 << 61;

#[inline]
pub(super) fn param(index: usize) -> Inputs {
    1 << index.min(60)
}

/// The first slots hold the global size, the local size, the offset and the rank. The cells of the arguments follow.
pub(super) const SIZE_SLOTS: usize = 10;

/// A rule that a launch does not meet. [`Evaluator::explain`](super::Evaluator::explain) puts it in words.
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
    /// A work-group is no multiple of this size of sub-groups.
    SubGroup(usize),
    /// This check of [`Contract::bounds`] fails. The launch may yet be right, and every other rule holds.
    Bounds(usize),
}

/// Things to go through, each with what it depends on.
pub(super) type Listed<T> = Vec<(Inputs, T)>;

/// What can be worked out before the work sizes are known, or what needs them.
#[derive(Debug, Default)]
pub(super) struct Stage {
    /// Each with the slot of its result.
    pub operations: Listed<(Slot, Operation)>,
    /// Each with what its failure means.
    pub tests: Listed<(RangeTest, Violation)>,
}

/// All the rules of one kernel.
///
/// Every kind of rule is a [`RangeTest`], so that a launch runs one short loop. A driver's call
/// leaves the processor's caches cold, and then code costs by its length.
#[derive(Debug, Default)]
pub(super) struct Table {
    /// The early stage and the late one. The tests of the bounds come last.
    pub stages: [Stage; 2],
    /// The slot that stands for each cell of an argument: the cell itself, or what computes it.
    pub cells: Vec<Slot>,
    pub global: Vec<Slot>,
    pub local: Vec<[Option<Slot>; 3]>,
    pub has_bounds: bool,
    pub private_bytes: usize,
    pub full_sub_groups: Vec<usize>,
    /// The bytes of all `local` arguments together.
    pub local_bytes: Slot,
    /// What the tests depend on.
    pub tested: Inputs,
    /// What a launch's sizes and computed arguments may depend on.
    pub shaping: Inputs,
}

/// The table, and its values before any launch.
pub(super) fn link(contract: &Contract) -> (Table, Vec<i128>) {
    let cells = Facts::CELLS * contract.input_count();
    let bounds = contract.bounds.as_ref();
    let room = cells + bounds.map_or(0, |bounds| bounds.steps.len()) + 2 * SIZE_SLOTS;
    let mut linker = Linker {
        table: Table::default(),
        values: Vec::with_capacity(room),
        inputs: Vec::with_capacity(room),
        moved: Vec::with_capacity(room),
    };
    for slot in 0..SIZE_SLOTS {
        linker.push(1, if slot < 3 { GLOBAL } else { FORM });
    }
    linker.table.cells = (0..cells)
        .map(|cell| linker.push(0, param(cell / Facts::CELLS)))
        .collect();
    for (index, computed) in contract.computed.iter().enumerate() {
        linker.compute(index, computed, contract.input(computed.param).1);
    }
    for size in &*contract.global {
        let slot = linker.shaping(&size.steps);
        linker.table.global.push(slot);
    }
    for shape in &*contract.local {
        let size = |axis| Some(linker.shaping(&shape.get::<usize>(axis)?.as_ref()?.steps));
        let slots = [0, 1, 2].map(size);
        linker.table.local.push(slots);
    }
    linker.add_local_memory(contract);
    for (index, condition) in contract.requires.iter().enumerate() {
        linker.require(&condition.steps, Violation::Requires(index));
    }
    if let Some(bounds) = bounds {
        (linker.table.has_bounds, linker.table.private_bytes) = (true, contract.private_bytes);
        linker.table.full_sub_groups = bounds.full_sub_groups.to_vec();
        linker.append(&bounds.steps);
        for (index, check) in bounds.checks.iter().enumerate() {
            let slots = check.test.slots().map(|slot| linker.moved[slot as usize]);
            linker.test(true, slots, Violation::Bounds(index));
        }
    }
    linker.prune();
    (linker.table, linker.values)
}

struct Linker {
    table: Table,
    values: Vec<i128>,
    /// What each value depends on.
    inputs: Vec<Inputs>,
    /// The slot of each of the steps that were appended last.
    moved: Vec<Slot>,
}

impl Linker {
    fn push(&mut self, value: i128, inputs: Inputs) -> Slot {
        self.values.push(value);
        self.inputs.push(inputs | FIRST);
        self.values.len() as Slot - 1
    }

    fn union(&self, slots: &[Slot]) -> Inputs {
        (slots.iter()).fold(0, |inputs, &slot| inputs | self.inputs[slot as usize])
    }

    fn operate(&mut self, operation: Operation) -> Slot {
        let inputs = self.union(&operation.operands());
        let slot = self.push(Step::UNKNOWN, inputs);
        let stage = &mut self.table.stages[usize::from(inputs & SIZES != 0)];
        stage.operations.push((inputs, (slot, operation)));
        slot
    }

    fn test(&mut self, is_late: bool, slots: [Slot; 5], violation: Violation) {
        let inputs = self.union(&slots);
        self.table.tested |= inputs;
        let stage = &mut self.table.stages[usize::from(is_late)];
        stage
            .tests
            .push((inputs, (RangeTest::new(slots), violation)));
    }

    /// Tests that a value lies between two others.
    fn confine(
        &mut self,
        is_late: bool,
        slot: Slot,
        [least, most]: [Slot; 2],
        violation: Violation,
    ) {
        let reach = self.push(0, 0);
        self.test(is_late, [reach, slot, slot, least, most], violation);
    }

    fn with_constant(&mut self, calc: Calc, slot: Slot, constant: i128) -> Slot {
        let constant = self.push(constant, 0);
        self.operate(Operation::Apply(calc, slot, constant))
    }

    fn cell(&mut self, index: usize, property: Property) -> &mut Slot {
        &mut self.table.cells[Facts::CELLS * index + property.cell()]
    }

    fn work_size(&mut self, size: WorkSize, axis: usize) -> Slot {
        let [global, local, offset] = [0, 3, 6].map(|first| first + axis as Slot);
        match size {
            WorkSize::Global => global,
            WorkSize::Local => local,
            WorkSize::Offset => offset,
            WorkSize::Rank => 9,
            WorkSize::Groups => {
                let last = self.with_constant(Calc::Sub, global, 1);
                let last = self.operate(Operation::Apply(Calc::Floor, last, local));
                self.with_constant(Calc::Add, last, 1)
            }
        }
    }

    /// Appends steps, and returns the slot of the last.
    fn append(&mut self, steps: &[Step]) -> Slot {
        self.moved.clear();
        for step in steps {
            let slot = match *step {
                Step::Int(value) => self.push(value, 0),
                Step::Fault(_) => self.push(Step::UNKNOWN, 0),
                Step::Param(index, property) => *self.cell(index, property),
                Step::Work(size, axis) => self.work_size(size, axis),
                Step::Operation(operation) => self.operate(operation.relocated(&self.moved)),
            };
            self.moved.push(slot);
        }
        self.moved.last().copied().unwrap_or_default()
    }

    /// As `append`, for a value that decides a size or an argument.
    fn shaping(&mut self, steps: &[Step]) -> Slot {
        let slot = self.append(steps);
        self.table.shaping |= self.inputs[slot as usize];
        slot
    }

    /// Lets the value of a computed parameter stand for that parameter in all that follows.
    fn compute(&mut self, index: usize, computed: &Computed, role: Role) {
        let slot = self.shaping(&computed.value.steps);
        let fits = match role {
            Role::Local(element) => {
                // A length that no device has room for must not overflow on its way to the refusal.
                let len = self.with_constant(Calc::Min, slot, i64::MAX.into());
                let bytes = self.with_constant(Calc::Mul, len, element as i128);
                *self.cell(computed.param, Property::Len) = slot;
                *self.cell(computed.param, Property::Bytes) = bytes;
                Some((0, i128::MAX))
            }
            Role::Integer(scalar, _) => {
                *self.cell(computed.param, Property::VALUE) = slot;
                scalar.range()
            }
            _ => None,
        };
        let fits = <[i128; 2]>::from(fits.unwrap_or((0, -1))).map(|end| self.push(end, 0));
        self.confine(computed.late, slot, fits, Violation::Computed(index));
    }

    fn add_local_memory(&mut self, contract: &Contract) {
        let mut total = self.push(0, 0);
        for (index, param) in contract.params.iter().enumerate() {
            if let Role::Local(element) = param.role {
                // OpenCL has no empty local memory, so a launch asks for one element in its place.
                let bytes = *self.cell(index, Property::Bytes);
                let bytes = self.with_constant(Calc::Max, bytes, element as i128);
                total = self.operate(Operation::Apply(Calc::Add, total, bytes));
            }
        }
        self.table.local_bytes = total;
        self.table.shaping |= self.inputs[total as usize];
    }

    /// Gives each operand of the outermost `&&` a test.
    fn require(&mut self, steps: &[Step], violation: Violation) {
        self.append(steps);
        let mut operands = vec![steps.len() as Slot - 1];
        while let Some(operand) = operands.pop() {
            let slot = self.moved[operand as usize];
            match steps[operand as usize] {
                Step::Operation(Operation::Select(a, b, c))
                    if steps[c as usize] == Step::Int(0) =>
                {
                    operands.extend([a, b]);
                    continue;
                }
                Step::Operation(Operation::Apply(calc @ (Calc::AtMost | Calc::Equal), a, b)) => {
                    let [a, b] = [a, b].map(|slot| self.moved[slot as usize]);
                    let least = if calc == Calc::Equal { b } else { a };
                    self.confine(true, a, [least, b], violation);
                }
                _ => {
                    let holds = self.with_constant(Calc::Unequal, slot, 0);
                    let one = self.push(1, 0);
                    self.confine(true, holds, [one, one], violation);
                }
            }
            // One that ties a parameter to the sizes may decide the local size.
            let inputs = self.inputs[slot as usize];
            if inputs & SIZES != 0 {
                self.table.shaping |= inputs;
            }
        }
    }

    /// Drops the operations whose place a test has taken.
    fn prune(&mut self) {
        let (table, mut is_used) = (&mut self.table, vec![false; self.values.len()]);
        let sizes = table.local.iter().flatten().flatten().chain(&table.global);
        for &slot in sizes.chain(&table.cells).chain([&table.local_bytes]) {
            is_used[slot as usize] = true;
        }
        for stage in table.stages.iter_mut().rev() {
            for slot in stage.tests.iter().flat_map(|(_, (test, _))| test.slots()) {
                is_used[slot as usize] = true;
            }
            for &(_, (result, operation)) in stage.operations.iter().rev() {
                for slot in operation.operands() {
                    is_used[slot as usize] |= is_used[result as usize];
                }
            }
        }
        for stage in &mut table.stages {
            (stage.operations).retain(|&(_, (result, _))| is_used[result as usize]);
        }
    }
}
