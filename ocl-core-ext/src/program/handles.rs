//! The driver's objects for one kernel of a program, which a later `new` of that kernel takes over.

use ocl_core_ext_compiler::contract::{Contract, GUARD_PREFIX, Rounding};

use crate::driver::{self, DeviceId, Error, ErrorKind, Result};

/// What the driver says of a kernel.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Limits {
    pub max_group: usize,
    pub preferred_multiple: usize,
    /// The bytes of local memory that it declares itself.
    pub local_memory: u64,
}

/// Which of the driver's kernels a launch goes to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum EntryPoint {
    /// The user's own.
    Plain,
    /// The guard that holds back added items.
    Guard,
    /// The guard of a second build, for ids past 32 bits or added items on an axis that the first leaves out.
    FullGuard,
}

impl EntryPoint {
    pub const COUNT: usize = 3;
}

/// Clones are the same objects, with the same arguments.
#[derive(Clone)]
pub(crate) struct Handles {
    pub plain: driver::Kernel,
    /// The appended kernel that holds back the items that rounding adds.
    pub guard: Option<driver::Kernel>,
    pub limits: Limits,
}

impl Handles {
    /// `source` is what messages call the program.
    pub(super) fn new(
        program: &driver::Program,
        source: &str,
        device: DeviceId,
        contract: &Contract,
    ) -> Result<Self> {
        let create = |name: &str| {
            let find = |name: &str| driver::Kernel::new(program, name);
            // PoCL renames the built-in functions by macros, and so a kernel called `step` or `mix` too.
            let found = find(name).or_else(|error| find(&format!("_cl_{name}")).map_err(|_| error));
            found.map_err(|error| {
                error.explain(
                    ErrorKind::Build,
                    format_args!("the driver did not find `{name}` in {source}"),
                )
            })
        };
        let plain = create(&contract.name)?;
        let guarded = contract.rounding == Rounding::Guarded;
        let guard = guarded
            .then(|| create(&[GUARD_PREFIX, &contract.name].concat()))
            .transpose()?;

        let max_group = |kernel: &driver::Kernel| kernel.max_group(device);
        let limits = Limits {
            max_group: max_group(&plain)?.min(
                guard
                    .as_ref()
                    .map_or(Ok::<_, Error>(usize::MAX), max_group)?,
            ),
            preferred_multiple: plain.preferred_multiple(device)?,
            // Asked before any argument is set, since the answer includes those.
            local_memory: plain.local_memory(device)?,
        };
        Ok(Self {
            plain,
            guard,
            limits,
        })
    }
}
