//! The static arguments that a kernel keeps from one launch to the next.

use std::fmt;

use ocl_core_ext_compiler::contract::{Contract, Supply};

use super::borrowed::Arg;
use super::dynamic::{Argument, ParamKey};
use super::facts;
use super::owned::OwnedArg;
use super::signature::Signature;
use crate::device::Queue;
use crate::driver::{Error, Result, cold_path};
use crate::memory::Region;

/// What a kernel keeps for each parameter.
pub(crate) struct Statics(Box<[OwnedArg<'static>]>);

impl Statics {
    pub fn new(contract: &Contract) -> Self {
        Self(vec![OwnedArg::NONE; contract.params.len()].into())
    }

    pub fn is_set(&self, index: usize) -> bool {
        !self.0[index].is_none()
    }

    /// Keeps arguments of the right types, each with its parameter's index, unless a launch would refuse one.
    pub fn keep(
        &mut self,
        contract: &Contract,
        queue: &Queue,
        args: &[(usize, Arg<'_>)],
    ) -> Result<()> {
        for &(index, arg) in args {
            facts::of(contract, &contract.params[index], arg, queue)?;
        }
        for &(index, _) in args {
            self.release(contract, index);
        }
        for &(index, arg) in args {
            self.0[index] = OwnedArg::owning(arg);
        }
        Ok(())
    }

    /// Lets go of an argument. A `//@ matrix` goes only as a whole.
    pub fn clear(&mut self, contract: &Contract, index: usize) -> Result<()> {
        let mut matrices = contract.matrices.iter();
        if let Some(matrix) = matrices.find(|matrix| matrix.parts.contains(&Some(index))) {
            let [part, pointer] = [index, matrix.pointer].map(|index| &contract.params[index].name);
            return Err(Error::invalid(format_args!(
                "`{part}` of `{}` is a part of the matrix `{pointer}`; clear that instead",
                contract.name
            )));
        }
        self.release(contract, index);
        Ok(())
    }

    /// As [`LaunchArgs::region`], for an argument that is no buffer of the caller's.
    #[inline(never)]
    fn region<'a>(&'a self, index: usize, given: &Arg<'a>) -> Option<&'a Region> {
        match *given {
            Arg::Supplied => self.0[index].lend(),
            given => given,
        }
        .region()
    }

    /// Lets go of an argument, and for a matrix of the integers that came with it.
    fn release(&mut self, contract: &Contract, index: usize) {
        let released = std::mem::replace(&mut self.0[index], OwnedArg::NONE);
        let mut matrices = contract.matrices.iter();
        if let Some(matrix) = matrices.find(|matrix| matrix.pointer == index) {
            for part in matrix.parts.into_iter().flatten() {
                self.0[part] = OwnedArg::NONE;
            }
        } else if matches!(released, OwnedArg::Buffer(_)) {
            let after = self.0.iter_mut().zip(&*contract.params).skip(index + 1);
            after
                .take_while(|(arg, param)| {
                    matches!(arg.lend(), Arg::Part(..)) && param.supply != Supply::Matrix
                })
                .for_each(|(arg, _)| *arg = OwnedArg::NONE);
        }
    }
}

/// The arguments of one launch: the caller's, and the static ones where the caller gave none.
#[derive(Clone, Copy)]
pub(crate) struct LaunchArgs<'a> {
    /// One per parameter.
    pub given: &'a [Arg<'a>],
    pub statics: &'a Statics,
}

impl<'a> LaunchArgs<'a> {
    /// It is `Supplied` only where there is neither.
    #[inline]
    pub fn get(self, index: usize) -> Arg<'a> {
        match self.given[index] {
            Arg::Supplied => self.statics.0[index].lend(),
            given => given,
        }
    }

    pub fn iter(self) -> impl Iterator<Item = Arg<'a>> {
        (0..self.given.len()).map(move |index| self.get(index))
    }

    /// The memory of an argument, if it is the library's.
    #[inline(always)]
    pub fn region(self, index: usize) -> Option<&'a Region> {
        match &self.given[index] {
            Arg::Buffer(region) => Some(region),
            given => {
                cold_path();
                self.statics.region(index, given)
            }
        }
    }
}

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
    statics: &'a mut Statics,
}

impl<'a> StaticArgs<'a> {
    pub(crate) fn new(
        signature: &'a Signature,
        queue: &'a Queue,
        statics: &'a mut Statics,
    ) -> Self {
        Self {
            signature,
            queue,
            statics,
        }
    }

    /// Sets or replaces an argument for every launch that does not give its own. The kernel keeps it alive.
    ///
    /// # Errors
    /// The kernel has no such parameter, an annotation gives it its value, or the argument does not suit it.
    pub fn set<'b>(&mut self, param: impl ParamKey, value: impl Argument<'b>) -> Result<()> {
        let contract = &self.signature.contract;
        let mut args = vec![OwnedArg::NONE; contract.params.len()];
        value.pass(
            self.signature
                .destination(param.find(contract)?, &mut args)?,
        )?;
        let filled = args.iter().enumerate().filter(|(_, arg)| !arg.is_none());
        let filled: Vec<_> = filled.map(|(index, arg)| (index, arg.lend())).collect();
        self.statics.keep(contract, self.queue, &filled)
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
