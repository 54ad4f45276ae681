//! The driver's objects for one kernel of a program, which a later `new` of that kernel takes over.

use ocl_core_ext_compiler::contract::{
    APART_GUARD_PREFIX, APART_PREFIX, Contract, GUARD_PREFIX, OWN_PREFIX,
};

use super::limits::Limits;
use crate::device::Device;
use crate::driver::{self, ErrorKind, Result};

/// Which of the driver's kernels a launch goes to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum EntryPoint {
    /// The user's own.
    Plain,
    /// The guard that holds back added items.
    Guard,
    /// The user's own, for buffers that lie apart.
    Apart,
    /// The guard, for those.
    ApartGuard,
    /// The guard of a second build, for ids past 32 bits or added items on an axis that the first leaves out.
    FullGuard,
    /// The guard of a build that tests every access on the device.
    General,
    /// The variant that was launched last. A plan names the entry whose sizes and tests that shares.
    Variant,
}

impl EntryPoint {
    pub const COUNT: usize = 7;

    #[inline]
    pub fn is_apart(self) -> bool {
        matches!(self, Self::Apart | Self::ApartGuard)
    }
}

/// Clones are the same objects, with the same arguments.
#[derive(Clone)]
pub(crate) struct Handles {
    pub plain: driver::Kernel,
    /// By [`EntryPoint`], those that the program has beside it.
    pub appended: [Option<driver::Kernel>; 4],
    pub limits: Limits,
}

impl Handles {
    /// `source` is what messages call the program.
    pub(super) fn new(
        program: &driver::Program,
        source: &str,
        device: &Device,
        contract: &Contract,
    ) -> Result<Self> {
        let create = |name: &str| {
            let find = |name: &str| driver::Kernel::new(program, name);
            // PoCL renames the built-in functions by macros, and so a kernel called `step` or `mix` too.
            let found = find(name).or_else(|error| {
                let renamed = |prefix| find(&[prefix, name].concat()).ok();
                ["_cl_", OWN_PREFIX]
                    .into_iter()
                    .find_map(renamed)
                    .ok_or(error)
            });
            found.map_err(|error| {
                error.explain(
                    ErrorKind::Build,
                    format_args!("the driver did not find `{name}` in {source}"),
                )
            })
        };
        let plain = create(&contract.name)?;
        let appended = |prefix: &str, exists: bool| {
            exists
                .then(|| create(&[prefix, &contract.name].concat()))
                .transpose()
        };
        let guard = appended(GUARD_PREFIX, contract.has_guard())?;
        let has_apart = contract.variants.has_apart_entry;
        let apart = appended(APART_PREFIX, has_apart && contract.checks.is_none())?;
        let apart_guard = appended(APART_GUARD_PREFIX, has_apart && contract.has_guard())?;

        let kernels = (&plain, guard.as_ref());
        let limits = Limits::query(kernels, (device.id(), device.info()), contract)?;
        Ok(Self {
            plain,
            appended: [None, guard, apart, apart_guard],
            limits,
        })
    }
}
