//! Launches whose arguments are given one by one, and checked as they come.

use ocl_core_ext_compiler::contract::Supply;

use super::builder::{Annotated, Arguments, Launch, WithGlobal};
use super::dispatch::Dispatch;
use super::instance::Instance;
use crate::arguments::{Arg, Argument, OwnedArg, ParamKey};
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
pub struct CheckedArgs<'a>(Result<Vec<OwnedArg<'a>>>);

impl Arguments for CheckedArgs<'_> {
    unsafe fn give(&self, launch: &Dispatch<'_>) -> Result<()> {
        let owned = self.0.as_ref().map_err(Error::clone)?;
        // The usual few take no allocation.
        let (mut few, mut many) = ([Arg::Supplied; 24], Vec::new());
        let args = few.get_mut(..owned.len()).unwrap_or_else(|| {
            many.resize(owned.len(), Arg::Supplied);
            &mut many
        });
        (args.iter_mut().zip(owned)).for_each(|(arg, owned)| *arg = owned.lend());
        // SAFETY: each was checked against this kernel's signature.
        unsafe { launch.with(args) }
    }
}

#[diagnostic::do_not_recommend]
impl Annotated for CheckedArgs<'_> {}

impl<'a> Call<'a> {
    pub(super) fn empty(kernel: &'a Instance) -> Self {
        let args = CheckedArgs(Ok(vec![OwnedArg::NONE; kernel.contract.params.len()]));
        // SAFETY: there is no argument yet.
        unsafe { Self::new(kernel, args) }
    }

    /// Sets the argument of a parameter, by its index in the OpenCL signature or by its name.
    ///
    /// Returns the index of the next parameter that a caller sets, as `cv::ocl::Kernel::set` does.
    ///
    /// # Errors
    /// If there is no such parameter, or the argument does not have its type.
    pub fn set(&mut self, param: impl ParamKey, value: impl Argument<'a>) -> Result<usize> {
        self.args.set(self.kernel, param, value)
    }
}

impl<'a> Launch<'a, WithGlobal<CheckedArgs<'a>>, 0> {
    /// [`Call::set`], for a call that has its global size already.
    ///
    /// # Errors
    /// As for that.
    pub fn set(&mut self, param: impl ParamKey, value: impl Argument<'a>) -> Result<usize> {
        self.args.0.set(self.kernel, param, value)
    }
}

impl<'a> CheckedArgs<'a> {
    fn set(
        &mut self,
        kernel: &Instance,
        param: impl ParamKey,
        value: impl Argument<'a>,
    ) -> Result<usize> {
        let params = &kernel.contract.params;
        let args = self.0.as_mut().map_err(|error| error.clone())?;
        let index = param.find(&kernel.contract)?;
        let after = value.pass(kernel.signature().destination(index, args)?)?;
        Ok((after..params.len())
            .find(|&index| params[index].supply == Supply::Caller)
            .unwrap_or(params.len()))
    }
}

/// A call that gets its arguments in order, for the parameters that are not static. `args!` makes one.
pub struct Positional<'a> {
    kernel: &'a Instance,
    args: Result<Vec<OwnedArg<'a>>>,
    /// The indices of the parameters to fill.
    open: Vec<usize>,
    /// The least index that no argument has passed yet.
    next: usize,
    /// How many arguments the caller gives.
    count: usize,
    has_hook: bool,
}

impl<'a> Positional<'a> {
    pub(super) fn new(kernel: &'a Instance, count: usize) -> Self {
        let (params, state) = (&kernel.contract.params, lock(&kernel.state));
        let is_open =
            |&index: &usize| params[index].supply == Supply::Caller && !state.statics.is_set(index);
        Self {
            kernel,
            args: Ok(vec![OwnedArg::NONE; params.len()]),
            open: (0..params.len()).filter(is_open).collect(),
            next: 0,
            count,
            has_hook: state.hook.is_some(),
        }
    }

    /// Gives the next argument.
    pub fn arg(mut self, value: impl Argument<'a>) -> Self {
        let index = self.next_open().ok_or_else(|| self.miscount());
        if let Ok(args) = &mut self.args {
            let to = index.and_then(|index| self.kernel.signature().destination(index, args));
            match to.and_then(|to| value.pass(to)) {
                Ok(next) => self.next = next,
                Err(error) => self.args = Err(error),
            }
        }
        self
    }

    /// Gives the next argument, or a null pointer.
    pub fn optional(self, value: Option<impl Argument<'a>>) -> Self {
        match value {
            Some(value) => self.arg(value),
            None => self.arg(None),
        }
    }

    /// The call, whose launch reports a wrong type or count.
    pub fn finish(mut self) -> Call<'a> {
        // A hook may yet set the rest.
        if self.args.is_ok() && !self.has_hook && self.next_open().is_some() {
            self.args = Err(self.miscount());
        }
        // SAFETY: the arguments were checked against this kernel.
        unsafe { Call::new(self.kernel, CheckedArgs(self.args)) }
    }

    fn next_open(&self) -> Option<usize> {
        self.open.iter().copied().find(|&index| index >= self.next)
    }

    fn miscount(&self) -> Error {
        let contract = &self.kernel.contract;
        let declaration = |&index: &usize| &*contract.params[index].declaration;
        let wanted: Vec<_> = self.open.iter().map(declaration).collect();
        Error::invalid(format_args!(
            "`{}` takes {} arguments ({}), but {} were given",
            contract.name,
            wanted.len(),
            wanted.join(", "),
            self.count
        ))
    }
}
