//! How many kernels bind without `unsafe`, and whether clang builds what the passes make of them.

use std::fmt;

use ocl_core_ext_compiler::contract::DeviceChecks;
use ocl_core_ext_compiler::{Disk, Testing, read};

use crate::clang;

/// How many kernels have each verdict.
#[derive(Default)]
pub struct Verdicts {
    proved: usize,
    checked: usize,
    refused: usize,
    /// Of those that bind, the ones that cannot have a test for every access.
    uncovered: usize,
}

impl Verdicts {
    /// Adds the kernels of a file that clang accepts, and names those that are refused.
    pub fn add(&mut self, options: &[String], path: &str) -> Result<(), String> {
        let mut input = clang::input(options, path);
        input.settings.checked = true;
        let usual = read(&input, &Disk::default());
        input.settings.testing = Testing::AllAndRegions;
        let general = read(&input, &Disk::default());
        for refusal in &general.refusals {
            let needs = if usual.broken.contains(&refusal.kernel) {
                "needs `unsafe`"
            } else {
                "cannot have every test"
            };
            println!(
                "{path}: `{}` {needs}: {:.300}",
                refusal.kernel, refusal.reason
            );
        }
        let checks = usual
            .kernels
            .iter()
            .filter_map(|kernel| kernel.contract.checks.as_ref());
        let checked = checks
            .filter(|checks| DeviceChecks::can_fail(checks))
            .count();
        self.proved += usual.kernels.len() - checked;
        self.checked += checked;
        self.refused += usual.broken.len();
        self.uncovered += usual.kernels.len().saturating_sub(general.kernels.len());
        let for_driver: Vec<String> = options
            .iter()
            .filter(|option| option.starts_with("-cl-"))
            .cloned()
            .collect();
        [usual, general]
            .iter()
            .try_for_each(|unit| clang::check(&for_driver, "-", &unit.driver.text()).map(drop))
    }

    /// Whether at least so many in a hundred bind.
    pub fn reach(&self, percent: usize) -> bool {
        100 * (self.proved + self.checked) >= percent * (self.proved + self.checked + self.refused)
    }
}

impl fmt::Display for Verdicts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            proved,
            checked,
            refused,
            uncovered,
        } = self;
        write!(
            f,
            "{proved} kernels are proved, {checked} are checked on the device, and {refused} need `unsafe`; {uncovered} that bind cannot have every test"
        )
    }
}
