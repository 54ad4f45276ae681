//! All that a kernel remembers between launches.

use ocl_core_ext_compiler::contract::{Contract, Evaluator};

use super::plan::Plan;
use super::request::Sizes;
use super::variants::Variants;
use crate::arguments::{ArgumentCache, Placement, StaticArgs, Statics};
use crate::device::DeviceInfo;
use crate::driver::{DeviceKind, Quirk, Result};
use crate::tuning::Tuner;

pub(super) type Hook = Box<dyn FnMut(&mut StaticArgs<'_>) -> Result<()> + Send>;

/// Whoever has this by `&mut` is also the only one to set arguments of the driver's kernels.
pub(super) struct LaunchState {
    pub arguments: ArgumentCache,
    /// The kernel's rules, with their values for those arguments.
    pub evaluator: Evaluator,
    pub plan: Plan,
    /// The form of sizes that `plan` serves again, as long as it is what `evaluator` checked last.
    pub planned_for: Option<(Sizes, Placement)>,
    pub variants: Variants,
    /// Whether the entry for buffers that lie apart is slow on this driver, or was refused where the usual one ran.
    pub avoids_apart: bool,
    pub tuner: Tuner,
    pub statics: Statics,
    pub hook: Option<Hook>,
    pub is_profiling: bool,
}

impl LaunchState {
    pub fn new(contract: &Contract, device: &DeviceInfo) -> Self {
        let mut evaluator = Evaluator::new(contract);
        if device.kind == DeviceKind::Gpu {
            evaluator.lift_stack_limit();
        }
        Self {
            arguments: ArgumentCache::new(contract),
            evaluator,
            plan: Plan::ONE_ITEM,
            planned_for: None,
            variants: Variants::default(),
            avoids_apart: device.quirks.has(Quirk::SlowedByRestrict),
            tuner: Tuner::default(),
            statics: Statics::new(contract),
            hook: None,
            is_profiling: false,
        }
    }
}
