//! The verdict on each kernel of a checked program, and the text that follows from them.

use std::collections::{BTreeSet, HashSet};

use super::admission::{Admission, Rejection};
use super::rewrite::{Candidate, Rewritten, doubts, reached_by, rewrite};
use super::vectoriser;
use super::workarounds::{Workarounds, must_optimise};
use crate::bounds::{Proof, Prover};
use crate::device::Inquiry;
use crate::flow::{Stack, Uses, Variation};
use crate::parse::Function;
use crate::program::Program;
use crate::rounding::IS_INTEL_CPU;
use crate::text::Problems;
use crate::tree::ItemId;
use crate::{Kernel, Refusal, Testing};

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
    let mut prover = Prover::new(program, testing != Testing::Unproved);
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
    let all = reached_by(&candidates, |_| true);
    let mut uses = Uses::new(program, &all);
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
    let workarounds = Workarounds::new((program, &uses), (&candidates, &all), vary, inquiry);
    let distrusts_branches = workarounds.distrust_forks(&mut candidates, inquiry);
    let copied = reached_by(&candidates, |each| each.needs_copy());
    let variation = vary(&copied, distrusts_branches);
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
    let (flow, mut scalar) = (workarounds.flow(&variation), BTreeSet::new());
    candidates.retain_mut(|each| {
        each.proof.bounds.full_sub_groups = workarounds.full_sub_groups(each, inquiry).into();
        if let Some(problem) = workarounds.mishandled_struct(each, inquiry) {
            rejections.push((each.index, Rejection::Kernel(vec![problem])));
            return false;
        }
        let name = &each.function.name;
        match vectoriser::hazard(program, each, &flow) {
            Some(_) if !workarounds.fixes_sub_groups(each) => {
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
    let (hidden, hazards) = (
        workarounds.hidden(&candidates, inquiry),
        workarounds.hazards,
    );
    uses.hidden.extend(hidden);
    let must_optimise = !candidates.is_empty() && must_optimise(options, inquiry);
    let (rewritten, outcomes) = rewrite(
        program,
        &candidates,
        &uses,
        (variation, &hazards),
        (scalar, must_optimise),
        testing == Testing::AllAndRegions,
    );

    let mut stack = Stack::new(program, Some(&uses.hidden));
    let proofs: Vec<_> = candidates
        .into_iter()
        .map(|each| (each.index, each.proof))
        .collect();
    for ((index, mut proof), outcome) in proofs.into_iter().zip(outcomes) {
        let (name, kernel) = (bound[index].function.name.sym, &mut bound[index].kernel);
        let room = stack.of(name);
        kernel.contract.private_bytes = room.bytes;
        let largest = (room.largest).map(|(_, at)| program.sources.location(at.origin));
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
