//! The form of a kernel that suits every launch, since it tests every access on the device.

use std::sync::{Arc, OnceLock};

use ocl_core_ext_compiler::DriverText;
use ocl_core_ext_compiler::contract::{Contract, FULL_GUARDS, GUARD_PREFIX, Witnesses};

use super::compile::Job;
use super::reading::Origin;
use crate::device::Queue;
use crate::driver::{self, Error, ErrorKind, Result};

pub(crate) struct General {
    pub contract: Arc<Contract>,
    pub witnesses: Witnesses,
    name: String,
    text: DriverText,
    kernel: OnceLock<driver::Kernel>,
}

impl General {
    /// Reads a kernel of a program again. The error says why it cannot have every test.
    pub fn read(origin: &Origin, queue: &Queue, usual: &Contract) -> Result<Self> {
        let (kernel, mut text) = origin.read_again(queue, usual, true, None)?;
        if !kernel.contract.variants.can_be_rebuilt {
            let why =
                "a second build would have its own copy of the variables that outlast a launch";
            return Err(Error::new(ErrorKind::Unsupported, why));
        }
        text.appendix.insert_str(0, FULL_GUARDS);
        Ok(Self {
            contract: Arc::new(kernel.contract),
            witnesses: kernel.witnesses,
            name: origin.source.name().into(),
            text,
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
