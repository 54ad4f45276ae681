//! The conditions under which a checked kernel stays inside its memory, and their test at a launch.

use super::{Contract, Facts};

/// What the analysis of a kernel's body leaves for each launch to check.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Bounds {}

/// Why a launch could leave its memory, as a whole sentence for the user.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Violation(pub String);

impl Bounds {
    /// How many values [`check`](Self::check) needs room for.
    pub fn scratch_len(&self) -> usize {
        match *self {}
    }

    /// Tests one launch of at least one item. It allocates only to report a violation.
    pub fn check(
        &self,
        _contract: &Contract,
        _facts: &Facts<'_>,
        _scratch: &mut [i128],
    ) -> Result<(), Violation> {
        match *self {}
    }
}
