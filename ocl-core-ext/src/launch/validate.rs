//! Checks a launch against its kernel's rules, and gives it its sizes. Nothing is enqueued here.

use std::ptr;

use ocl_core_ext_compiler::contract::{Contract, Evaluator};

use super::choice::Chooser;
use super::instance::Instance;
use super::plan::Plan;
use super::planner::{Doubt, Planner};
use super::request::{Global, LocalChoice, Request, Sizes, WaitList};
use super::state::LaunchState;
use super::submit::Prepared;
use crate::arguments::{Arg, LaunchArgs, Placement};
use crate::driver::{Error, Result, cold_path};
use crate::program::EntryPoint;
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
    if !ptr::eq(request.queue, &kernel.queue) || request.after.is_some() {
        check_queue(kernel, request)?;
    }
    let args = LaunchArgs {
        given,
        statics: &state.statics,
    };
    let mut placement =
        (state.arguments).update(contract, request.queue, args, &mut state.evaluator)?;
    placement.is_apart &= !state.avoids_apart;

    let is_planned = !state.tuner.reviews()
        && matches!(&state.planned_for, Some(known) if known.0.have_form_of(sizes) && known.1 == placement)
        && still_holds(contract, &mut state.evaluator, sizes, &mut state.plan)
        && (state.variants.get(state.plan.variant)).is_none_or(|own| {
            cold_path();
            has_constants(&state.evaluator, &own.built.specialisation)
        });
    let has_items = is_planned || {
        cold_path();
        plan(kernel, state, request, (given, placement), proposal)?
    };
    let args = LaunchArgs {
        given,
        statics: &state.statics,
    };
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

/// Whether the plan that was checked last, for sizes of this form, passes with these and the present arguments.
#[inline(always)]
fn still_holds(
    contract: &Contract,
    evaluator: &mut Evaluator,
    sizes: &Sizes,
    plan: &mut Plan,
) -> bool {
    if let Global::Given(global) = &sizes.global
        && !plan.resize(&global.values[..global.rank.min(3)], evaluator)
    {
        return false;
    }
    if evaluator.may_reshape() {
        return false;
    }
    // The size that is chosen for a kernel that can tell must not depend on earlier launches.
    let keeps_size =
        || matches!(sizes.local, LocalChoice::Given(_)) || !contract.rounding.is_grouped();
    !evaluator.is_due()
        || (keeps_size() && plan.entry != EntryPoint::General && evaluator.passes_again())
}

/// Makes a new plan, and returns whether it has items.
#[inline(never)]
fn plan(
    kernel: &Instance,
    state: &mut LaunchState,
    request: &Request<'_>,
    (given, placement): (&[Arg<'_>], Placement),
    proposal: &mut Option<Proposal>,
) -> Result<bool> {
    let (plan, sizes) = (&mut state.plan, &request.sizes);
    let mut planner = Planner {
        contract: &kernel.contract,
        device: request.queue.device().info(),
        limits: &kernel.handles.limits,
        evaluator: &mut state.evaluator,
        doubt: Doubt::None,
        is_apart: placement.is_apart,
    };
    state.planned_for = None;
    planner.prepare(sizes, &mut plan.range)?;
    if plan.range.global.contains(&0) {
        return planner.check_empty(sizes, plan.range.rank).map(|()| false);
    }
    let mut chooser = Chooser {
        kernel,
        request,
        planner,
        tuner: &mut state.tuner,
        variants: &mut state.variants,
        placement,
    };
    let statics = &state.statics;
    chooser.complete(plan, LaunchArgs { given, statics }, proposal)?;
    plan.guard_sizes = plan.guard_argument(&kernel.contract);
    plan.leeway = chooser.planner.leeway(sizes, plan);
    if proposal.is_none() {
        state.planned_for = Some((*sizes, placement));
    }
    Ok(true)
}

/// Refuses a queue of another device, and events of another context.
#[cold]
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
    request
        .after
        .into_iter()
        .flat_map(WaitList::iter)
        .try_for_each(|event| {
            queue.require_context(
                &event.queue,
                format_args!("an event that `{name}` waits for"),
            )
        })
}
