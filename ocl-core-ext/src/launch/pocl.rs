//! Keeps a launch away from PoCL's faults with samplers and buffer images.

use ocl_core_ext_compiler::ImageShape::Image1dBuffer;
use ocl_core_ext_compiler::contract::{Contract, Role};

use super::argument::Arg;
use super::stored::Stored;
use crate::device::{Event, Queue};
use crate::driver::{self, Error, ErrorKind, Mem, Quirk, Result};

/// Whether a kernel on this queue's device may meet those faults.
pub(super) fn needs_care(contract: &Contract, queue: &Queue) -> bool {
    let mut roles = contract.params.iter().map(|param| param.role);
    let quirks = queue.device().info().quirks;
    (quirks.has(Quirk::CrashesOnLoneBufferImage) || quirks.has(Quirk::DropsSamplersAndBufferImages))
        && roles.any(|role| matches!(role, Role::Image | Role::Sampler))
}

/// Refuses a launch whose only memory object is a buffer image, on which PoCL crashes.
#[cold]
pub(super) fn check(contract: &Contract, args: &[Arg<'_>], statics: &[Stored<'_>]) -> Result<()> {
    let given = args.iter().zip(statics).map(|(arg, kept)| kept.unless(arg));
    let mut objects = given
        .zip(&*contract.params)
        .filter_map(|(arg, param)| match arg {
            Arg::Image(_, wanted) | Arg::ForeignImage(_, wanted) => {
                Some((Some(wanted.shape), param))
            }
            Arg::Buffer(_) | Arg::Foreign(..) => Some((None, param)),
            _ => None,
        });
    match (objects.next(), objects.next()) {
        (Some((Some(Image1dBuffer), param)), None) => Err(Error::new(
            ErrorKind::Unsupported,
            format_args!(
                "PoCL cannot launch `{}` with `{}` as its only buffer or image; give the kernel another, even one that it does not use",
                contract.name, param.declaration
            ),
        )),
        _ => Ok(()),
    }
}

/// Keeps the samplers and buffer images of the launch that was just enqueued until it has ended, since
/// PoCL holds no reference to them. Our own samplers live as long as their context.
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
