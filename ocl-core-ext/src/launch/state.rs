//! What the clones of a kernel share: its handles, its rules, and what its lock guards.

use std::sync::{Arc, Mutex, OnceLock};

use ocl::ffi;
use ocl_core_ext_syntax::contract::{Bounds, Contract, Fact, GUARD_PREFIX, Rounding};

use super::argument::Arg;
use super::dynamic::Signature;
use super::plan::{Limits, Plan};
use super::retained::Hook;
use super::sizes::Request;
use super::tuning::Classes;
use crate::device::Queue;
use crate::driver::{self, Error, ErrorKind, Result};
use crate::profile::{Label, Recorder};
use crate::program::{Built, ProgramTable};

pub(super) struct Shared {
    pub contract: Contract,
    pub plain: driver::Kernel,
    /// The appended kernel that holds back the items that rounding adds.
    pub guard: Option<driver::Kernel>,
    pub limits: Limits,
    pub label: Label,
    pub recorder: Recorder,
    pub state: Mutex<State>,
    pub built: Arc<Built>,
    pub queue: Queue,
    pub table: Option<&'static ProgramTable>,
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
}

impl Shared {
    pub fn new(
        queue: &Queue,
        built: Arc<Built>,
        contract: Contract,
        table: Option<&'static ProgramTable>,
    ) -> Result<Self> {
        let create = |name: &str| {
            driver::Kernel::new(&built.compiled.raw, name).map_err(|error| {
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
        };
        Ok(Self {
            label: Label::Kernel((*contract.name).into()),
            recorder: Recorder::new(0),
            state: Mutex::new(state),
            queue: queue.clone(),
            signature: OnceLock::new(),
            contract,
            plain,
            guard,
            limits,
            built,
            table,
        })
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
