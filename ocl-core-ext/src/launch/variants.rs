//! The variants that one kernel has launched, each with a kernel of the driver's that only it uses.

use std::sync::Arc;

use crate::driver::{self, Result};
use crate::program::Specialised;

pub(super) struct Loaded {
    pub built: Arc<Specialised>,
    pub kernel: driver::Kernel,
}

/// A plan names one by its index.
#[derive(Default)]
pub(super) struct Variants(Vec<Loaded>);

impl Variants {
    /// The index of a variant.
    pub fn load(&mut self, built: Arc<Specialised>) -> Result<usize> {
        if let Some(index) = self
            .0
            .iter()
            .position(|own| Arc::ptr_eq(&own.built, &built))
        {
            return Ok(index);
        }
        let kernel = built.kernel()?;
        self.0.push(Loaded { built, kernel });
        Ok(self.0.len() - 1)
    }

    #[inline]
    pub fn get(&self, index: Option<usize>) -> Option<&Loaded> {
        self.0.get(index?)
    }
}
