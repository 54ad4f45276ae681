//! Launches whose arguments are given one by one, and checked as they come.

use ocl_core_ext_compiler::contract::{Param, Supply};

use super::argument::Arg;
use super::dynamic::{Argument, Given, ParamKey};
use super::enqueue::{Enqueue, Enqueued};
use super::methods::{Annotated, Arguments, Launch};
use super::state::Shared;
use super::stored::Stored;
use crate::device::lock;
use crate::driver::{Error, Result};

/// A launch whose arguments are checked at run time, from [`Kernel::call`](crate::Kernel::call) or
/// [`args!`](crate::args). It borrows what it is given, and has all methods of [`Launch`].
///
/// ```
/// # use ocl_core_ext::{Buffer, Device, Program, Queue, Source};
/// # let queue = Queue::new(&Device::best()?)?;
/// let source = Source::new("kernel void set(global float *x, float a) { x[get_global_id(0)] = a; }");
/// // SAFETY: the kernel is launched on as many items as `x` has.
/// let kernel = unsafe { Program::build(&queue, &source, "")? }.kernel("set")?;
/// let mut x = Buffer::<f32>::zeros(&queue, 2)?;
///
/// let mut call = kernel.call();
/// let next = call.set(0, &mut x)?;
/// assert!(call.set(next, 1i32).is_err());
/// call.set("a", 1.5f32)?;
/// call.run(1, [2], None, true)?;
/// assert_eq!(x.to_vec()?, [1.5; 2]);
/// # Ok::<(), ocl_core_ext::Error>(())
/// ```
pub type Call<'a> = Launch<'a, CheckedArgs<'a>, 0>;

/// Arguments that passed the check at run time, or the first that did not.
pub struct CheckedArgs<'a>(Result<Vec<Stored<'a>>>);

impl Arguments for CheckedArgs<'_> {
    unsafe fn give(&self, launch: &Enqueue<'_>) -> Result<Enqueued> {
        let stored = self.0.as_ref().map_err(Error::clone)?;
        // The usual few take no allocation.
        let (mut few, mut many) = ([Arg::Supplied; 24], Vec::new());
        let args = few.get_mut(..stored.len()).unwrap_or_else(|| {
            many.resize(stored.len(), Arg::Supplied);
            &mut many
        });
        (args.iter_mut().zip(stored)).for_each(|(arg, stored)| *arg = stored.lend());
        // SAFETY: each was checked against this kernel's signature.
        unsafe { launch.with(args) }
    }
}

impl Annotated for CheckedArgs<'_> {}

impl<'a> Call<'a> {
    /// The call with these arguments for the parameters that are not static, in order.
    pub(super) fn positional(
        kernel: &'a Shared,
        given: impl ExactSizeIterator<Item = Given<'a>>,
    ) -> Self {
        let args = CheckedArgs(place_all(kernel, given));
        // SAFETY: the arguments were checked against this kernel.
        unsafe { Self::new(kernel, args) }
    }

    pub(super) fn empty(kernel: &'a Shared) -> Self {
        let args = CheckedArgs(Ok(vec![Stored::NONE; kernel.contract.params.len()]));
        // SAFETY: there is no argument yet.
        unsafe { Self::new(kernel, args) }
    }

    /// Sets the argument of a parameter, by its index in the OpenCL signature or by its name.
    ///
    /// Returns the index of the next parameter that a caller sets, as `cv::ocl::Kernel::set` does.
    pub fn set(&mut self, param: impl ParamKey, value: impl Argument<'a>) -> Result<usize> {
        let params = &self.kernel.contract.params;
        let args = self.args.0.as_mut().map_err(|error| error.clone())?;
        let after = self.kernel.signature().place(
            param.find(&self.kernel.contract)?,
            value.into_given(),
            args,
        )?;
        Ok((after..params.len())
            .find(|&index| params[index].supply == Supply::Caller)
            .unwrap_or(params.len()))
    }
}

fn place_all<'a>(
    kernel: &Shared,
    given: impl ExactSizeIterator<Item = Given<'a>>,
) -> Result<Vec<Stored<'a>>> {
    let (contract, count) = (&kernel.contract, given.len());
    let (open, hooked): (Vec<_>, _) = {
        let state = lock(&kernel.state);
        let is_open = |&(index, param): &(usize, &Param)| {
            param.supply == Supply::Caller && state.statics[index].is_none()
        };
        (
            contract.params.iter().enumerate().filter(is_open).collect(),
            state.hook.is_some(),
        )
    };
    let miscount = || {
        let wanted: Vec<_> = open.iter().map(|(_, param)| &*param.declaration).collect();
        let (name, wanted, len) = (&contract.name, wanted.join(", "), open.len());
        Error::invalid(format_args!(
            "`{name}` takes {len} arguments ({wanted}), but {count} were given"
        ))
    };
    let mut args = vec![Stored::NONE; contract.params.len()];
    let mut next = 0;
    let mut indices = open.iter().map(|(index, _)| *index);
    for given in given {
        let index = indices.find(|&index| index >= next).ok_or_else(miscount)?;
        next = kernel.signature().place(index, given, &mut args)?;
    }
    // A hook may yet set the rest.
    if !hooked && indices.any(|index| index >= next) {
        return Err(miscount());
    }
    Ok(args)
}
