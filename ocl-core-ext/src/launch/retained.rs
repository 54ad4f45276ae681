//! Arguments that a kernel keeps from one launch to the next.

use std::fmt;

use ocl_core_ext_compiler::contract::{Contract, Supply};

use super::argument::Arg;
use super::bind;
use super::dynamic::{Argument, ParamKey, Signature};
use super::stored::Stored;
use crate::device::Queue;
use crate::driver::Result;

pub(super) type Hook = Box<dyn FnMut(&mut StaticArgs<'_>) -> Result<()> + Send>;

/// A kernel's static arguments, as its hook sees them.
///
/// ```
/// # use ocl_core_ext::{Buffer, Device, Program, Queue, Source, args};
/// # let queue = Queue::new(&Device::best()?)?;
/// let source = Source::new("kernel void stamp(global uint *log, uint frame) { log[frame] = frame; }");
/// // SAFETY: `log` has room for the three frames that are launched.
/// let kernel = unsafe { Program::build(&queue, &source, "")? }.kernel("stamp")?;
///
/// let mut frames = 0u32..;
/// kernel.set_hook(move |statics| statics.set("frame", frames.next().unwrap_or(0)));
/// let mut log = Buffer::<u32>::zeros(&queue, 3)?;
/// for _ in 0..3 {
///     args!(kernel, &mut log).run_task(false)?;
/// }
/// assert_eq!(log.to_vec()?, [0, 1, 2]);
/// # Ok::<(), ocl_core_ext::Error>(())
/// ```
pub struct StaticArgs<'a> {
    signature: &'a Signature,
    queue: &'a Queue,
    kept: &'a mut [Stored<'static>],
}

impl<'a> StaticArgs<'a> {
    pub(super) fn new(
        signature: &'a Signature,
        queue: &'a Queue,
        kept: &'a mut [Stored<'static>],
    ) -> Self {
        Self {
            signature,
            queue,
            kept,
        }
    }

    /// Sets or replaces an argument for every launch that does not give its own. The kernel keeps it alive.
    pub fn set<'b>(&mut self, param: impl ParamKey, value: impl Argument<'b>) -> Result<()> {
        let contract = &self.signature.contract;
        let mut args = vec![Stored::NONE; contract.params.len()];
        self.signature
            .place(param.find(contract)?, value.into_given(), &mut args)?;
        let given = args
            .iter()
            .enumerate()
            .filter(|(_, arg)| !arg.is_none())
            .map(|(index, arg)| (index, arg.lend()));
        keep(contract, self.queue, self.kept, &given.collect::<Vec<_>>())
    }
}

impl fmt::Debug for StaticArgs<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "the static arguments of `{}`",
            self.signature.contract.name
        )
    }
}

/// Keeps arguments of the right types, each with its parameter's index, unless a launch would refuse one.
pub(super) fn keep(
    contract: &Contract,
    queue: &Queue,
    kept: &mut [Stored<'static>],
    args: &[(usize, Arg<'_>)],
) -> Result<()> {
    for (index, arg) in args {
        bind::observe(contract, &contract.params[*index], *arg, queue)?;
    }
    args.iter()
        .for_each(|(index, _)| release(contract, kept, *index));
    for (index, arg) in args {
        kept[*index] = Stored::owning(*arg);
    }
    Ok(())
}

/// Lets go of an argument, and for a matrix of the integers that it put after its pointer.
pub(super) fn release(contract: &Contract, kept: &mut [Stored<'static>], index: usize) {
    if matches!(
        std::mem::replace(&mut kept[index], Stored::NONE),
        Stored::Buffer(_)
    ) {
        let after = kept.iter_mut().zip(&*contract.params).skip(index + 1);
        after
            .take_while(|(arg, param)| {
                matches!(arg.lend(), Arg::Part(..)) && param.supply != Supply::Matrix
            })
            .for_each(|(arg, _)| *arg = Stored::NONE);
    }
}
