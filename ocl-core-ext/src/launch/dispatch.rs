//! One launch under its kernel's lock: the hook, then validate, then submit.

use std::cell::Cell;

use super::instance::Instance;
use super::request::{LocalChoice, Request, Sizes};
use super::state::LaunchState;
use super::submit::Submitted;
use super::validate::validate;
use crate::arguments::{Arg, StaticArgs};
use crate::device::lock;
use crate::driver::{Range, Result};
use crate::tuning::Proposal;

/// A launch that lacks only its arguments.
pub struct Dispatch<'a> {
    pub(super) kernel: &'a Instance,
    pub(super) request: Request<'a>,
    pub(super) details: Option<&'a Cell<Details>>,
}

/// What only a measurement wants to know of a launch.
#[derive(Clone, Copy, Default)]
pub(super) struct Details {
    /// None if it had no items.
    pub range: Option<Range>,
    /// Whether the tuner has yet to settle on a size for it.
    pub is_searching: bool,
}

impl Dispatch<'_> {
    /// Launches the kernel with one entry of `args` per parameter.
    ///
    /// # Safety
    /// Each argument has the type of its parameter.
    pub unsafe fn with(&self, args: &[Arg<'_>]) -> Result<Submitted> {
        let kernel = self.kernel;
        let state = &mut *lock(&kernel.state);
        if let Some(hook) = &mut state.hook {
            let statics = &mut state.statics;
            hook(&mut StaticArgs::new(
                kernel.signature(),
                &kernel.queue,
                statics,
            ))?;
        }
        let mut proposal = None;
        // SAFETY: the caller's promise, and the state is the kernel's.
        let prepared = unsafe { validate(kernel, state, &self.request, args, &mut proposal)? };
        if let Some(details) = self.details {
            details.set(Details {
                range: prepared.plan.map(|plan| plan.range),
                is_searching: proposal.is_some(),
            });
        }
        match prepared.submit() {
            Ok(submitted) => {
                if let Some(proposal) = proposal {
                    proposal.launched(submitted.event.as_ref());
                }
                Ok(submitted)
            }
            // Only the driver's own errors leave it certain that nothing was enqueued.
            Err(error)
                if self.request.sizes.local == LocalChoice::Tuned && error.is_from_driver() =>
            {
                // SAFETY: as above.
                unsafe { self.without_tuner(state, args, proposal) }
            }
            Err(error) => Err(error),
        }
    }

    /// Launches with the usual size after the driver has refused the tuner's.
    ///
    /// # Safety
    /// As for [`with`](Self::with), and `state` is the kernel's.
    #[cold]
    unsafe fn without_tuner(
        &self,
        state: &mut LaunchState,
        args: &[Arg<'_>],
        proposal: Option<Proposal>,
    ) -> Result<Submitted> {
        let sizes = Sizes {
            local: LocalChoice::Library,
            ..self.request.sizes
        };
        let request = Request {
            sizes,
            ..self.request
        };
        // SAFETY: the caller's promise.
        let prepared = unsafe { validate(self.kernel, state, &request, args, &mut None)? };
        if let Some(details) = self.details {
            let range = prepared.plan.map(|plan| plan.range);
            details.set(Details {
                range,
                ..details.get()
            });
        }
        let submitted = prepared.submit()?;
        // Had this one failed too, the size would not have been the cause.
        if let Some(proposal) = proposal {
            proposal.refused();
        }
        Ok(submitted)
    }
}
