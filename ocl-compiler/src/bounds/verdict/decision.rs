//! Which obligations launches check, and which are given up.

use std::collections::HashSet;

use super::condition::Condition;
use super::ordinary::Launches;
use super::{table, witness};
use crate::bounds::obligation::{Claim, DemandKind, Obligations};
use crate::bounds::solve::Solver;
use crate::bounds::symbols::Symbols;
use crate::contract::{Bounds, Contract, Subject, Witnesses};
use crate::text::Sources;
use crate::tree::ExprId;

/// What holds of a kernel in the launches that meet `bounds`.
#[derive(Default)]
pub struct Proof {
    pub bounds: Bounds,
    /// The accesses that may leave their memory all the same, or `None` if any may.
    pub doubts: Option<HashSet<ExprId>>,
    /// The operations that it carries out, and whether each is defined. One may come several times.
    pub operations: Vec<(ExprId, bool)>,
    /// Whether all items of a group reach the same barriers.
    pub is_uniform: bool,
    pub witnesses: Witnesses,
}

/// Every proof obligation is first assumed, and each is proved with the help of the others. That is an
/// induction over the steps that an item takes. One that no ordinary launch meets is then given up,
/// which invalidates the values and tests that depend on it, and the rest are proved again.
///
/// Gives nothing at the limit of work, or if the execution itself rested on what was given up.
pub fn decide(
    obligations: &Obligations,
    contract: &Contract,
    symbols: &mut Symbols,
    sources: &Sources,
    follows_ties: bool,
    wants_witnesses: bool,
) -> Option<Proof> {
    let (divergent, loaded) = (symbols.graph.divergent(), symbols.graph.loaded());
    let mut launches = Launches::new(contract, obligations.axes);
    let mut failed = vec![false; obligations.all.len()];
    loop {
        let invalidated = symbols.graph.invalidated(&failed);
        let (mut doubts, mut is_uniform) = (HashSet::new(), true);
        for demand in &obligations.demands {
            let is_lost = invalidated[demand.deps.index()].is_some();
            match demand.kind {
                DemandKind::Access(site) if is_lost => drop(doubts.insert(site)),
                DemandKind::Barrier => {
                    is_uniform &= !is_lost && divergent[demand.deps.index()].is_none()
                }
                DemandKind::Decided if is_lost => return None,
                _ => {}
            }
        }
        let kept = obligations
            .demands
            .iter()
            .filter(|demand| match demand.kind {
                DemandKind::Access(site) => !doubts.contains(&site),
                DemandKind::Operation(_) => false,
                DemandKind::Barrier => is_uniform,
                DemandKind::Decided => true,
            });
        let needed = symbols
            .graph
            .obligations(kept.map(|demand| demand.deps).collect(), &invalidated);
        let cost = symbols.graph.len() / 16;
        let mut solver = Solver::new(symbols, &invalidated, follows_ties);
        let (mut conditions, mut is_settled) = (Vec::new(), solver.symbols.spend(cost));
        for stage in 0..3 {
            for &index in needed
                .iter()
                .filter(|&&index| stage_of(&obligations.all[index].claim) == stage)
            {
                let obligation = &obligations.all[index];
                solver.symbols.spend(0).then_some(())?;
                match Condition::of(index, obligation, &mut solver) {
                    Some(condition)
                        if launches.can_meet(
                            &condition,
                            loaded[obligation.operands.index()].is_some(),
                            solver.symbols,
                        ) =>
                    {
                        conditions.push(condition);
                    }
                    Some(_) => (failed[index], is_settled) = (true, false),
                    None => {}
                }
            }
            if !is_settled {
                break;
            }
        }
        symbols.spend(0).then_some(())?;
        if is_settled {
            // A wrong length is the likeliest cause, so it is the first to be reported.
            conditions.sort_by_cached_key(|condition| {
                usize::from(!matches!(
                    condition.subject,
                    Subject::Memory(..) | Subject::Pixels(..)
                ))
            });
            let all = if wants_witnesses {
                conditions.clone()
            } else {
                Vec::new()
            };
            let bounds = table::build(
                &table::without_repeats(conditions, symbols)?,
                symbols,
                sources,
            );
            let witnesses = all
                .iter()
                .map(|each| witness::of(each.obligation, obligations, symbols, &invalidated))
                .collect();
            return Some(Proof {
                bounds,
                doubts: Some(doubts),
                operations: operations(obligations, &needed, symbols),
                is_uniform,
                witnesses: Witnesses {
                    witnesses,
                    bounds: table::build(&all, symbols, sources),
                },
            });
        }
    }
}

/// An operation is defined if all that its result rests on has been proved for the sake of some access.
fn operations(
    obligations: &Obligations,
    proved: &[usize],
    symbols: &Symbols,
) -> Vec<(ExprId, bool)> {
    let mut is_open = vec![true; obligations.all.len()];
    proved.iter().for_each(|&index| is_open[index] = false);
    let open = symbols.graph.invalidated(&is_open);
    let operations = obligations
        .demands
        .iter()
        .filter_map(|demand| match demand.kind {
            DemandKind::Operation(id) => Some((id, open[demand.deps.index()].is_none())),
            _ => None,
        });
    operations.collect()
}

/// An obligation may seem to fail only because one of an earlier stage was wrongly assumed.
fn stage_of(claim: &Claim) -> usize {
    match claim {
        Claim::NoWrap(..) => 0,
        Claim::Within(..) | Claim::Divisible(_) | Claim::Inside { size: 0, .. } => 1,
        _ => 2,
    }
}
