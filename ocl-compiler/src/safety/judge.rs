//! The verdict on each kernel of a checked program, and the text that follows from them.

use std::collections::{BTreeSet, HashSet};

use super::admission::{Admission, Rejection};
use super::rewrite::{Candidate, Rewritten, doubts, rewrite};
use super::vectoriser::{self, Flow, IS_INTEL_CPU};
use crate::bounds::{Proof, Prover};
use crate::device::Inquiry;
use crate::flow::{
    Branches, Stack, Uses, Variation, changing_loads, mirrored_loops, private_addresses,
};
use crate::parse::Function;
use crate::passes::Hazards;
use crate::program::Program;
use crate::text::Problems;
use crate::tree::{ItemId, Meaning};
use crate::{Kernel, Refusal, Testing};

/// Holds on PoCL, which may send all items the way of one near a branch that decides which barrier is next. Even
/// if all items take that branch alike, they there go through every barrier, as those of a divergent function do.
const MISCOMPILES_FORKS: &str = "defined(POCL_DEVICE_ADDRESS_BITS)";

/// Holds on PoCL 7, which repeats loads after a barrier. It has no macro for its version, but version 3 has no later clang.
const REPEATS_LOADS: &str = "defined(POCL_DEVICE_ADDRESS_BITS) && __clang_major__ > 15";

/// A kernel that the driver is to build.
pub(crate) struct Bound<'a> {
    pub(crate) kernel: Kernel,
    pub(crate) function: &'a Function,
    pub(crate) is_checked: bool,
}

pub(crate) struct Judged<'a> {
    /// The kernels that can be bound, the checked ones with their bounds and their tests.
    pub(crate) kept: Vec<Bound<'a>>,
    pub(crate) refusals: Vec<Refusal>,
    pub(crate) rewritten: Rewritten<'a>,
}

pub(crate) fn judge<'a>(
    program: &'a Program,
    mut bound: Vec<Bound<'a>>,
    (options, testing): (&str, Testing),
    inquiry: &mut Inquiry,
    problems: &mut Problems,
) -> Judged<'a> {
    let unchecked = bound
        .iter()
        .filter(|each| !each.is_checked)
        .map(|each| each.function.name.sym);
    let mut admission = Admission::new(program, options, &program.reach_by_tokens(unchecked));
    let (mut prover, mut stack) = (
        Prover::new(program, testing != Testing::Unproved),
        Stack::new(program),
    );
    let (mut candidates, mut rejections) = (Vec::new(), Vec::new());
    for (index, each) in bound.iter().enumerate().filter(|(_, each)| each.is_checked) {
        let (name, contract) = (each.function.name, &each.kernel.contract);
        let reached = program.typing.reach([name.sym], |_| Vec::new());
        let proof = admission
            .admit(each.function, &reached, contract.private_bytes, inquiry)
            .and_then(|()| {
                prover
                    .prove(contract, name, &HashSet::new())
                    .map_err(|problem| Rejection::Kernel(vec![problem]))
            });
        match proof {
            Ok(proof) => candidates.push(Candidate {
                index,
                function: each.function,
                contract,
                reached,
                proof,
            }),
            Err(rejection) => rejections.push((index, rejection)),
        }
    }

    for each in &mut candidates {
        // No attribute has pointers alias each other, but in a copy none reaches past such a member.
        // Nor does one reach from a number to the bits of a pointer.
        let puns_pointers = || {
            let uses = Uses::new(program, &each.reached);
            uses.puns_pointers || uses.overstates_alignment
        };
        if !bound[each.index].kernel.contract.variants.can_be_rebuilt {
            // A launch outside the bounds of a proof would have no other form to go to.
            each.proof = Proof::default();
        } else if testing != Testing::Unproved
            || (each.points_beside_pointers(program) && (each.needs_copy() || puns_pointers()))
        {
            each.forget_proof();
        }
    }
    let mut uses = Uses::new(program, &reached_by(&candidates, &|_| true));
    let doubts = doubts(program, &candidates);
    let vary = |items: &BTreeSet<ItemId>, distrusts_branches| {
        Variation::new(
            program,
            &uses,
            items,
            &|id| doubts.contains(&id),
            distrusts_branches,
        )
    };
    let waits =
        |each: &Candidate<'_>| uses.is_collective(&Meaning::Function(each.function.name.sym));
    let waiting = reached_by(&candidates, &waits);
    let forking = vary(&waiting, true).divergent;
    let forking = forking
        .iter()
        .flat_map(|&name| program.outline.definitions(name));
    let forking: BTreeSet<ItemId> = forking.map(|function| function.item).collect();
    let distrusts_branches = !forking.is_empty() && inquiry.ask(MISCOMPILES_FORKS, false);
    for each in candidates.iter_mut().filter(|_| distrusts_branches) {
        each.proof.is_uniform &= each.reached.is_disjoint(&forking);
    }
    let copied = reached_by(&candidates, &|each| each.needs_copy());
    let variation = vary(&copied, distrusts_branches);
    let all = reached_by(&candidates, &|_| true);
    let mut entries: BTreeSet<ItemId> = candidates.iter().map(|each| each.function.item).collect();
    for callee in candidates.iter().flat_map(|each| each.callees(program)) {
        entries.remove(&callee);
    }
    let loads = |items| changing_loads(program, &uses, (&entries, items));
    let repeated = loads(&waiting);
    let uneven_loops = vary(&all, false).uneven_loops;
    let hazards = Hazards {
        mirrored_loops: mirrored_loops(program, &all, &uneven_loops),
        changing_loads: loads(&all),
        waiting: Branches::new(program, &uses, &waiting),
        uneven_loops: vary(&waiting, false).uneven_loops,
    };
    // A fault ends these loops early, which the accesses after them must allow for. A kernel with no
    // doubt of its own may have one too, in a function that is tested for the sake of another.
    for each in &mut candidates {
        if each.proof.doubts.is_some() && each.ends_loops(program, &variation) {
            let is_uniform = each.proof.is_uniform;
            each.proof = prover
                .prove(each.contract, each.function.name, &variation.data_loops)
                .unwrap_or_default();
            each.proof.is_uniform &= is_uniform;
        }
    }
    let flow = Flow {
        tested: &variation,
        uneven_loops: &uneven_loops,
        forking: &forking,
    };
    let mut scalar = BTreeSet::new();
    candidates.retain(|each| {
        let name = &each.function.name;
        match vectoriser::hazard(program, each, &flow) {
            Some(_) if !vectoriser::fixes_sub_groups(program, name) => {
                scalar.insert(each.function.item);
            }
            Some(hazard) if inquiry.ask(IS_INTEL_CPU, false) => {
                let problem = vectoriser::refusal(name, hazard);
                rejections.push((each.index, Rejection::Kernel(vec![problem])));
                return false;
            }
            _ => {}
        }
        true
    });
    // Where ways meet after a barrier, Intel's driver may give a chosen address to all items alike.
    let merging = reached_by(&candidates, &|each| {
        waits(each) && each.may_merge_private_addresses(program)
    });
    if !merging.is_empty() && inquiry.ask(IS_INTEL_CPU, false) {
        (uses.hidden_values).extend(private_addresses(program, &merging));
    }
    if !repeated.is_empty() && inquiry.ask(REPEATS_LOADS, false) {
        uses.hidden_values.extend(repeated);
    }
    let (rewritten, outcomes) = rewrite(
        program,
        &candidates,
        &uses,
        (variation, &hazards),
        scalar,
        testing == Testing::AllAndRegions,
    );

    let proofs: Vec<_> = candidates
        .into_iter()
        .map(|each| (each.index, each.proof))
        .collect();
    for ((index, mut proof), outcome) in proofs.into_iter().zip(outcomes) {
        let (name, kernel) = (bound[index].function.name.sym, &mut bound[index].kernel);
        let largest = stack
            .of(name)
            .largest
            .map(|(_, at)| program.sources.location(at.origin));
        proof.bounds.largest_private = largest.unwrap_or_default().into();
        (kernel.contract.bounds, kernel.witnesses) = (Some(proof.bounds), proof.witnesses);
        match outcome {
            Ok(checks) => kernel.contract.checks = checks,
            Err(found) => rejections.push((index, Rejection::Kernel(found))),
        }
    }
    rejections.sort_by_cached_key(|(index, _)| *index);
    let rejected: HashSet<usize> = rejections.iter().map(|(index, _)| *index).collect();
    let refusals = rejections.into_iter().map(|(index, rejection)| {
        refuse(
            program,
            &bound[index].kernel.contract.name,
            rejection,
            problems,
        )
    });
    let refusals = refusals.collect();
    let kept = bound
        .into_iter()
        .enumerate()
        .filter(|(index, _)| !rejected.contains(index));
    Judged {
        kept: kept.map(|(_, each)| each).collect(),
        refusals,
        rewritten,
    }
}

/// The items that some of the kernels reach.
fn reached_by(
    kernels: &[Candidate<'_>],
    is_wanted: &dyn Fn(&Candidate<'_>) -> bool,
) -> BTreeSet<ItemId> {
    let wanted = kernels.iter().filter(|each| is_wanted(each));
    wanted.flat_map(|each| &each.reached).copied().collect()
}

fn refuse(program: &Program, name: &str, rejection: Rejection, problems: &mut Problems) -> Refusal {
    let (found, advice) = match rejection {
        Rejection::Mistake(problem) => (vec![problem], None),
        Rejection::Kernel(found) => {
            let how =
                format!("add `unsafe = [\"{name}\"]` to the binding, or mark all of it `unsafe`");
            (
                found,
                Some(format!("or take the responsibility for `{name}`: {how}")),
            )
        }
        Rejection::Program(problem) => (
            vec![problem],
            Some(
                "so no kernel can be checked; mark the binding `unsafe` to take the responsibility"
                    .into(),
            ),
        ),
    };
    let reasons: Vec<_> = found
        .iter()
        .map(|problem| problem.summary(&program.sources))
        .collect();
    if let Some(advice) = &advice {
        found
            .into_iter()
            .for_each(|problem| problems.push(problem.note(advice)));
    }
    Refusal {
        kernel: name.into(),
        reason: reasons.join("; "),
        is_mistake: advice.is_none(),
    }
}
