//! From a kernel's proof obligations to the table that its launches check, or to the reason why there is none.

mod condition;
mod ordinary;
mod refusal;
mod table;

use self::condition::Condition;
use self::ordinary::Launches;
use super::execute::too_much_work;
use super::obligation::{Claim, DemandKind, Obligations};
use super::solve::Solver;
use super::symbols::Symbols;
use crate::contract::{Bounds, Contract};
use crate::text::{Problem, Sources, Token};

/// Every proof obligation is first assumed, and each is proved with the help of the others. That is an
/// induction over the steps that an item takes. One that no ordinary launch meets is then given up,
/// which invalidates the values and tests that depend on it, and the rest are proved again.
pub fn decide(
    obligations: &Obligations,
    contract: &Contract,
    at: Token,
    symbols: &mut Symbols,
    sources: &Sources,
    follows_ties: bool,
) -> Result<Bounds, Problem> {
    let (divergent, loaded) = (symbols.graph.divergent(), symbols.graph.loaded());
    for demand in obligations
        .demands
        .iter()
        .filter(|demand| matches!(demand.kind, DemandKind::Barrier))
    {
        if divergent[demand.deps.index()].is_some() {
            return Err(refusal::divergent_barrier(demand));
        }
    }
    let mut launches = Launches::new(contract, obligations.axes);
    let mut failed = vec![false; obligations.all.len()];
    loop {
        let invalidated = symbols.graph.invalidated(&failed);
        for demand in &obligations.demands {
            if let Some(index) = invalidated[demand.deps.index()] {
                let obligation = &obligations.all[index];
                return Err(refusal::unproved(
                    demand,
                    obligation,
                    loaded[obligation.operands.index()].is_some(),
                    sources,
                ));
            }
        }
        let needed = symbols.graph.obligations(
            obligations
                .demands
                .iter()
                .map(|demand| demand.deps)
                .collect(),
            &invalidated,
        );
        let cost = symbols.graph.len() / 16;
        let mut solver = Solver::new(symbols, &invalidated, follows_ties);
        let (mut conditions, mut is_settled) = (Vec::new(), solver.symbols.spend(cost));
        for stage in 0..3 {
            for &index in needed
                .iter()
                .filter(|&&index| stage_of(&obligations.all[index].claim) == stage)
            {
                if !solver.symbols.spend(0) {
                    return Err(too_much_work(at));
                }
                let obligation = &obligations.all[index];
                let Some(condition) = Condition::of(obligation, &mut solver) else {
                    continue;
                };
                if launches.can_meet(
                    &condition,
                    loaded[obligation.operands.index()].is_some(),
                    solver.symbols,
                ) {
                    conditions.push(condition);
                } else {
                    (failed[index], is_settled) = (true, false);
                    if stage == 2 {
                        break;
                    }
                }
            }
            if !is_settled {
                break;
            }
        }
        if !symbols.spend(0) {
            return Err(too_much_work(at));
        }
        if is_settled {
            return table::build(conditions, symbols, sources).ok_or_else(|| too_much_work(at));
        }
    }
}

/// An obligation may seem to fail only because one of an earlier stage was wrongly assumed.
fn stage_of(claim: &Claim) -> usize {
    match claim {
        Claim::NoWrap(..)
        | Claim::Initialised(_)
        | Claim::PlainBool
        | Claim::NarrowFloat
        | Claim::NoPadding => 0,
        Claim::Within(..) | Claim::Divisible(_) | Claim::Inside { size: 0, .. } => 1,
        _ => 2,
    }
}
