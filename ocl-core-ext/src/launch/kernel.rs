//! A kernel that is built for a device, and all that can be asked of it.

use std::fmt;
use std::sync::Arc;

use ocl_core_ext_compiler::contract::Rounding;

use super::call::{Call, Positional};
use super::instance::Instance;
use crate::arguments::{Argument, ParamKey, StaticArgs};
use crate::device::{Queue, lock};
use crate::driver::Result;
use crate::profile::Statistics;
use crate::program::{Program, Source};

/// A kernel on a device. [`Program::kernel`] returns one, and every typed kernel dereferences to one.
///
/// Clones are cheap and are the same kernel, with the same static arguments and statistics.
///
/// ```
/// # use ocl_core_ext::{Device, Queue, kernels};
/// kernels!(unsafe mod m, source = "kernel void one(global int *x) { x[get_global_id(0)] = 1; }");
///
/// # fn main() -> ocl_core_ext::Result<()> {
/// let kernel = m::One::new(&Queue::new(&Device::best()?)?)?;
/// assert_eq!(kernel.signature(), "kernel void one(global int *x)");
/// assert!(kernel.max_work_group_size() >= 1);
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct Kernel(pub(super) Arc<Instance>);

impl Program {
    /// The kernel of this name, with no static arguments and no statistics yet.
    ///
    /// # Errors
    /// The program has no such kernel, its signature or annotations have a mistake, or the device lacks
    /// what it needs. In a checked program, also if its body has a mistake or needs `unsafe`.
    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        let (queue, built) = self.first();
        Ok(Kernel(Arc::new(Instance::new(
            queue,
            built.clone(),
            self.contract(name)?,
            None,
        )?)))
    }
}

impl Kernel {
    /// Starts a launch whose arguments are set one by one.
    pub fn call(&self) -> Call<'_> {
        Call::empty(&self.0)
    }

    /// Lets `args!` wrap this kernel in a type whose `args` takes the count at hand.
    #[doc(hidden)]
    pub fn __variadic<'a, W>(&'a self, wrap: fn(&'a Kernel) -> W) -> W {
        wrap(self)
    }

    #[doc(hidden)]
    pub fn __positional(&self, count: usize) -> Positional<'_> {
        Positional::new(&self.0, count)
    }

    /// Sets or replaces an argument for every launch that does not give its own. The kernel keeps it
    /// alive, and [`args!`](crate::args) passes over its parameter.
    ///
    /// # Errors
    /// There is no such parameter, the annotations compute it, or a launch would refuse the value.
    pub fn set_static<'a>(&self, param: impl ParamKey, value: impl Argument<'a>) -> Result<()> {
        let signature = self.0.signature();
        StaticArgs::new(signature, &self.0.queue, &mut lock(&self.0.state).statics)
            .set(param, value)
    }

    /// Lets go of a static argument. A matrix is named by its pointer.
    ///
    /// # Errors
    /// There is no such parameter, or it is one of a matrix's integers.
    pub fn clear_static(&self, param: impl ParamKey) -> Result<()> {
        let index = param.find(&self.0.contract)?;
        lock(&self.0.state).statics.clear(&self.0.contract, index)
    }

    /// Has `hook` set static arguments before each launch, in place of an earlier hook. Its error stops the launch.
    ///
    /// It runs under the kernel's lock, so it must not use this kernel itself.
    pub fn set_hook(&self, hook: impl FnMut(&mut StaticArgs<'_>) -> Result<()> + Send + 'static) {
        lock(&self.0.state).hook = Some(Box::new(hook));
    }

    /// Removes the hook.
    pub fn clear_hook(&self) {
        lock(&self.0.state).hook = None;
    }

    /// Its name in the source.
    pub fn name(&self) -> &str {
        &self.0.contract.name
    }

    /// Its head in OpenCL C, with the types resolved.
    pub fn signature(&self) -> String {
        self.0.contract.signature()
    }

    /// The number of parameters in its OpenCL signature.
    pub fn arg_count(&self) -> usize {
        self.0.contract.params.len()
    }

    /// The queue that it launches on, unless a launch names another.
    pub fn queue(&self) -> &Queue {
        &self.0.queue
    }

    /// What its program was built from.
    pub fn source(&self) -> &Source {
        &self.0.built.origin.source
    }

    /// What the compiler said of its program.
    pub fn build_log(&self) -> &str {
        &self.0.built.compiled.log
    }

    /// The most items in a work-group, as the driver states it. Some drivers launch more.
    pub fn max_work_group_size(&self) -> usize {
        self.0.handles.limits.max_group
    }

    /// What the driver prefers a work-group's size to be a multiple of.
    pub fn preferred_work_group_size_multiple(&self) -> usize {
        self.0.handles.limits.preferred_multiple
    }

    /// Its `reqd_work_group_size`.
    pub fn required_work_group_size(&self) -> Option<[usize; 3]> {
        self.0.contract.required_local
    }

    /// The bytes of local memory that it needs apart from its arguments.
    pub fn local_memory_size(&self) -> u64 {
        self.0.handles.limits.local_memory
    }

    /// The driver's handle, which lives as long as this kernel. From then on, each launch sets all
    /// of its arguments anew.
    pub fn as_ptr(&self) -> *mut std::ffi::c_void {
        lock(&self.0.state).arguments.expose();
        self.0.handles.plain.as_ptr()
    }

    /// Starts keeping [`statistics`](Self::statistics), at the cost of an event for each launch.
    ///
    /// # Errors
    /// The kernel's queue does not allow timing.
    pub fn enable_profiling(&self) -> Result<()> {
        self.0.queue.require_timing()?;
        lock(&self.0.state).is_profiling = true;
        Ok(())
    }

    /// Stops keeping statistics, and keeps those so far.
    pub fn disable_profiling(&self) {
        lock(&self.0.state).is_profiling = false;
    }

    /// Whether it keeps statistics.
    pub fn is_profiling(&self) -> bool {
        lock(&self.0.state).is_profiling
    }

    /// Waits for the launches that were profiled, and returns their totals.
    pub fn statistics(&self) -> Statistics {
        self.0.recorder.statistics(false)
    }

    /// As [`statistics`](Self::statistics), and resets them in the same step.
    pub fn take_statistics(&self) -> Statistics {
        self.0.recorder.statistics(true)
    }

    /// Sets the statistics to zero, without waiting.
    pub fn reset_statistics(&self) {
        self.0.recorder.reset();
    }
}

/// A summary on several lines.
impl fmt::Display for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rounding = match self.0.contract.rounding {
            Rounding::Guarded => "sees exactly the range asked for",
            Rounding::Grouped => "looks at its work-group, and runs the added items too",
            Rounding::ExactFree | Rounding::ExactGrouped => "refuses a size that needs rounding",
        };
        writeln!(f, "{}", self.signature())?;
        writeln!(f, "  source        {}", self.source().name())?;
        writeln!(f, "  device        {}", self.queue().device())?;
        writeln!(f, "  rounding      {rounding}")?;
        match self.required_work_group_size() {
            Some(size) => writeln!(f, "  work-group    exactly {size:?}")?,
            None => {
                let (most, multiple) = (
                    self.max_work_group_size(),
                    self.preferred_work_group_size_multiple(),
                );
                writeln!(
                    f,
                    "  work-group    up to {most} items, best a multiple of {multiple}"
                )?;
            }
        }
        write!(f, "  local memory  {} bytes", self.local_memory_size())
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "`{}` on {}",
            self.signature(),
            self.queue().device().name()
        )
    }
}
