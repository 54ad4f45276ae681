//! One launch from its arguments to the driver, under the kernel's lock.

use std::ptr;
use std::sync::atomic::Ordering;

use ocl::ffi;
use ocl_core_ext_syntax::contract::Supply;

use super::argument::Arg;
use super::bind;
use super::held::{self, Slot};
use super::plan::{Entry, Plan, Planner};
use super::retained::StaticArgs;
use super::sizes::{LocalChoice, Request};
use super::state::{Shared, State};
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
}

/// What became of a launch.
#[derive(Default)]
pub struct Enqueued {
    pub(super) event: Option<driver::Event>,
    /// None if it had no items.
    pub(super) range: Option<Range>,
    /// Whether the tuner has yet to settle on a size for it.
    pub(super) searching: bool,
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
        self.check_queue()?;
        let state = &mut *lock(&kernel.state);
        if let Some(hook) = &mut state.hook {
            hook(&mut StaticArgs::new(
                kernel.signature(),
                &kernel.queue,
                &mut state.statics,
            ))?;
        }
        self.observe(args, state)?;
        // A launch that the rules cannot tell from the last reuses its plan.
        if !matches!(&state.last, Some((request, _)) if *request == self.request) {
            state.last = None;
            let mut planner = self.planner(state);
            let asked = planner.prepare(&self.request)?;
            if self.request.local == LocalChoice::Tuned
                && kernel.contract.required_local.is_none()
                && !asked.global.contains(&0)
            {
                // SAFETY: the caller's promise, and the arguments were just observed.
                return unsafe { self.tuned(args, state, &asked) };
            }
            state.last = Some((self.request, planner.plan(&self.request, &asked)?));
        }
        let Some((_, Some(plan))) = &state.last else {
            self.wait_for_dependencies()?;
            return Ok(Enqueued::default());
        };
        // SAFETY: the caller's promise, and the plan was made for these facts.
        unsafe { self.submit(args, state, plan, self.wants_event) }
    }

    /// Sets the arguments and enqueues.
    ///
    /// # Safety
    /// As for [`with`](Self::with). The lock is held, and `plan` is the latest that was made for the
    /// facts of `args`.
    #[inline]
    pub(super) unsafe fn submit(
        &self,
        args: &[Arg<'_>],
        state: &State,
        plan: &Plan,
        wants_event: bool,
    ) -> Result<Enqueued> {
        let (kernel, queue) = (self.kernel, self.queue);
        let raw = match plan.entry {
            Entry::Plain => &kernel.handles.plain,
            Entry::Guard => kernel
                .handles
                .guard
                .as_ref()
                .unwrap_or(&kernel.handles.plain),
            Entry::FullGuard => kernel.full_guard()?,
        };
        let args = effective(args, &state.statics);
        for (index, (slot, arg)) in state.held.slots.iter().zip(args.clone()).enumerate() {
            let is_set = &slot.is_set[plan.entry as usize];
            if !is_set.get() {
                let (param, fact) = (&kernel.contract.params[index], &state.facts[index]);
                // SAFETY: the lock is held, and the caller or `StaticArgs` checked the type.
                unsafe { bind::set(raw, index, param, arg, fact)? };
                // Without a stamp it may be computed, and so be another in the next plan.
                is_set.set(slot.stamp.is_some());
            }
        }
        if plan.entry != Entry::Plain {
            let (sizes, held) = (
                plan.guard_argument(),
                &state.held.sizes[plan.entry as usize],
            );
            if held.get() != sizes {
                let value = ptr::from_ref(&sizes).cast();
                // SAFETY: the lock is held, and a guard's last parameter is a `ulong4`.
                unsafe { raw.set(state.facts.len(), size_of_val(&sizes), value)? };
                held.set(sizes);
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
        self.wait_for_dependencies()?;
        let event = memory::submit(
            queue,
            args.filter_map(Arg::region),
            work,
            wants_event || state.profiling,
            |event| {
                // SAFETY: every argument is set and still borrowed, and the plan passed the kernel's
                // rules, within which its bounds are proved or vouched for.
                unsafe { raw.enqueue(queue.raw(), &plan.range, event) }
                    .map_err(|error| self.explain(error, plan))
            },
        )?;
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
        Ok(Enqueued {
            event,
            range: Some(plan.range),
            searching: false,
        })
    }

    #[inline]
    fn check_queue(&self) -> Result<()> {
        let (kernel, queue) = (self.kernel, self.queue);
        if ptr::eq(queue, &kernel.queue) && self.after.is_empty() {
            return Ok(());
        }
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

    #[inline]
    fn wait_for_dependencies(&self) -> Result<()> {
        self.after
            .iter()
            .try_for_each(|event| event.hold_back(self.queue))
    }

    /// Checks the arguments, and forgets the last plan if the rules can tell them from its own.
    #[inline]
    fn observe(&self, args: &[Arg<'_>], state: &mut State) -> Result<()> {
        let contract = &self.kernel.contract;
        let is_exposed = self.kernel.is_exposed.load(Ordering::Relaxed);
        state.held.expire(is_exposed);
        let args = effective(args, &state.statics);
        for (index, (slot, arg)) in state.held.slots.iter_mut().zip(args).enumerate() {
            let stamp = held::stamp(arg);
            if stamp.is_some() && stamp == slot.stamp {
                continue;
            }
            *slot = Slot::default();
            let (param, known) = (&contract.params[index], &mut state.facts[index]);
            if matches!(
                (arg, param.supply),
                (Arg::Supplied, Supply::Caller | Supply::Static)
            ) {
                return Err(Error::invalid(format_args!(
                    "`{}` has no argument for `{}`",
                    contract.name, param.declaration
                )));
            }
            if let Some(fact) = bind::observe(contract, param, arg, self.queue)?
                && fact != *known
            {
                *known = fact;
                state.last = None;
            }
            slot.stamp = stamp;
        }
        Ok(())
    }

    #[inline]
    pub(super) fn planner<'s>(&'s self, state: &'s mut State) -> Planner<'s> {
        Planner {
            contract: &self.kernel.contract,
            device: self.queue.device().info(),
            limits: &self.kernel.handles.limits,
            params: &mut state.facts,
            scratch: &mut state.scratch,
        }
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
        let about_groups = [ffi::CL_INVALID_WORK_GROUP_SIZE, ffi::CL_OUT_OF_RESOURCES];
        if local.iter().product::<usize>() > limit
            && error
                .status()
                .is_some_and(|status| about_groups.contains(&status))
        {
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

/// The caller's arguments, with the static ones where the caller gave none.
#[inline]
fn effective<'a>(
    args: &'a [Arg<'a>],
    statics: &'a [Arg<'a>],
) -> impl Iterator<Item = &'a Arg<'a>> + Clone {
    args.iter().zip(statics).map(|(given, kept)| {
        if matches!(given, Arg::Supplied) {
            kept
        } else {
            given
        }
    })
}
