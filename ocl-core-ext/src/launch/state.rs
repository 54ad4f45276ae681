//! What the clones of a kernel share: its handles, its rules, and what its lock guards.

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, OnceLock};

use ocl::ffi;
use ocl_core_ext_syntax::contract::{Bounds, Contract, FULL_GUARDS, Fact, GUARD_PREFIX, Rounding};

use super::argument::Arg;
use super::dynamic::Signature;
use super::held::Held;
use super::plan::{Limits, Plan};
use super::retained::Hook;
use super::sizes::Request;
use super::tuning::Classes;
use crate::device::Queue;
use crate::driver::{self, Error, ErrorKind, Result};
use crate::profile::{Label, Recorder};
use crate::program::{Built, Job, ProgramTable};

pub(super) struct Shared {
    pub contract: Contract,
    pub plain: driver::Kernel,
    /// The appended kernel that holds back the items that rounding adds.
    pub guard: Option<driver::Kernel>,
    /// Whether the user has had `plain`, and so may set its arguments at any time.
    pub is_exposed: AtomicBool,
    pub limits: Limits,
    pub label: Label,
    pub recorder: Recorder,
    pub state: Mutex<State>,
    pub built: Arc<Built>,
    pub queue: Queue,
    full_guard: OnceLock<driver::Kernel>,
    table: Option<&'static ProgramTable>,
    signature: OnceLock<Signature>,
}

/// The lock on this also covers the arguments of the driver's kernels.
pub(super) struct State {
    /// What the rules know of the last launch's arguments.
    pub facts: Vec<Fact>,
    /// The last request with its plan, while `facts` are those that it was made for.
    pub last: Option<(Request, Option<Plan>)>,
    pub scratch: Vec<i128>,
    /// One per parameter, and `Arg::Supplied` where there is none.
    pub statics: Vec<Arg<'static>>,
    pub hook: Option<Hook>,
    pub profiling: bool,
    pub classes: Classes,
    pub held: Held,
}

impl Shared {
    pub fn new(
        queue: &Queue,
        built: Arc<Built>,
        contract: Contract,
        table: Option<&'static ProgramTable>,
    ) -> Result<Self> {
        let create = |name: &str| {
            let find = |name: &str| driver::Kernel::new(&built.compiled.raw, name);
            // PoCL renames the built-in functions by macros, and so a kernel called `step` or `mix` too.
            let found = find(name).or_else(|error| find(&format!("_cl_{name}")).map_err(|_| error));
            found.map_err(|error| {
                error.explain(
                    ErrorKind::Build,
                    format_args!(
                        "the driver did not find `{name}` in {}",
                        built.source.name()
                    ),
                )
            })
        };
        let plain = create(&contract.name)?;
        let guarded = contract.rounding == Rounding::Guarded;
        let guard = guarded
            .then(|| create(&[GUARD_PREFIX, &contract.name].concat()))
            .transpose()?;

        let device = queue.device().id();
        let max_group = |kernel: &driver::Kernel| {
            kernel.group_value::<usize>(device, ffi::CL_KERNEL_WORK_GROUP_SIZE)
        };
        let limits = Limits {
            max_group: max_group(&plain)?.min(
                guard
                    .as_ref()
                    .map_or(Ok::<_, Error>(usize::MAX), max_group)?,
            ),
            preferred_multiple: plain
                .group_value::<usize>(device, ffi::CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE)?
                .max(1), // PoCL-Remote says 0.
            // Asked before any argument is set, since the answer includes those.
            local_memory: plain.group_value(device, ffi::CL_KERNEL_LOCAL_MEM_SIZE)?,
        };
        let count = contract.params.len();
        let state = State {
            facts: vec![Fact::default(); count],
            last: None,
            scratch: vec![0; contract.bounds.as_ref().map_or(0, Bounds::scratch_len)],
            statics: vec![Arg::Supplied; count],
            hook: None,
            profiling: false,
            classes: Classes::default(),
            held: Held::new(count),
        };
        Ok(Self {
            label: Label::Kernel((*contract.name).into()),
            recorder: Recorder::new(0),
            state: Mutex::new(state),
            queue: queue.clone(),
            full_guard: OnceLock::new(),
            signature: OnceLock::new(),
            is_exposed: AtomicBool::new(false),
            contract,
            plain,
            guard,
            limits,
            built,
            table,
        })
    }

    /// What the driver got for this kernel's program.
    pub fn job(&self) -> Job<'_> {
        let name = self.built.source.name();
        match (&self.built.unit, self.table) {
            (Some(unit), _) => Job::new(name, &unit.driver),
            (None, table) => Job {
                name,
                text: table.map_or([""; 3], |table| table.text),
                options: table.map_or("", |table| table.options),
            },
        }
    }

    /// The guard for any range, which is built when a launch first needs it.
    #[cold]
    pub fn full_guard(&self) -> Result<&driver::Kernel> {
        if let Some(kernel) = self.full_guard.get() {
            return Ok(kernel);
        }
        let mut job = self.job();
        let appendix = [FULL_GUARDS, job.text[2]].concat();
        job.text[2] = &appendix;
        let name = [GUARD_PREFIX, &self.contract.name].concat();
        let kernel = driver::Kernel::new(&job.compile(&self.queue, None)?.raw, &name)?;
        Ok(self.full_guard.get_or_init(|| kernel))
    }

    /// The types that arguments are checked against at run time. A typed launch never needs them.
    pub fn signature(&self) -> &Signature {
        self.signature.get_or_init(|| {
            let unit = self
                .built
                .unit
                .as_ref()
                .or_else(|| self.table.map(ProgramTable::reading));
            let kernel = unit
                .into_iter()
                .flat_map(|unit| &unit.kernels)
                .find(|kernel| kernel.contract.name == self.contract.name);
            Signature::new(&self.contract, kernel.map_or(&[], |kernel| &kernel.params))
        })
    }
}
