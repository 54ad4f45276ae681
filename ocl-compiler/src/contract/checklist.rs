//! A kernel's `requires` and bounds as lists, of which a launch goes through only what has changed.

use std::ops::Range;

use super::{
    Binary, Bounds, Calc, Check, Contract, Expr, Fact, Facts, Op, Role, Slot, Step, WorkSize,
};

/// A set of parameters, and the work sizes. The last parameters of a long signature share a bit.
type Inputs = u64;

const SIZES: Inputs = 1 << 63;
/// What constants depend on. It counts as changed until a launch has passed.
const FIRST: Inputs = 1 << 62;

#[inline]
fn param(index: usize) -> Inputs {
    1 << index.min(61)
}

fn inputs_of(ops: &[Op]) -> Inputs {
    ops.iter().fold(FIRST, |inputs, op| match *op {
        Op::Param(index, _) => inputs | param(index),
        Op::Work(..) => inputs | SIZES,
        _ => inputs,
    })
}

/// Things to go through, each with what it depends on.
type Listed<T> = Vec<(Inputs, T)>;

/// An entry of a parameter's fact.
type Entry = (u32, u8);

/// What is known of a kernel's conditions from its earlier launches.
///
/// Each kind of item has a list of its own. A driver's call leaves the processor's branch predictor
/// cold, so every choice between kinds would be mispredicted.
#[derive(Debug, Default)]
pub struct Checklist {
    /// The operands of `&&` that relate two facts.
    relations: Listed<(Binary, [Entry; 2])>,
    /// The others, by their `requires` and their steps there.
    terms: Listed<(usize, Range<usize>)>,
    /// The values of the bounds, each with its position in `values`.
    loads: Listed<(Slot, Entry)>,
    sizes: Vec<(Slot, WorkSize, u8)>,
    calcs: Listed<(Slot, Option<Calc>, [Slot; 3])>,
    checks: Listed<Check>,
    values: Vec<i128>,
    local_pointers: Vec<usize>,
    /// What the conditions depend on.
    tested: Inputs,
    /// What a launch's sizes and computed arguments may depend on.
    shaping: Inputs,
    /// What may differ from the last launch that passed.
    changed: Inputs,
    has_bounds: bool,
}

impl Checklist {
    /// The list of a kernel that has not been launched.
    pub fn new(contract: &Contract) -> Self {
        let mut list = Self {
            changed: !0,
            ..Self::default()
        };
        for (index, condition) in contract.requires.iter().enumerate() {
            list.add_condition(index, condition);
        }
        if let Some(bounds) = &contract.bounds {
            list.add_bounds(bounds);
        }
        let local = contract.local.iter().flat_map(|axes| axes.iter().flatten());
        let computed = contract.computed.iter().map(|computed| &computed.value);
        for expr in contract.global.iter().chain(local).chain(computed) {
            list.shaping |= inputs_of(&expr.ops);
        }
        for (index, each) in contract.params.iter().enumerate() {
            if matches!(each.role, Role::Local(_)) {
                list.shaping |= param(index);
                list.local_pointers.push(index);
            }
        }
        list
    }

    fn add_condition(&mut self, index: usize, condition: &Expr) {
        for term in condition.terms() {
            let ops = &condition.ops[term.clone()];
            let inputs = inputs_of(ops);
            self.tested |= inputs;
            if inputs & SIZES != 0 {
                self.shaping |= inputs;
            }
            match *ops {
                [Op::Param(a, b), Op::Param(c, d), Op::Binary(op)] => {
                    let entries = [(a as u32, b as u8), (c as u32, d as u8)];
                    self.relations.push((inputs, (op, entries)));
                }
                _ => self.terms.push((inputs, (index, term))),
            }
        }
    }

    fn add_bounds(&mut self, bounds: &Bounds) {
        self.has_bounds = true;
        self.values.extend_from_slice(&bounds.constants);
        // What each value depends on.
        let mut sources = vec![FIRST; self.values.len()];
        self.values.resize(bounds.scratch_len(), 0);
        let union = |sources: &[Inputs], slots: &[Slot]| {
            (slots.iter()).fold(0, |inputs, &slot| inputs | sources[slot as usize])
        };
        for step in bounds.unpacked_steps() {
            let slot = sources.len() as Slot;
            let mut calculate = |calc, operands: [Slot; 3]| {
                let inputs = union(&sources, &operands);
                self.calcs.push((inputs, (slot, calc, operands)));
                inputs
            };
            sources.push(match step {
                Step::Apply(calc, a, b) => calculate(Some(calc), [a, b, b]),
                Step::IfNegative(test, a, b) => calculate(None, [test, a, b]),
                Step::Int(value) => {
                    self.values[slot as usize] = value;
                    FIRST
                }
                Step::Param(index, entry) => {
                    self.loads
                        .push((param(index), (slot, (index as u32, entry as u8))));
                    self.tested |= param(index);
                    param(index)
                }
                Step::Work(size, axis) => {
                    self.sizes.push((slot, size, axis as u8));
                    SIZES
                }
            });
        }
        for check in bounds.unpacked_checks() {
            let ([low, high], [min, max]) = (check.range, check.limits);
            let inputs = union(&sources, &[check.reach, low, high, min, max]);
            self.checks.push((inputs, check));
        }
    }

    /// The indices of the `local` pointers, whose sizes only the device limits.
    #[inline]
    pub fn local_pointers(&self) -> &[usize] {
        &self.local_pointers
    }

    /// Notes that a parameter's fact has changed, and returns whether a launch's sizes or computed
    /// arguments may change with it.
    #[inline]
    pub fn touch(&mut self, index: usize) -> bool {
        self.changed |= param(index);
        self.shaping & param(index) != 0
    }

    /// Whether a condition depends on a fact that has changed since a launch last passed.
    #[inline]
    pub fn is_due(&self) -> bool {
        self.changed & self.tested != 0
    }

    /// Whether a launch of at least one item meets every `requires` and the bounds of `contract`,
    /// which this list was made of. Each change to the parameters' facts has been [noted](Self::touch).
    #[inline]
    pub fn passes(&mut self, contract: &Contract, facts: &Facts<'_>) -> bool {
        self.changed |= SIZES;
        for &(slot, size, axis) in &self.sizes {
            self.values[slot as usize] = size.of(facts, axis.into());
        }
        !(self.has_bounds && Bounds::overlong_axis(facts).is_some())
            && self.go_through(contract, facts)
    }

    /// As [`passes`](Self::passes), for the sizes of the last call of that, which passed, where
    /// [`touch`](Self::touch) has only returned `false` since.
    #[inline]
    pub fn still_passes(&mut self, contract: &Contract, params: &[Fact]) -> bool {
        // Whatever is due has the sizes from `values`, if it needs them.
        let facts = Facts {
            params,
            rank: 1,
            offset: [0; 3],
            global: [1; 3],
            local: [1; 3],
        };
        self.go_through(contract, &facts)
    }

    #[inline(always)]
    fn go_through(&mut self, contract: &Contract, facts: &Facts<'_>) -> bool {
        let changed = self.changed;
        let fact = |(index, entry): Entry| facts.params[index as usize][entry as usize % 4];
        let mut holds = true;
        for &(op, [a, b]) in due(&self.relations, changed) {
            holds &= op.apply(fact(a), fact(b)).is_ok_and(|value| value != 0);
        }
        for (index, term) in due(&self.terms, changed) {
            let ops = &contract.requires[*index].ops[term.clone()];
            holds &= Expr::run(ops, facts).is_ok_and(|value| value != 0);
        }
        if self.has_bounds {
            let values = &mut *self.values;
            for &(slot, entry) in due(&self.loads, changed) {
                values[slot as usize] = fact(entry);
            }
            for &(slot, calc, [a, b, c]) in due(&self.calcs, changed) {
                values[slot as usize] = match calc {
                    Some(calc) => calc.apply(values[a as usize], values[b as usize]),
                    None => Step::IfNegative(a, b, c).evaluate(facts, values),
                };
            }
            for check in due(&self.checks, changed) {
                holds &= !check.is_reached(values) || check.fits(values);
            }
        }
        if holds {
            self.changed = 0;
        }
        holds
    }
}

#[inline]
fn due<T>(list: &Listed<T>, changed: Inputs) -> impl Iterator<Item = &T> {
    (list.iter()).filter_map(move |(inputs, item)| (inputs & changed != 0).then_some(item))
}
