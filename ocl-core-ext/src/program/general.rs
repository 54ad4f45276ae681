//! The form of a kernel that suits every launch, since it tests every access on the device.

use std::sync::{Arc, LazyLock, OnceLock};

use ocl_core_ext_compiler::contract::{Contract, FULL_GUARDS, GUARD_PREFIX, Witnesses};
use ocl_core_ext_compiler::{DriverText, Input, Settings, Testing};

use super::built::{self, Built};
use super::compile::Job;
use super::questions;
use super::source::Lookup;
use crate::device::Queue;
use crate::driver::{self, Error, ErrorKind, Result};

/// Whether `OCL_CHECK=1` has every launch go to it.
pub(crate) static CHECKS_ALL: LazyLock<bool> =
    LazyLock::new(|| std::env::var_os("OCL_CHECK").is_some_and(|value| value == "1"));

pub(crate) struct General {
    pub contract: Arc<Contract>,
    pub witnesses: Witnesses,
    name: String,
    text: DriverText,
    kernel: OnceLock<driver::Kernel>,
}

impl General {
    /// Reads a kernel of a program again. The error says why it cannot have every test.
    pub fn read(built: &Built, queue: &Queue, usual: &Contract) -> Result<Self> {
        let settings = Settings {
            only: Some(vec![usual.name.to_string()]),
            checked: true,
            unchecked: Vec::new(),
            constants: Vec::new(),
            testing: if *CHECKS_ALL {
                Testing::AllAndRegions
            } else {
                Testing::All
            },
            answers: built.surprises.clone(),
            ..built.settings.clone()
        };
        let input = Input {
            parts: built.source.to_parts(),
            settings,
        };
        let (mut unit, _) =
            questions::read_for(queue, input, &Lookup::new(&built.source.held, None))?;
        // The scan of an `unsafe` kernel's tokens may round it otherwise than its tree does.
        let is_alike = |contract: &Contract| {
            (&contract.params, contract.rounding) == (&usual.params, usual.rounding)
        };
        let Some(kernel) = unit.kernels.pop_if(|kernel| is_alike(&kernel.contract)) else {
            let why = match (unit.refusals.first(), unit.errors.is_empty()) {
                (Some(refusal), _) => refusal.reason.clone(),
                (None, false) => built::faults(&unit),
                (None, true) => "it is rounded otherwise once it is checked".into(),
            };
            return Err(Error::new(ErrorKind::Unsupported, why));
        };
        unit.driver.appendix.insert_str(0, FULL_GUARDS);
        Ok(Self {
            contract: Arc::new(kernel.contract),
            witnesses: kernel.witnesses,
            name: built.source.name().into(),
            text: unit.driver,
            kernel: OnceLock::new(),
        })
    }

    /// The driver's kernel, which is built when it is first wanted.
    pub fn kernel(&self, queue: &Queue) -> Result<&driver::Kernel> {
        if let Some(kernel) = self.kernel.get() {
            return Ok(kernel);
        }
        let compiled = Job::new(&self.name, &self.text).compile(queue, None, false)?;
        let kernel =
            driver::Kernel::new(&compiled.raw, &[GUARD_PREFIX, &self.contract.name].concat())?;
        Ok(self.kernel.get_or_init(|| kernel))
    }
}
