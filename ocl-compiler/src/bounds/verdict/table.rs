//! The table of a kernel: its conditions without repeats, and only the steps that they need.

use super::condition::Condition;
use crate::bounds::symbols::{Poly, Symbols};
use crate::contract::{Bounds, Check, RangeTest, Slot, Step};
use crate::text::Sources;

/// How many of the latest conditions a new one is compared with.
const COMPARED: usize = 64;

/// The conditions that no other covers, or nothing if the limit of work is reached.
pub fn without_repeats(
    conditions: Vec<Condition>,
    symbols: &mut Symbols,
) -> Option<Vec<Condition>> {
    let mut kept: Vec<Condition> = Vec::new();
    for condition in conditions {
        if !symbols.spend(kept.len().min(COMPARED) / 4) {
            return None;
        }
        let recent = kept.len().saturating_sub(COMPARED);
        if kept[recent..]
            .iter()
            .any(|old| covers(old, &condition, symbols))
        {
            continue;
        }
        match kept[recent..]
            .iter_mut()
            .find(|old| covers(&condition, old, symbols))
        {
            Some(old) => *old = condition,
            None => kept.push(condition),
        }
    }
    Some(kept)
}

pub fn build(kept: &[Condition], symbols: &mut Symbols, sources: &Sources) -> Bounds {
    let slots: Vec<[Slot; 5]> = kept
        .iter()
        .map(|kept| kept.numbers().map(|number| symbols.formulas.slot(number)))
        .collect();
    let (steps, moved) = prune(symbols.formulas.steps(), slots.as_flattened());
    let checks = kept.iter().zip(slots).map(|(condition, slots)| Check {
        test: RangeTest::new(slots.map(|slot| moved[slot as usize])),
        subject: condition.subject,
        name: condition.name.to_string().into(),
        at: sources.location(condition.at.origin).into(),
    });
    Bounds {
        steps: steps.into(),
        checks: checks.collect(),
        ..Bounds::default()
    }
}

/// Whether every launch that meets `ours` meets `theirs`.
fn covers(ours: &Condition, theirs: &Condition, symbols: &Symbols) -> bool {
    let at_most = |a: &Poly, b: &Poly| a == b || symbols.range(&(b - a)).low >= 0;
    ours.limits == theirs.limits
        && (ours.reach == theirs.reach || ours.reach == Poly::ZERO)
        && at_most(&theirs.range[1], &ours.range[1])
        && at_most(&ours.range[0], &theirs.range[0])
}

/// The steps that `wanted` need, and the new position of each old step.
fn prune(steps: &[Step], wanted: &[Slot]) -> (Vec<Step>, Vec<Slot>) {
    let mut is_needed = vec![false; steps.len()];
    let mut pending = wanted.to_vec();
    while let Some(slot) = pending.pop() {
        match steps[slot as usize] {
            _ if std::mem::replace(&mut is_needed[slot as usize], true) => {}
            Step::Operation(operation) => pending.extend(operation.operands()),
            _ => {}
        }
    }
    let (mut kept, mut moved) = (Vec::new(), vec![0; steps.len()]);
    for (slot, &step) in steps
        .iter()
        .enumerate()
        .filter(|(slot, _)| is_needed[*slot])
    {
        moved[slot] = kept.len() as Slot;
        kept.push(match step {
            Step::Operation(operation) => Step::Operation(operation.relocated(&moved)),
            _ => step,
        });
    }
    (kept, moved)
}
