//! What the clones of a kernel share: its handles, its rules, and what its lock guards.

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, OnceLock};

use ocl_core_ext_compiler::contract::{Contract, FULL_GUARDS, GUARD_PREFIX};

use super::dynamic::Signature;
use super::held::Held;
use super::plan::Plan;
use super::pocl;
use super::retained::Hook;
use super::sizes::Request;
use super::stored::Stored;
use super::tuning::Classes;
use crate::device::Queue;
use crate::driver::{self, Result};
use crate::profile::{Label, Recorder};
use crate::program::{Built, Handles, Job, ProgramTable};

pub(super) struct Shared {
    pub contract: Contract,
    pub handles: Handles,
    /// Whether the user has had the plain kernel, and so may set its arguments at any time.
    pub is_exposed: AtomicBool,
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
    pub held: Held,
    /// The last request and its plan.
    pub last: (Request, Plan),
    /// Whether that plan was launched, and none of the facts that shaped it has changed.
    pub is_planned: bool,
    /// One per parameter.
    pub statics: Vec<Stored<'static>>,
    pub hook: Option<Hook>,
    pub profiling: bool,
    /// Whether its launches go through [`pocl`].
    pub needs_care: bool,
    pub classes: Classes,
}

impl Shared {
    pub fn new(
        queue: &Queue,
        built: Arc<Built>,
        contract: Contract,
        table: Option<&'static ProgramTable>,
    ) -> Result<Self> {
        let handles = built.handles(queue.device(), &contract)?;
        let state = State {
            held: Held::new(&contract),
            last: (Request::TASK, Plan::ONE_ITEM),
            is_planned: false,
            statics: vec![Stored::NONE; contract.params.len()],
            hook: None,
            profiling: false,
            needs_care: pocl::needs_care(&contract, queue),
            classes: Classes::default(),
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
            handles,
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
        self.signature
            .get_or_init(|| Signature::new(&self.contract))
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        if !*self.is_exposed.get_mut() {
            self.built
                .take_back(self.contract.name.clone(), self.handles.clone());
        }
    }
}
