//! One launch from its arguments to the driver, under the kernel's lock.

use std::cell::Cell;
use std::ptr;
use std::sync::atomic::Ordering;

use super::argument::Arg;
use super::plan::{Entry, Plan, Planner};
use super::pocl;
use super::retained::StaticArgs;
use super::sizes::{LocalChoice, Request};
use super::state::{Shared, State};
use super::stored::Stored;
use crate::device::{Event, Queue, lock};
use crate::driver::{self, Error, ErrorKind, Range, Result};
use crate::memory;
use crate::profile::Work;
use crate::program::report;

/// A launch that lacks only its arguments.
pub struct Enqueue<'a> {
    pub(super) kernel: &'a Shared,
    pub(super) queue: &'a Queue,
    pub(super) request: Request,
    pub(super) after: &'a Dependencies<'a>,
    pub(super) wants_event: bool,
    pub(super) details: Option<&'a Details>,
}

/// The event of a launch that has items, if one was wanted.
pub struct Enqueued(pub(super) Option<driver::Event>);

/// What only a measurement wants to know of a launch.
#[derive(Default)]
pub(super) struct Details {
    /// None if it had no items.
    pub range: Cell<Option<Range>>,
    /// Whether the tuner has yet to settle on a size for it.
    pub searching: Cell<bool>,
}

/// The events that a launch waits for. The usual few take no allocation.
#[derive(Default)]
pub(super) struct Dependencies<'a> {
    few: [Option<&'a Event>; 4],
    more: Vec<&'a Event>,
}

impl<'a> Dependencies<'a> {
    pub fn push(&mut self, event: &'a Event) {
        match self.few.iter_mut().find(|place| place.is_none()) {
            Some(place) => *place = Some(event),
            None => self.more.push(event),
        }
    }

    #[inline]
    fn is_empty(&self) -> bool {
        self.few[0].is_none()
    }

    #[inline]
    fn iter(&self) -> impl Iterator<Item = &'a Event> {
        self.few
            .iter()
            .map_while(|event| *event)
            .chain(self.more.iter().copied())
    }
}

impl Enqueue<'_> {
    /// Launches the kernel with one entry of `args` per parameter.
    ///
    /// # Safety
    /// Each argument has the type of its parameter.
    pub unsafe fn with(&self, args: &[Arg<'_>]) -> Result<Enqueued> {
        let kernel = self.kernel;
        if !ptr::eq(self.queue, &kernel.queue) || !self.after.is_empty() {
            self.check_queue()?;
        }
        let state = &mut *lock(&kernel.state);
        if let Some(hook) = &mut state.hook {
            hook(&mut StaticArgs::new(
                kernel.signature(),
                &kernel.queue,
                &mut state.statics,
            ))?;
        }
        if kernel.is_exposed.load(Ordering::Relaxed) {
            state.held.forget();
        }
        let given = (args, &*state.statics);
        (state.held).observe(&kernel.contract, self.queue, given)?;
        let is_new = !self.suits_last_plan(state);
        state.is_planned = false;
        if is_new {
            let (mut planner, plan) = self.planner(state);
            planner.prepare(&self.request, &mut plan.range)?;
            if plan.range.global.contains(&0) {
                planner.check_empty(&self.request, plan.range.rank)?;
                self.wait_for_dependencies()?;
                return Ok(Enqueued(None));
            }
            if self.request.local == LocalChoice::Tuned && kernel.contract.required_local.is_none()
            {
                let asked = Range {
                    local: [1; 3],
                    ..plan.range
                };
                // SAFETY: the caller's promise, and the arguments were just observed.
                return unsafe { self.tuned(args, state, &asked) };
            }
            planner.plan(&self.request, plan)?;
            state.last.0 = self.request;
        }
        // SAFETY: the caller's promise, and the plan was checked for these facts.
        let enqueued = unsafe { self.submit(args, state, is_new, self.wants_event)? };
        state.is_planned = true;
        Ok(enqueued)
    }

    /// Whether the last plan is the one for this launch too, and passes every rule with its arguments.
    #[inline(always)]
    fn suits_last_plan(&self, state: &mut State) -> bool {
        let (contract, held) = (&self.kernel.contract, &mut state.held);
        if !state.is_planned || held.evaluator.may_reshape() || state.last.0 != self.request {
            return false;
        }
        // The size that is chosen for a kernel that can tell must not depend on earlier launches.
        let keeps_size = || {
            matches!(self.request.local, LocalChoice::Given(_)) || !contract.rounding.is_grouped()
        };
        !held.evaluator.is_due() || (keeps_size() && held.evaluator.check_again().is_ok())
    }

    /// Sets the arguments and enqueues.
    ///
    /// # Safety
    /// As for [`with`](Self::with). The lock is held, and the plan in `state` is the latest that was
    /// checked, for the facts of `args`. Unless it `is_new`, the last launch had it too, and succeeded.
    #[inline(always)]
    pub(super) unsafe fn submit(
        &self,
        args: &[Arg<'_>],
        state: &mut State,
        is_new: bool,
        wants_event: bool,
    ) -> Result<Enqueued> {
        let (kernel, queue, plan) = (self.kernel, self.queue, &state.last.1);
        let raw = match (plan.entry, &kernel.handles.guard) {
            (Entry::Guard, Some(guard)) => guard,
            (Entry::FullGuard, _) => kernel.full_guard()?,
            _ => &kernel.handles.plain,
        };
        let statics = &*state.statics;
        if state.needs_care {
            pocl::check(&kernel.contract, args, statics)?;
        }
        // SAFETY: the caller's promise, and `StaticArgs` checked the types of its own.
        unsafe { (state.held).set(&kernel.contract, raw, (args, statics), (plan, is_new))? };

        let count = |sizes: [usize; 3]| sizes.iter().product::<usize>() as u64;
        let items = count(plan.asked);
        let work = Work {
            label: &kernel.label,
            items,
            added: count(plan.range.global) - items,
            bytes: 0,
        };
        self.wait_for_dependencies()?;
        let event = memory::submit(
            queue,
            args.iter()
                .zip(statics)
                .filter_map(|(arg, kept)| match (arg, kept) {
                    (Arg::Supplied, Stored::Buffer(region)) => Some(region),
                    (Arg::Supplied, Stored::Image(surface, _)) => Some(&surface.region),
                    _ => arg.region(),
                }),
            work,
            memory::Receipt::timed_if(wants_event || state.profiling),
            |lane, event| {
                // SAFETY: every argument is set and still borrowed, and the plan passed the kernel's
                // rules, within which its bounds are proved or vouched for.
                unsafe { raw.enqueue(lane, &plan.range, event) }
                    .map_err(|error| self.explain(error, plan))
            },
        )?;
        if state.needs_care {
            pocl::keep(queue, args, statics);
        }
        if let (true, Some(event)) = (state.profiling, &event) {
            kernel.recorder.record(work, queue, event.clone());
        }
        report!(
            trace,
            kernel = &*kernel.contract.name,
            global = ?&plan.range.global[..plan.range.rank],
            local = ?&plan.range.local[..plan.range.rank],
            "launch"
        );
        if let Some(details) = self.details {
            details.range.set(Some(plan.range));
        }
        Ok(Enqueued(event))
    }

    #[inline(never)]
    fn check_queue(&self) -> Result<()> {
        let (kernel, queue) = (self.kernel, self.queue);
        let name = &kernel.contract.name;
        queue.require_context(&kernel.queue, format_args!("`{name}`"))?;
        if queue.device() != kernel.queue.device() {
            let (built, asked) = (kernel.queue.device().name(), queue.device().name());
            return Err(Error::invalid(format_args!(
                "`{name}` was built for {built}, and the queue is another device's ({asked})"
            )));
        }
        self.after.iter().try_for_each(|event| {
            queue.require_context(
                &event.queue,
                format_args!("an event that `{name}` waits for"),
            )
        })
    }

    #[inline(always)]
    fn wait_for_dependencies(&self) -> Result<()> {
        if self.after.is_empty() {
            return Ok(());
        }
        self.after
            .iter()
            .try_for_each(|event| event.hold_back(self.queue))
    }

    /// The planner, and the place for its plan.
    #[inline(always)]
    pub(super) fn planner<'s>(&'s self, state: &'s mut State) -> (Planner<'s>, &'s mut Plan) {
        let planner = Planner {
            contract: &self.kernel.contract,
            device: self.queue.device().info(),
            limits: &self.kernel.handles.limits,
            evaluator: &mut state.held.evaluator,
        };
        (planner, &mut state.last.1)
    }

    #[cold]
    fn explain(&self, error: Error, plan: &Plan) -> Error {
        let (name, limit) = (
            &self.kernel.contract.name,
            self.kernel.handles.limits.max_group,
        );
        let (global, local) = (
            &plan.range.global[..plan.range.rank],
            &plan.range.local[..plan.range.rank],
        );
        if local.iter().product::<usize>() > limit && error.may_be_about_group_size() {
            let device = self.queue.device().name();
            let message = format!(
                "`{name}` cannot have the local size {local:?}: on {device} it is sure of {limit} items in a group"
            );
            return error.explain(ErrorKind::InvalidArgument, message);
        }
        let kind = error.kind();
        error.explain(
            kind,
            format_args!("`{name}` was not launched on {global:?} in groups of {local:?}"),
        )
    }
}
