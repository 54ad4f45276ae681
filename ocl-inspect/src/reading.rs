//! A program as both kinds of binding read it.

use ocl_core_ext_compiler::{Disk, Input, Kernel, Refusal, Unit, read};

pub(crate) struct Reading {
    /// As an `unsafe` binding reads it, which has every kernel with a sound signature.
    pub(crate) plain: Unit,
    pub(crate) checked: Unit,
}

/// What keeps a kernel inside its arguments.
pub(crate) enum Safety<'a> {
    Proved,
    Checked,
    Unsafe(&'a Refusal),
}

impl Reading {
    pub(crate) fn new(input: &Input) -> Self {
        let mut checked = input.clone();
        checked.settings.checked = true;
        Self {
            plain: read(input, &Disk::default()),
            checked: read(&checked, &Disk::default()),
        }
    }

    pub(crate) fn kernels(&self) -> impl Iterator<Item = (&Kernel, Safety<'_>)> {
        (self.plain.kernels.iter()).map(|kernel| (kernel, self.safety(&kernel.contract.name)))
    }

    /// A kernel as a binding without `unsafe` has it, if it can.
    pub(crate) fn checked(&self, name: &str) -> Option<&Kernel> {
        (self.checked.kernels.iter()).find(|kernel| kernel.contract.name == name)
    }

    fn safety(&self, name: &str) -> Safety<'_> {
        let refusal = (self.checked.refusals.iter()).find(|refusal| refusal.kernel == name);
        let checks = self
            .checked(name)
            .and_then(|kernel| kernel.contract.checks.as_ref());
        match (refusal, checks) {
            (Some(refusal), _) => Safety::Unsafe(refusal),
            (None, Some(checks)) if checks.can_fail() => Safety::Checked,
            (None, _) => Safety::Proved,
        }
    }
}
