//! A launch that has passed every check, and sending it to the driver.

use std::sync::Arc;

use ocl_core_ext_compiler::contract::{Contract, DeviceChecks, Evaluator, Property, Role};

use super::instance::Instance;
use super::plan::Plan;
use super::request::Request;
use super::variants::Loaded;
use crate::arguments::{Arg, ArgumentCache, LaunchArgs, set_offsets};
use crate::device::{Launched, Queue, Record};
use crate::driver::{self, Error, ErrorKind, EventOutput, Range, Result, cold_path};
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
    /// The plan's variant.
    pub variant: Option<&'a Loaded>,
    /// Whether it gets an event with times.
    pub is_timed: bool,
    /// Whether that event goes into the kernel's statistics.
    pub is_profiled: bool,
}

/// What is left of a launch that has items.
#[derive(Default)]
pub(super) struct Submitted {
    /// Its event, if it is timed.
    pub event: Option<driver::Event>,
    /// Where its fault would be, if it has tests on the device.
    pub record: Option<Arc<Record>>,
}

impl Prepared<'_> {
    /// Sets the arguments and enqueues.
    #[inline(always)]
    pub fn submit(self) -> Result<Submitted> {
        let (kernel, queue, args) = (self.kernel, self.request.queue, self.args);
        if let Some(after) = self.request.after {
            cold_path();
            after.hold_back(queue)?;
        }
        let Some(plan) = self.plan else {
            return Ok(Submitted::default());
        };
        let (entry, contract) = match (plan.variant.zip(self.variant), plan.entry) {
            (Some((index, variant)), _) => {
                cold_path();
                self.cache.switch_variant(index);
                (
                    (EntryPoint::Variant, &variant.kernel),
                    &variant.built.contract,
                )
            }
            (None, entry @ EntryPoint::General) => {
                cold_path();
                ((entry, kernel.entry(entry)?), &kernel.general()?.contract)
            }
            (None, entry) => ((entry, kernel.entry(entry)?), &kernel.contract),
        };
        let (raw, first) = (entry.1, contract.params.len() + 1);
        let specialisation = self.variant.map(|own| &own.built.specialisation);
        // SAFETY: the cache is borrowed from the kernel's state, so no other thread uses the kernel,
        // and `validate` updated it with these arguments, which have their parameters' types.
        unsafe {
            (self.cache).set(&kernel.contract, entry, args, self.evaluator)?;
            if plan.takes_sizes() {
                (self.cache).set_guard_sizes(entry, &plan.guard_sizes)?;
            }
            if specialisation.is_some_and(|own| own.is_shifted) {
                cold_path();
                let for_tests = if contract.checks.is_some() { 2 } else { 0 };
                set_offsets(contract, (raw, first + for_tests), args)?;
            }
        }
        let work = move || {
            let count = |sizes: [usize; 3]| sizes.iter().product::<usize>() as u64;
            let items = count(plan.asked);
            Work {
                label: &kernel.label,
                items,
                added: count(plan.in_items(specialisation).global) - items,
                bytes: 0,
            }
        };
        let (receipt, evaluator) = (Receipt::timed_if(self.is_timed), self.evaluator);
        let mut record = None;
        let event = memory::submit(
            queue,
            self.cache.regions(args),
            (0, work),
            receipt,
            #[inline(always)]
            |lane, event| {
                // SAFETY: every argument is set and still borrowed. The plan passed the kernel's rules, within
                // which each access is proved, vouched for, or has a test and the true lengths for that.
                unsafe {
                    match contract.checks {
                        None => raw.enqueue(lane, &plan.range, event),
                        Some(_) => {
                            cold_path();
                            let launched = launched(contract, plan, args, evaluator);
                            with_record((queue, lane), (raw, first), launched, &plan.range, event)
                                .map(|own| record = own)
                        }
                    }
                }
                .map_err(|error| explain(error, kernel, plan, evaluator))
            },
        )?;
        if let Some(workarounds) = &kernel.workarounds {
            workarounds.after_launch(queue, args);
        }
        if let (true, Some(event)) = (self.is_profiled, &event) {
            cold_path();
            kernel.recorder.record(work(), queue, event.clone());
        }
        report!(
            trace,
            kernel = &*kernel.contract.name,
            global = ?&plan.range.global[..plan.range.rank],
            local = ?&plan.range.local[..plan.range.rank],
            "launch"
        );
        Ok(Submitted { event, record })
    }
}

/// Enqueues a kernel that has tests on the device, and returns where its fault would be.
///
/// # Safety
/// As for [`driver::Kernel::enqueue`], but for the two parameters from `first` on, which this sets.
#[inline(never)]
unsafe fn with_record(
    (queue, lane): (&Queue, &driver::Queue),
    (kernel, first): (&driver::Kernel, usize),
    launched: Launched,
    range: &Range,
    event: &mut EventOutput,
) -> Result<Option<Arc<Record>>> {
    queue.record(lane, launched, |faults, words| {
        let faults = faults.as_ptr();
        // SAFETY: the caller's promise, and those parameters are a buffer and a struct of so many words.
        unsafe {
            kernel.set(first, size_of_val(&faults), (&raw const faults).cast())?;
            kernel.set(first + 1, size_of_val(words), words.as_ptr().cast())?;
            kernel.enqueue(lane, range, event)
        }
    })
}

/// What the tests on the device need to know of a launch.
#[inline(never)]
fn launched(
    contract: &Arc<Contract>,
    plan: &Plan,
    args: LaunchArgs<'_>,
    evaluator: &Evaluator,
) -> Launched {
    let watches_regions = contract
        .checks
        .as_ref()
        .is_some_and(|checks| checks.watches_regions);
    let mut words = Vec::with_capacity(contract.word_count(watches_regions));
    words.push(0);
    for (index, param) in contract.params.iter().enumerate() {
        let property = match param.role {
            Role::Buffer { .. } | Role::Local(_) => Property::Bytes,
            Role::Sampler => Property::Confinement,
            _ => continue,
        };
        words.push(evaluator.property(index, property) as u64);
        if watches_regions
            && contract
                .matrices
                .iter()
                .any(|matrix| matrix.pointer == index)
        {
            let window = match args.get(index) {
                Arg::Buffer(region) => region.window,
                _ => [0; DeviceChecks::REGION_WORDS],
            };
            words.extend(window.map(|word| word as u64));
        }
    }
    Launched {
        contract: contract.clone(),
        words,
        rank: plan.range.rank,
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
