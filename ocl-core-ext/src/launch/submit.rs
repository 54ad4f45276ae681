//! A launch that has passed every check, and sending it to the driver.

use ocl_core_ext_compiler::contract::{Evaluator, Property, Role};

use super::instance::Instance;
use super::plan::Plan;
use super::request::Request;
use crate::arguments::{ArgumentCache, LaunchArgs};
use crate::driver::{self, Error, ErrorKind, Result};
use crate::memory::{self, Receipt};
use crate::profile::Work;
use crate::program::{EntryPoint, report};

/// A launch that is valid, and of which the driver has seen nothing. It borrows the kernel's state,
/// so nothing that it was checked against can change.
pub(super) struct Prepared<'a> {
    pub kernel: &'a Instance,
    pub request: &'a Request<'a>,
    pub args: LaunchArgs<'a>,
    pub cache: &'a mut ArgumentCache,
    /// It has the computed arguments.
    pub evaluator: &'a Evaluator,
    /// None if the range has no items.
    pub plan: Option<&'a Plan>,
    /// Whether it gets an event with times.
    pub is_timed: bool,
    /// Whether that event goes into the kernel's statistics.
    pub is_profiled: bool,
}

impl Prepared<'_> {
    /// Sets the arguments and enqueues. Returns the event of a timed launch that has items.
    #[inline(always)]
    pub fn submit(self) -> Result<Option<driver::Event>> {
        let (kernel, queue, args) = (self.kernel, self.request.queue, self.args);
        if !self.request.after.is_empty() {
            (self.request.after.iter()).try_for_each(|event| event.hold_back(queue))?;
        }
        let Some(plan) = self.plan else {
            return Ok(None);
        };
        let raw = kernel.entry(plan.entry)?;
        // SAFETY: the cache is borrowed from the kernel's state, so no other thread uses the kernel,
        // and `validate` updated it with these arguments, which have their parameters' types.
        unsafe {
            (self.cache).set(&kernel.contract, (plan.entry, raw), args, self.evaluator)?;
            if plan.entry != EntryPoint::Plain {
                (self.cache).set_guard_sizes((plan.entry, raw), &plan.guard_argument())?;
            }
        }
        let count = |sizes: [usize; 3]| sizes.iter().product::<usize>() as u64;
        let items = count(plan.asked);
        let work = Work {
            label: &kernel.label,
            items,
            added: count(plan.range.global) - items,
            bytes: 0,
        };
        let receipt = Receipt::timed_if(self.is_timed);
        let event = memory::submit(queue, args.regions(), work, receipt, |lane, event| {
            // SAFETY: every argument is set and still borrowed, and the plan passed the kernel's
            // rules, within which its bounds are proved or vouched for.
            unsafe { raw.enqueue(lane, &plan.range, event) }
                .map_err(|error| explain(error, kernel, plan, self.evaluator))
        })?;
        if let Some(workarounds) = &kernel.workarounds {
            workarounds.after_launch(queue, args);
        }
        if let (true, Some(event)) = (self.is_profiled, &event) {
            kernel.recorder.record(work, queue, event.clone());
        }
        report!(
            trace,
            kernel = &*kernel.contract.name,
            global = ?&plan.range.global[..plan.range.rank],
            local = ?&plan.range.local[..plan.range.rank],
            "launch"
        );
        Ok(event)
    }
}

/// Puts the likely cause before the driver's refusal.
#[cold]
fn explain(error: Error, kernel: &Instance, plan: &Plan, evaluator: &Evaluator) -> Error {
    let (name, device) = (&kernel.contract.name, kernel.queue.device().info());
    let [global, local] =
        [&plan.range.global, &plan.range.local].map(|axes| &axes[..plan.range.rank]);
    let limit = kernel.handles.limits.max_group;
    if local.iter().product::<usize>() > limit && error.may_be_about_group_size() {
        let message = format!(
            "`{name}` cannot have the local size {local:?}: on {} it is sure of {limit} items in a group",
            device.name
        );
        return error.explain(ErrorKind::InvalidArgument, message);
    }
    // Only some drivers hold the arguments together to the limit, so it is not checked beforehand.
    let constant: i128 = (kernel.contract.params.iter().enumerate())
        .filter(|(_, param)| matches!(param.role, Role::Buffer { constant: true, .. }))
        .map(|(index, _)| evaluator.property(index, Property::Bytes))
        .sum();
    if constant > device.max_constant_buffer.into() && error.is_out_of_resources() {
        let message = format!(
            "the `constant` arguments of `{name}` have {constant} bytes together, but {} has {} for all of them",
            device.name, device.max_constant_buffer
        );
        return error.explain(ErrorKind::InvalidArgument, message);
    }
    let kind = error.kind();
    error.explain(
        kind,
        format_args!("`{name}` was not launched on {global:?} in groups of {local:?}"),
    )
}
