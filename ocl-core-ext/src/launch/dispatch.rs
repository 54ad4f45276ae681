//! One launch under its kernel's lock: the hook, then validate, then submit.

use std::cell::Cell;

use super::instance::Instance;
use super::plan::Shape;
use super::request::{LocalChoice, Request, Sizes};
use super::state::LaunchState;
use super::submit::Submitted;
use super::validate::validate;
use crate::arguments::{Arg, StaticArgs};
use crate::device::lock;
use crate::driver::{Error, Result};
use crate::tuning::Proposal;

/// A launch that lacks only its arguments.
pub struct Dispatch<'a> {
    pub(super) kernel: &'a Instance,
    pub(super) request: Request<'a>,
    pub(super) outcome: Option<&'a Cell<Outcome>>,
}

/// What a caller that waits or measures wants to know of a launch.
#[derive(Default)]
pub(super) struct Outcome {
    pub submitted: Submitted,
    /// None unless it has items and an event.
    pub shape: Option<Shape>,
    /// Whether the tuner has yet to settle for it.
    pub is_searching: bool,
}

impl Dispatch<'_> {
    /// Launches the kernel with one entry of `args` per parameter.
    ///
    /// # Safety
    /// Each argument has the type of its parameter.
    pub unsafe fn with(&self, args: &[Arg<'_>]) -> Result<()> {
        let kernel = self.kernel;
        let state = &mut *lock(&kernel.state);
        if state.hook.is_some() {
            run_hook(kernel, state)?;
        }
        let mut proposal = None;
        // SAFETY: the caller's promise, and the state is the kernel's.
        let prepared = unsafe { validate(kernel, state, &self.request, args, &mut proposal)? };
        let result = prepared.submit();
        if result.is_ok() && proposal.is_none() && self.outcome.is_none() {
            return Ok(());
        }
        // SAFETY: as above.
        unsafe { self.conclude(state, args, proposal, result) }
    }

    /// Tells the tuner and the caller what has become of a launch.
    ///
    /// # Safety
    /// As for [`fall_back`](Self::fall_back).
    #[cold]
    #[inline(never)]
    unsafe fn conclude(
        &self,
        state: &mut LaunchState,
        args: &[Arg<'_>],
        proposal: Option<Proposal>,
        result: Result<Submitted>,
    ) -> Result<()> {
        let is_searching = proposal.is_some();
        let submitted = match result {
            Ok(submitted) => {
                if let Some(proposal) = proposal {
                    proposal.launched(submitted.event.as_ref());
                }
                submitted
            }
            // Only the driver's own errors leave it certain that nothing was enqueued.
            Err(error) if error.is_from_driver() => {
                // SAFETY: the caller's promise.
                unsafe { self.fall_back(state, args, proposal) }.unwrap_or(Err(error))?
            }
            Err(error) => return Err(error),
        };
        if let Some(outcome) = self.outcome {
            let variant = state.variants.get(state.plan.variant);
            let shape = || {
                state
                    .plan
                    .shape(variant.map(|own| &own.built.specialisation))
            };
            outcome.set(Outcome {
                shape: submitted.event.is_some().then(shape),
                submitted,
                is_searching,
            });
        }
        Ok(())
    }

    /// Launches again with less after the driver has refused: with the usual size in place of the tuner's
    /// choice, and without `restrict`, which may take more registers. `None` if it had neither.
    ///
    /// # Safety
    /// As for [`with`](Self::with), and `state` is the kernel's.
    #[cold]
    unsafe fn fall_back(
        &self,
        state: &mut LaunchState,
        args: &[Arg<'_>],
        proposal: Option<Proposal>,
    ) -> Option<Result<Submitted>> {
        let (mut sizes, mut outcome) = (self.request.sizes, None);
        if sizes.local == LocalChoice::Tuned {
            sizes.local = LocalChoice::Library;
            // SAFETY: the caller's promise.
            outcome = Some(unsafe { self.with_sizes(state, args, sizes) });
        }
        let is_refused = |outcome: &Result<_>| outcome.as_ref().is_err_and(Error::is_from_driver);
        if state.plan.entry.is_apart() && outcome.as_ref().is_none_or(is_refused) {
            state.avoids_apart = true;
            // SAFETY: the caller's promise.
            state.avoids_apart = outcome
                .insert(unsafe { self.with_sizes(state, args, sizes) })
                .is_ok();
        }
        // Had these failed too, the choice would not have been the cause.
        if let (Some(mut proposal), Some(Ok(_))) = (proposal, &outcome) {
            proposal.refused();
        }
        outcome
    }

    /// # Safety
    /// As for [`fall_back`](Self::fall_back).
    unsafe fn with_sizes(
        &self,
        state: &mut LaunchState,
        args: &[Arg<'_>],
        sizes: Sizes,
    ) -> Result<Submitted> {
        let request = Request {
            sizes,
            ..self.request
        };
        // SAFETY: the caller's promise.
        unsafe { validate(self.kernel, state, &request, args, &mut None)? }.submit()
    }
}

#[cold]
#[inline(never)]
fn run_hook(kernel: &Instance, state: &mut LaunchState) -> Result<()> {
    let mut statics = StaticArgs::new(kernel.signature(), &kernel.queue, &mut state.statics);
    state
        .hook
        .as_mut()
        .map_or(Ok(()), |hook| hook(&mut statics))
}
