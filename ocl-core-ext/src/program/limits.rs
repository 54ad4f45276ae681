//! How large a kernel's work-groups can be on a device.

use ocl_core_ext_compiler::contract::Contract;

use crate::driver::{self, DeviceId, DeviceInfo, DeviceKind, Quirk, Result};

/// The most private memory in a group that the library chooses. A thread has 2 MiB of stack under
/// `ulimit -s unlimited`.
const GROUP_STACK: usize = 1 << 20;

/// The limits of one kernel.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Limits {
    /// The most items in a group that the driver is sure of.
    pub max_group: usize,
    /// The most that a launch may ask for. NVIDIA's driver launches far more than it is sure of.
    pub max_asked_group: usize,
    /// The most whose private memory fits the stack of a CPU's thread.
    pub max_stack_group: usize,
    pub preferred_multiple: usize,
    /// The bytes of local memory that it declares itself.
    pub local_memory: u64,
}

impl Limits {
    /// Those of a kernel and its guard, which have no arguments yet.
    pub(super) fn query(
        (plain, guard): (&driver::Kernel, Option<&driver::Kernel>),
        (id, device): (DeviceId, &DeviceInfo),
        contract: &Contract,
    ) -> Result<Self> {
        let in_guard = guard.map_or(Ok(usize::MAX), |guard| guard.max_group(id))?;
        let is_understated = device.quirks.has(Quirk::UnderstatesLargestGroup);
        Ok(Self {
            max_group: plain.max_group(id)?.min(in_guard),
            max_asked_group: max_asked_group(device.max_work_group_size, is_understated, contract),
            max_stack_group: match (device.kind, contract.private_bytes) {
                (DeviceKind::Cpu, bytes @ 1..) => (group_stack() / bytes).max(1),
                _ => usize::MAX,
            },
            preferred_multiple: plain.preferred_multiple(id)?,
            // The answer would include the arguments that are set.
            local_memory: guard
                .filter(|_| contract.checks.is_some())
                .unwrap_or(plain)
                .local_memory(id)?,
        })
    }
}

/// Where the device's limit is only a preference, a required size is left to the driver.
fn max_asked_group(stated: usize, is_understated: bool, contract: &Contract) -> usize {
    let required = contract.required_local.filter(|_| is_understated);
    let items = required.map(|local| local.into_iter().fold(1, usize::saturating_mul));
    stated.max(items.unwrap_or(0))
}

/// [`GROUP_STACK`], or half of a thread's stack where that is less.
fn group_stack() -> usize {
    #[cfg(unix)]
    {
        let mut limit = libc::rlimit {
            rlim_cur: 0,
            rlim_max: 0,
        };
        // SAFETY: the pointer is to the struct that the call fills.
        if unsafe { libc::getrlimit(libc::RLIMIT_STACK, &raw mut limit) } == 0 {
            return usize::try_from(limit.rlim_cur / 2)
                .map_or(GROUP_STACK, |half| half.min(GROUP_STACK));
        }
    }
    // A thread on Windows has 1 MiB.
    GROUP_STACK / 2
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_required_size_may_pass_a_limit_that_is_understated() {
        let requiring = |local| Contract {
            required_local: local,
            ..Contract::PLAIN
        };
        assert_eq!(
            max_asked_group(256, true, &requiring(Some([32, 32, 1]))),
            1024
        );
        assert_eq!(
            max_asked_group(256, true, &requiring(Some([64, 1, 1]))),
            256
        );
        assert_eq!(max_asked_group(256, true, &requiring(None)), 256);
        assert_eq!(
            max_asked_group(256, false, &requiring(Some([32, 32, 1]))),
            256
        );
    }
}
