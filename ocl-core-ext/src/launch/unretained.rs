//! Keeps alive the arguments that PoCL does not: a launch there reads its samplers and buffer images
//! when it runs, and holds no reference to them.

use ocl_core_ext_syntax::ImageShape::Image1dBuffer;
use ocl_core_ext_syntax::contract::{Contract, Role};

use super::argument::Arg;
use super::stored::Stored;
use crate::device::{Event, Queue};
use crate::driver::{self, Mem, Result};

/// Whether a kernel on this queue's device may get such an argument.
pub(super) fn are_possible(contract: &Contract, queue: &Queue) -> bool {
    let mut roles = contract.params.iter().map(|param| param.role);
    queue.device().info().is_pocl && roles.any(|role| matches!(role, Role::Image | Role::Sampler))
}

/// Keeps those of the launch that was just enqueued until it has ended. Our own samplers live as
/// long as their context.
#[cold]
pub(super) fn keep(queue: &Queue, args: &[Arg<'_>], statics: &[Stored<'_>]) {
    let end = || Event::empty(queue).map(|end| end.raw).ok();
    for (arg, kept) in args.iter().zip(statics) {
        // The launch is under way, so an error must not say that it failed.
        let _: Result<()> = match kept.unless(arg) {
            Arg::Image(surface, wanted) if wanted.shape == Image1dBuffer => {
                surface.region.raw().clone().release_after(end());
                Ok(())
            }
            Arg::ForeignImage(mem, wanted) if wanted.shape == Image1dBuffer => {
                Mem::from_ocl(mem).map(|mem| mem.release_after(end()))
            }
            Arg::ForeignSampler(sampler) => {
                driver::Sampler::from_ocl(sampler).map(|sampler| sampler.release_after(end()))
            }
            _ => Ok(()),
        };
    }
}
