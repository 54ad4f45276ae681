//! Checks a launch against its kernel's rules, and gives it its sizes. Nothing is enqueued here.

use std::ptr;

use super::choice::Chooser;
use super::instance::Instance;
use super::planner::{Doubt, Planner};
use super::request::Request;
use super::state::LaunchState;
use super::submit::Prepared;
use crate::arguments::{Arg, LaunchArgs};
use crate::driver::{Error, Result};
use crate::tuning::{Proposal, has_constants};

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
    let mut placement =
        (state.arguments).update(contract, request.queue, args, &mut state.evaluator)?;
    placement.is_apart &= !state.avoids_apart;

    let mut planner = Planner {
        contract,
        device: request.queue.device().info(),
        limits: &kernel.handles.limits,
        evaluator: &mut state.evaluator,
        doubt: Doubt::None,
        is_apart: placement.is_apart,
    };
    let (plan, mut has_items) = (&mut state.plan, true);
    let is_planned = !state.tuner.reviews()
        && matches!(&state.planned_for, Some(known) if known.0 == *sizes && known.1 == placement)
        && planner.still_holds(sizes, plan)
        && (state.variants.get(plan.variant))
            .is_none_or(|own| has_constants(planner.evaluator, &own.built.specialisation));
    if !is_planned {
        state.planned_for = None;
        planner.prepare(sizes, &mut plan.range)?;
        has_items = !plan.range.global.contains(&0);
        if !has_items {
            planner.check_empty(sizes, plan.range.rank)?;
        } else {
            let mut chooser = Chooser {
                kernel,
                request,
                planner,
                tuner: &mut state.tuner,
                variants: &mut state.variants,
                placement,
            };
            chooser.complete(plan, args, proposal)?;
            if proposal.is_none() {
                state.planned_for = Some((*sizes, placement));
            }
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
        variant: state.variants.get(state.plan.variant),
        is_timed: request.wants_event || state.is_profiling || is_trial,
        is_profiled: state.is_profiling,
    })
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
