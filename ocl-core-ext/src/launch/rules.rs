//! A kernel's annotations and bounds at a launch, and the error where one does not hold.

use std::fmt;

use ocl_core_ext_compiler::contract::{NdRange, Violation};

use super::plan::Planner;
use crate::driver::{Error, Range, Result};

impl Planner<'_> {
    /// Checks every rule that depends on the sizes, as the kernel will see them.
    #[inline(always)]
    pub(super) fn check_rules(&mut self, seen: &Range) -> Result<()> {
        let Range {
            rank,
            offset,
            global,
            local,
        } = *seen;
        let verdict = self.evaluator.check(&NdRange {
            rank,
            offset,
            global,
            local,
        });
        verdict.map_err(|violation| self.violated(violation))?;
        let needed = (self.evaluator.local_bytes()).saturating_add(self.limits.local_memory.into());
        let (device, available) = (&self.device.name, self.device.local_memory);
        if needed > available.into() {
            return Err(self.refuse(format_args!(
                "needs {needed} bytes of local memory, but {device} has {available}"
            )));
        }
        Ok(())
    }

    #[cold]
    pub(super) fn violated(&self, violation: Violation) -> Error {
        Error::invalid(self.evaluator.explain(self.contract, violation))
    }

    #[cold]
    pub(super) fn refuse(&self, why: fmt::Arguments<'_>) -> Error {
        Error::invalid(format_args!("`{}` {why}", self.contract.name))
    }
}
