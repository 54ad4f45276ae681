//! The ways to launch a kernel that has its arguments.

use std::cell::Cell;
use std::fmt;
use std::time::{Duration, Instant};

use super::dispatch::{Dispatch, Outcome};
use super::instance::Instance;
use super::plan::Shape;
use super::request::{
    Axes, Global, HasRank, LocalChoice, LocalOption, LocalSize, Request, Sizes, WaitList,
};
use super::submit::Submitted;
use crate::device::{Event, Queue};
use crate::driver::{Error, Result};
use crate::profile::Profile;
use crate::program::background;

const WARM_UPS: usize = 3;
/// More than the tuner takes to settle, unless it waits for a trial on another queue.
const SEARCH_RUNS: usize = 200;
/// A profile takes the most runs unless they last longer than `PROFILE_TIME`, and never fewer than the least.
const PROFILE_RUNS: (usize, usize) = (10, 100);
const PROFILE_TIME: Duration = Duration::from_millis(500);

/// The arguments of one kernel.
pub trait Arguments {
    /// Hands them to the launch.
    ///
    /// # Safety
    /// The launch is one of the kernel that these arguments are for.
    unsafe fn give(&self, launch: &Dispatch<'_>) -> Result<()>;
}

/// The arguments of a kernel that may have `//@ global`.
#[diagnostic::on_unimplemented(
    message = "this kernel has no `//@ global = […]` to take its sizes from",
    label = "needs the annotation",
    note = "add the annotation, or give the sizes with `.global(…)`"
)]
pub trait Annotated {}

/// The arguments of a launch that has been given its global size.
pub struct WithGlobal<A>(pub(super) A);

#[diagnostic::do_not_recommend]
impl<A> Annotated for WithGlobal<A> {}

impl<A: Arguments> Arguments for WithGlobal<A> {
    #[inline]
    unsafe fn give(&self, launch: &Dispatch<'_>) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.0.give(launch) }
    }
}

/// A kernel with its arguments, ready to run. The arguments stay borrowed until its last use.
///
/// Each global size is rounded up to a multiple of the local size. A kernel that never looks at its
/// work-group sees exactly the range asked for. Any other runs the added items too, and guards itself.
///
/// `RANK` is the number of dimensions that the kernel's annotations fix, or 0.
///
/// ```
/// use ocl_core_ext::{Buffer, Device, Queue, Result, kernels};
///
/// kernels!(unsafe mod m, source = "
///     //@ global = [len(x)]
///     kernel void add(global int *x, int a) { x[get_global_id(0)] += a; }");
///
/// fn main() -> Result<()> {
///     let queue = Queue::new(&Device::best()?)?;
///     let mut x = Buffer::<i32>::zeros(&queue, 4)?;
///     let add = m::Add::new(&queue)?;
///
///     add.args(&mut x, 1).launch()?;
///     add.args(&mut x, 10).run(1, [3], [64], false)?;
///     add.args(&mut x, 100).offset([2]).run(1, [2], None, true)?;
///     assert_eq!(x.to_vec()?, [11, 11, 111, 101]);
///     Ok(())
/// }
/// ```
#[must_use = "the kernel does not run until `run`, `launch` or the like is called"]
pub struct Launch<'a, A, const RANK: usize> {
    pub(super) kernel: &'a Instance,
    pub(super) args: A,
    queue: &'a Queue,
    offset: Axes,
    global: Global,
    local: LocalChoice,
    /// The dimensions of `local`, if it is a size.
    local_rank: Option<usize>,
    after: WaitList<'a>,
}

impl<'a, A: Arguments, const RANK: usize> Launch<'a, A, RANK> {
    /// # Safety
    /// The arguments are for this kernel.
    #[inline]
    pub(super) unsafe fn new(kernel: &'a Instance, args: A) -> Self {
        Self {
            kernel,
            args,
            queue: &kernel.queue,
            offset: Axes::NONE,
            global: Global::Annotated,
            local: LocalChoice::Library,
            local_rank: None,
            after: WaitList::default(),
        }
    }

    /// Launches on another queue of the kernel's device.
    pub fn on(self, queue: &'a Queue) -> Self {
        Self { queue, ..self }
    }

    /// Gives [`launch`](Self::launch), [`launch_event`](Self::launch_event) and
    /// [`launch_profile`](Self::launch_profile) their global size, in place of that of `//@ global`.
    ///
    /// ```
    /// # use ocl_core_ext::{Buffer, Device, Queue, Result, Tuned, kernels};
    /// kernels!(mod m, source = "kernel void add(global int *x, int a) { x[get_global_id(0)] += a; }");
    ///
    /// # fn main() -> Result<()> {
    /// # let queue = Queue::new(&Device::best()?)?;
    /// let mut x = Buffer::<i32>::zeros(&queue, 3)?;
    /// let add = m::Add::new(&queue)?;
    /// add.args(&mut x, 1).global([3]).launch()?;
    /// add.args(&mut x, 10).global([2]).local([64]).launch()?;
    /// add.args(&mut x, 100).global([1]).local(Tuned).launch()?;
    /// assert_eq!(x.to_vec()?, [111, 11, 1]);
    /// # Ok(()) }
    /// ```
    #[inline]
    pub fn global<const N: usize>(self, global: [usize; N]) -> Launch<'a, WithGlobal<A>, RANK>
    where
        [usize; N]: HasRank<RANK>,
    {
        Launch {
            kernel: self.kernel,
            args: WithGlobal(self.args),
            queue: self.queue,
            offset: self.offset,
            global: Global::Given(Axes::new(global, 1)),
            local: self.local,
            local_rank: self.local_rank,
            after: self.after,
        }
    }

    /// Gives the same three their local size: an array, or [`Tuned`](crate::Tuned). The methods that
    /// have parameters for the sizes go by those.
    #[inline]
    pub fn local<L: LocalOption<RANK>>(self, local: L) -> Self {
        let local = local.choice();
        Self {
            local,
            local_rank: L::RANK.filter(|_| local != LocalChoice::Library),
            ..self
        }
    }

    /// Starts the global ids at `offset` instead of 0.
    pub fn offset<const N: usize>(self, offset: [usize; N]) -> Self
    where
        [usize; N]: HasRank<RANK>,
    {
        Self {
            offset: Axes::new(offset, 0),
            ..self
        }
    }

    /// Starts only when `event` has ended. It may be given several times.
    pub fn after(mut self, event: &'a Event) -> Self {
        self.after.push(event);
        self
    }

    /// Launches `global` items in groups of `local`, and waits for them if `sync`.
    ///
    /// `dims` must be `N`. A global size of 0 succeeds and does nothing.
    ///
    /// # Errors
    /// If the sizes or the arguments break a rule of the kernel or of the device, if an access certainly
    /// leaves its memory, or if the driver refuses the launch. Nothing is enqueued then. With `sync`, also
    /// if this launch or an earlier one had a [fault](crate::Fault) on the device.
    #[inline]
    pub fn run<const N: usize>(
        &self,
        dims: usize,
        global: [usize; N],
        local: impl LocalSize<N>,
        sync: bool,
    ) -> Result<()>
    where
        [usize; N]: HasRank<RANK>,
    {
        self.start(self.sized(dims, global)?, local.choice(), sync)
    }

    /// Launches one work item, and waits for it if `sync`.
    ///
    /// # Errors
    /// As for [`run`](Self::run).
    pub fn run_task(&self, sync: bool) -> Result<()> {
        self.start(Global::Task, LocalChoice::Library, sync)
    }

    /// Makes the same launch as [`run`](Self::run), waits for it, and returns the device's time.
    ///
    /// # Errors
    /// As for [`run`](Self::run), and if the queue does not allow timing.
    pub fn run_profiling<const N: usize>(
        &self,
        dims: usize,
        global: [usize; N],
        local: impl LocalSize<N>,
    ) -> Result<Duration>
    where
        [usize; N]: HasRank<RANK>,
    {
        self.queue.require_timing()?;
        self.event(self.sized(dims, global)?, local.choice())?
            .duration()
    }

    /// Launches with the sizes of [`global`](Self::global) and [`local`](Self::local), or else of the
    /// annotations, and does not wait.
    ///
    /// # Errors
    /// As for [`run`](Self::run) without `sync`.
    #[inline]
    pub fn launch(&self) -> Result<()>
    where
        A: Annotated,
    {
        self.start(self.optioned()?, self.local, false)
    }

    /// As [`run`](Self::run) without waiting, and returns the launch's event.
    ///
    /// # Errors
    /// As for [`run`](Self::run) without `sync`.
    pub fn submit<const N: usize>(
        &self,
        global: [usize; N],
        local: impl LocalSize<N>,
    ) -> Result<Event>
    where
        [usize; N]: HasRank<RANK>,
    {
        self.event(self.sized(N, global)?, local.choice())
    }

    /// As [`launch`](Self::launch), and returns the launch's event.
    ///
    /// # Errors
    /// As for [`run`](Self::run) without `sync`.
    pub fn launch_event(&self) -> Result<Event>
    where
        A: Annotated,
    {
        self.event(self.optioned()?, self.local)
    }

    /// Measures the launch that [`run`](Self::run) would make.
    ///
    /// **The kernel runs many times**, so one that updates its data in place does so many times: 3 to
    /// warm up, and then 100, or as few as 10 where that takes over half a second. With
    /// [`Tuned`](crate::Tuned), it first runs until the tuner has settled, and waits for its builds.
    ///
    /// # Errors
    /// As for [`run_profiling`](Self::run_profiling), and if the global size is 0.
    pub fn profile<const N: usize>(
        &self,
        dims: usize,
        global: [usize; N],
        local: impl LocalSize<N>,
    ) -> Result<Profile>
    where
        [usize; N]: HasRank<RANK>,
    {
        self.repeat(self.sized(dims, global)?, local.choice())
    }

    /// Runs the launch once, and says which variant that was. It is for this library's tests.
    #[doc(hidden)]
    pub fn __variant<const N: usize>(
        &self,
        global: [usize; N],
        local: impl LocalSize<N>,
    ) -> Result<String>
    where
        [usize; N]: HasRank<RANK>,
    {
        Ok(self
            .measure(self.sized(N, global)?, local.choice())?
            .1
            .variant())
    }

    /// As [`profile`](Self::profile), with the sizes that [`launch`](Self::launch) takes. **The kernel runs many times.**
    ///
    /// # Errors
    /// As for [`profile`](Self::profile).
    pub fn launch_profile(&self) -> Result<Profile>
    where
        A: Annotated,
    {
        self.repeat(self.optioned()?, self.local)
    }

    /// The global size of the options, if the local one has as many dimensions.
    #[inline]
    fn optioned(&self) -> Result<Global> {
        let rank = match self.global {
            Global::Given(axes) => axes.rank,
            _ => self.kernel.contract.global.len(),
        };
        match self.local_rank {
            Some(own) if own != rank && rank > 0 => Err(Error::invalid(format_args!(
                "`{}` is launched in {rank} dimension(s), but the local size has {own}",
                self.kernel.contract.name
            ))),
            _ => Ok(self.global),
        }
    }

    #[inline]
    fn sized<const N: usize>(&self, dims: usize, global: [usize; N]) -> Result<Global> {
        if dims != N {
            let name = &self.kernel.contract.name;
            return Err(Error::invalid(format_args!(
                "`{name}` is launched with dims = {dims}, but the global size {global:?} has {N}"
            )));
        }
        Ok(Global::Given(Axes::new(global, 1)))
    }

    #[inline]
    fn enqueue(
        &self,
        global: Global,
        local: LocalChoice,
        wants_event: bool,
        outcome: Option<&Cell<Outcome>>,
    ) -> Result<()> {
        let sizes = Sizes {
            global,
            local,
            offset: self.offset,
        };
        let request = Request {
            queue: self.queue,
            sizes,
            after: Some(&self.after).filter(|after| !after.is_empty()),
            wants_event,
        };
        let launch = Dispatch {
            kernel: self.kernel,
            request,
            outcome,
        };
        // SAFETY: `new` was promised that these arguments are for this kernel.
        unsafe { self.args.give(&launch) }
    }

    #[inline]
    fn start(&self, global: Global, local: LocalChoice, sync: bool) -> Result<()> {
        if !sync {
            return self.enqueue(global, local, false, None);
        }
        let outcome = Cell::default();
        self.enqueue(global, local, false, Some(&outcome))?;
        (self.queue).finish_with(outcome.into_inner().submitted.record.as_deref())
    }

    /// A launch whose event is waited for, and so must cover the faults before it.
    fn timed(&self, global: Global, local: LocalChoice) -> Result<Outcome> {
        self.queue.collect_faults()?;
        let outcome = Cell::default();
        self.enqueue(global, local, true, Some(&outcome))?;
        Ok(outcome.into_inner())
    }

    fn event(&self, global: Global, local: LocalChoice) -> Result<Event> {
        let Submitted { event, record } = self.timed(global, local)?.submitted;
        match event {
            Some(raw) => Event::of_launch(raw, self.queue, record),
            None => Event::empty(self.queue),
        }
    }

    /// Runs it once, and returns its time, its shape, and whether the tuner has yet to settle.
    fn measure(&self, global: Global, local: LocalChoice) -> Result<(Duration, Shape, bool)> {
        let outcome = self.timed(global, local)?;
        let Submitted { event, record } = outcome.submitted;
        let (raw, shape) = event.zip(outcome.shape).ok_or_else(|| {
            Error::invalid(format_args!(
                "`{}` has a global size of 0, so there is nothing to profile",
                self.kernel.contract.name
            ))
        })?;
        let time = Event::of_launch(raw, self.queue, record)?.duration()?;
        Ok((time, shape, outcome.is_searching))
    }

    fn repeat(&self, global: Global, local: LocalChoice) -> Result<Profile> {
        let name = &self.kernel.contract.name;
        self.queue.require_timing()?;
        let time = || self.measure(global, local);
        let (_, mut shape, mut is_searching) = time()?;
        for _ in 0..SEARCH_RUNS {
            if is_searching {
                background::wait();
                is_searching = time()?.2;
            }
        }
        for _ in 1..WARM_UPS {
            time()?;
        }
        let (began, (least, most)) = (Instant::now(), PROFILE_RUNS);
        let mut times = Vec::with_capacity(most);
        while times.len() < least || (times.len() < most && began.elapsed() < PROFILE_TIME) {
            let run = time()?;
            times.push(run.0);
            shape = run.1;
        }
        Ok(Profile::new(name, shape.range, shape.variant(), times))
    }
}

impl<A, const RANK: usize> fmt::Debug for Launch<'_, A, RANK> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "a launch of `{}` on {:?}",
            self.kernel.contract.name, self.queue
        )
    }
}
