//! What the clones of a kernel share: its rules, the driver's objects, and its state.

use std::io::Write;
use std::sync::{Arc, Mutex, OnceLock};
use std::task::Poll;

use ocl_core_ext_compiler::contract::{Contract, FULL_GUARDS, GUARD_PREFIX, Specialisation};

use super::state::LaunchState;
use super::workarounds::Workarounds;
use crate::arguments::Signature;
use crate::device::{Queue, lock};
use crate::driver::{self, DeviceKind, Error, Quirk, Result, cold_path};
use crate::profile::{Label, Recorder};
use crate::program::{
    Built, CHECKS_ALL, EntryPoint, General, Handles, Job, ProgramTable, Specialised,
};

pub(super) struct Instance {
    pub contract: Arc<Contract>,
    pub handles: Handles,
    pub workarounds: Option<Workarounds>,
    pub label: Label,
    pub recorder: Recorder,
    pub state: Mutex<LaunchState>,
    pub built: Arc<Built>,
    pub queue: Queue,
    /// Whether every launch goes to the general entry.
    pub is_sanitised: bool,
    full_guard: OnceLock<driver::Kernel>,
    general: OnceLock<Result<General>>,
    table: Option<&'static ProgramTable>,
    signature: OnceLock<Signature>,
}

impl Instance {
    pub fn new(
        queue: &Queue,
        built: Arc<Built>,
        contract: Contract,
        table: Option<&'static ProgramTable>,
    ) -> Result<Self> {
        let mut this = Self {
            handles: built.handles(queue.device(), &contract)?,
            workarounds: Workarounds::of(&contract, queue.device().info()),
            label: Label::Kernel((*contract.name).into()),
            recorder: Recorder::new(0),
            state: Mutex::new(LaunchState::new(&contract, queue.device().info())),
            queue: queue.clone(),
            full_guard: OnceLock::new(),
            signature: OnceLock::new(),
            is_sanitised: false,
            general: OnceLock::new(),
            contract: Arc::new(contract),
            built,
            table,
        };
        this.is_sanitised = *CHECKS_ALL && this.sanitise();
        Ok(this)
    }

    /// Builds the general entry, or says once why there is none.
    #[cold]
    fn sanitise(&self) -> bool {
        static SAID: Mutex<Vec<String>> = Mutex::new(Vec::new());
        let Err(why) = self.entry(EntryPoint::General) else {
            return true;
        };
        let line = format!(
            "ocl-core-ext: OCL_CHECK cannot cover `{}`: {why}\n",
            self.contract.name
        );
        let mut said = lock(&SAID);
        if !said.contains(&line) {
            let _ = std::io::stderr().write_all(line.as_bytes());
            said.push(line);
        }
        false
    }

    /// The form of the kernel that tests every access, which is read when it is first wanted.
    pub fn general(&self) -> Result<&General> {
        let general = self
            .general
            .get_or_init(|| General::read(&self.built.origin, &self.queue, &self.contract));
        general.as_ref().map_err(Error::clone)
    }

    /// The driver's kernel for an entry point.
    #[inline(always)]
    pub fn entry(&self, entry: EntryPoint) -> Result<&driver::Kernel> {
        if let Some(appended) = self.handles.appended.get(entry as usize) {
            return Ok(appended.as_ref().unwrap_or(&self.handles.plain));
        }
        cold_path();
        match entry {
            EntryPoint::General => self.general()?.kernel(&self.queue),
            _ => self.full_guard(),
        }
    }

    /// A variant, which is built now unless it has been.
    pub fn variant(&self, wanted: Specialisation, tests_all: bool) -> Result<Arc<Specialised>> {
        (self.built.variants).get(
            &self.built.origin,
            &self.queue,
            &self.contract,
            (wanted, tests_all),
        )
    }

    /// Whether a launch of a variant would wait long for the driver's compiler.
    pub fn would_stall(&self, variant: &Specialisation) -> bool {
        let device = self.queue.device().info();
        device.quirks.has(Quirk::CompilesAtEveryLaunch)
            && device.kind == DeviceKind::Cpu
            && self.contract.checks.is_some()
            && variant.tiling.is_some()
    }

    /// A variant if it is built, or `None` if it never will be.
    pub fn poll_variant(&self, wanted: Specialisation) -> Poll<Option<Arc<Specialised>>> {
        if self.would_stall(&wanted) {
            return Poll::Ready(None);
        }
        (self.built.variants).poll(&self.built.origin, &self.queue, &self.contract, wanted)
    }

    /// What the driver got for this kernel's program.
    pub fn job(&self) -> Job<'_> {
        let name = self.built.origin.source.name();
        match (&self.built.unit, self.table) {
            (Some(unit), _) => Job::new(name, &unit.driver),
            (None, Some(table)) => table.job(name),
            (None, None) => Job::of_pieces(name, [""; 3], ""),
        }
    }

    /// The guard for any range, which is built when a launch first needs it.
    #[cold]
    fn full_guard(&self) -> Result<&driver::Kernel> {
        let is_own_full = !self.contract.variants.can_be_rebuilt;
        let own =
            (self.handles.appended[EntryPoint::Guard as usize].as_ref()).filter(|_| is_own_full);
        if let Some(kernel) = own.or(self.full_guard.get()) {
            return Ok(kernel);
        }
        let mut job = self.job();
        let appendix = [FULL_GUARDS, job.text[2]].concat();
        job.text[2] = &appendix;
        let name = [GUARD_PREFIX, &self.contract.name].concat();
        let kernel = driver::Kernel::new(&job.compile(&self.queue, None, false)?.raw, &name)?;
        Ok(self.full_guard.get_or_init(|| kernel))
    }

    /// The types that arguments are checked against at run time. A typed launch never needs them.
    pub fn signature(&self) -> &Signature {
        self.signature
            .get_or_init(|| Signature::new(&self.contract))
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        if !lock(&self.state).arguments.is_exposed() {
            self.built
                .take_back(self.contract.name.clone(), self.handles.clone());
        }
    }
}
