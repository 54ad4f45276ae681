//! Checks a launch against its kernel's rules, and gives it its sizes. Nothing is enqueued here.

use std::ptr;

use super::instance::Instance;
use super::plan::Plan;
use super::planner::{Doubt, Planner};
use super::request::{LocalChoice, Request};
use super::state::LaunchState;
use super::submit::Prepared;
use crate::arguments::{Arg, LaunchArgs};
use crate::driver::{Error, Fault, Range, Result};
use crate::program::EntryPoint;
use crate::tuning::{Proposal, Subject, Tuner};

/// The launch, ready to be submitted. If it follows a proposal of the tuner that awaits an answer,
/// that goes into `proposal`, which is `None` before. Returning it would cost every launch three copies.
///
/// # Safety
/// `state` is this kernel's, and `given` has an argument of the right type for each parameter.
#[inline(always)]
pub(super) unsafe fn validate<'a>(
    kernel: &'a Instance,
    state: &'a mut LaunchState,
    request: &'a Request<'a>,
    given: &'a [Arg<'a>],
    proposal: &mut Option<Proposal>,
) -> Result<Prepared<'a>> {
    let (contract, sizes) = (&kernel.contract, &request.sizes);
    if !ptr::eq(request.queue, &kernel.queue) || !request.after.is_empty() {
        check_queue(kernel, request)?;
    }
    let args = LaunchArgs {
        given,
        statics: &state.statics,
    };
    (state.arguments).update(contract, request.queue, args, &mut state.evaluator)?;

    let mut planner = Planner {
        contract,
        device: request.queue.device().info(),
        limits: &kernel.handles.limits,
        evaluator: &mut state.evaluator,
        doubt: Doubt::None,
    };
    let (plan, mut has_items) = (&mut state.plan, true);
    if state.planned_for.as_ref() != Some(sizes) || !planner.still_holds(sizes, plan) {
        state.planned_for = None;
        planner.prepare(sizes, &mut plan.range)?;
        has_items = !plan.range.global.contains(&0);
        if !has_items {
            planner.check_empty(sizes, plan.range.rank)?;
        } else {
            let asked = plan.range;
            if let Err(refusal) = complete(
                kernel,
                request,
                &mut planner,
                &mut state.tuner,
                plan,
                proposal,
            ) {
                if planner.doubt != Doubt::Raised {
                    return Err(refusal);
                }
                (plan.range, planner.doubt) = (asked, Doubt::Waived);
                complete_in_doubt(
                    kernel,
                    request,
                    &mut planner,
                    &mut state.tuner,
                    plan,
                    proposal,
                    refusal,
                )?;
            }
            if kernel.is_sanitised {
                plan.entry = EntryPoint::General;
            }
        }
        if has_items && proposal.is_none() {
            state.planned_for = Some(*sizes);
        }
    }
    if let (true, Some(workarounds)) = (has_items, &kernel.workarounds) {
        workarounds.check(contract, args)?;
    }
    let is_trial = proposal.as_ref().is_some_and(Proposal::is_trial);
    Ok(Prepared {
        kernel,
        request,
        args,
        cache: &mut state.arguments,
        evaluator: &state.evaluator,
        plan: has_items.then_some(&state.plan),
        is_timed: request.wants_event || state.is_profiling || is_trial,
        is_profiled: state.is_profiling,
    })
}

/// Gives a prepared plan that has items its local size and its entry point.
#[inline(always)]
fn complete(
    kernel: &Instance,
    request: &Request<'_>,
    planner: &mut Planner<'_>,
    tuner: &mut Tuner,
    plan: &mut Plan,
    proposal: &mut Option<Proposal>,
) -> Result<()> {
    if request.sizes.local != LocalChoice::Tuned || kernel.contract.required_local.is_some() {
        return planner.plan(&request.sizes, plan);
    }
    tune(kernel, request, planner, tuner, plan).map(|made| *proposal = made)
}

/// As [`complete`], for a launch that no size proves to be in bounds. It is refused if it certainly is not.
#[cold]
fn complete_in_doubt(
    kernel: &Instance,
    request: &Request<'_>,
    planner: &mut Planner<'_>,
    tuner: &mut Tuner,
    plan: &mut Plan,
    proposal: &mut Option<Proposal>,
    refusal: Error,
) -> Result<()> {
    let (contract, asked) = (&kernel.contract, plan.range);
    let general = kernel.general().map_err(|why| {
        refusal.and(format_args!(
            "This may be too strict, but it cannot be checked on the device: {why}"
        ))
    })?;
    planner.plan(&request.sizes, plan)?;
    if let Some(overrun) =
        general
            .witnesses
            .search(contract, planner.evaluator, &plan.seen(contract))
    {
        let fault = overrun.finding.map(|finding| Fault {
            kernel: contract.name.to_string(),
            finding,
            item: None,
        });
        return Err(fault.map_or_else(|| Error::invalid(overrun.message), Error::of_fault));
    }
    plan.range = asked;
    complete(kernel, request, planner, tuner, plan, proposal)
}

/// Completes a prepared plan with the first of the tuner's sizes that passes the rules, or else with the usual one.
#[inline(never)]
fn tune(
    kernel: &Instance,
    request: &Request<'_>,
    planner: &mut Planner<'_>,
    tuner: &mut Tuner,
    plan: &mut Plan,
) -> Result<Option<Proposal>> {
    let asked = &Range {
        local: [1; 3],
        ..plan.range
    };
    if let Some(local) = tuner.settled(asked) {
        *plan = match planner.follow(asked, local) {
            Some(followed) => followed,
            None => planner.choose(asked)?,
        };
        return Ok(None);
    }
    // A launch that is wrong in any size says nothing about one of them.
    let usual = planner.choose(asked)?.range.local;
    loop {
        let proposal = tuner.propose(asked, request.queue.is_timed(), || Subject {
            kernel: &kernel.contract.name,
            program: kernel.built.source_hash(),
            options: kernel.job().options,
            device: planner.device,
            alternatives: planner.alternatives().collect(),
            usual,
        });
        if let Some(followed) = planner.follow(asked, proposal.local) {
            *plan = followed;
            return Ok(Some(proposal));
        }
        let was_trial = proposal.is_trial();
        proposal.refused();
        if !was_trial {
            *plan = planner.choose(asked)?;
            return Ok(Some(Proposal::substitute(plan.range.local)));
        }
    }
}

/// Refuses a queue of another device, and events of another context.
#[inline(never)]
fn check_queue(kernel: &Instance, request: &Request<'_>) -> Result<()> {
    let (name, queue) = (&kernel.contract.name, request.queue);
    queue.require_context(&kernel.queue, format_args!("`{name}`"))?;
    if queue.device() != kernel.queue.device() {
        let (built, asked) = (kernel.queue.device().name(), queue.device().name());
        return Err(Error::invalid(format_args!(
            "`{name}` was built for {built}, and the queue is another device's ({asked})"
        )));
    }
    request.after.iter().try_for_each(|event| {
        queue.require_context(
            &event.queue,
            format_args!("an event that `{name}` waits for"),
        )
    })
}
