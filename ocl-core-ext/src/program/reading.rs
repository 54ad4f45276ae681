//! What a program was built from, and reading one of its kernels again for another form of it.

use std::sync::{LazyLock, OnceLock};

use ocl_core_ext_compiler::contract::{Contract, Question, Specialisation};
use ocl_core_ext_compiler::{DriverText, Input, Kernel, Settings, Testing, Unit};

use super::source::{Lookup, Source};
use super::{envelope, questions};
use crate::device::Queue;
use crate::driver::{Error, ErrorKind, Result};

/// Whether `OCL_CHECK=1` has every launch test every access.
pub(crate) static CHECKS_ALL: LazyLock<bool> =
    LazyLock::new(|| std::env::var_os("OCL_CHECK").is_some_and(|value| value == "1"));

/// All that the front end needs to read a program as it did for its device.
pub(crate) struct Origin {
    pub source: Source,
    /// The macros and the options that it was built with.
    pub(super) settings: Settings,
    /// What the device answered against expectation.
    pub(super) surprises: Vec<Question>,
    hash: OnceLock<u64>,
}

impl Origin {
    pub(super) fn new(source: Source, settings: Settings, surprises: Vec<Question>) -> Self {
        Self {
            source,
            settings,
            surprises,
            hash: OnceLock::new(),
        }
    }

    /// A hash of what the user wrote: the text, its includes, the macros and the options. Unlike a
    /// cache key, it outlasts the versions of the driver and of this library.
    pub fn hash(&self) -> u64 {
        *self.hash.get_or_init(|| {
            let parts = self.source.parts.iter().map(|(_, text)| text.as_bytes());
            let includes = self.source.held.iter().map(|(_, bytes)| &**bytes);
            let macros = (self.settings.define.iter()).flat_map(|(name, value)| [name, value]);
            let settings = macros.chain([&self.settings.options]).map(String::as_bytes);
            let digest = envelope::digest(parts.chain(includes).chain(settings));
            u64::from_be_bytes(std::array::from_fn(|index| digest[index]))
        })
    }

    /// One kernel alone. The error says why it cannot have that form.
    pub(super) fn read_again(
        &self,
        queue: &Queue,
        usual: &Contract,
        tests_all: bool,
        variant: Option<&Specialisation>,
    ) -> Result<(Kernel, DriverText)> {
        let own = vec![usual.name.to_string()];
        let is_checked = tests_all || usual.bounds.is_some();
        let settings = Settings {
            checked: is_checked || self.settings.checked,
            unchecked: if is_checked { Vec::new() } else { own.clone() },
            only: Some(own),
            constants: Vec::new(),
            testing: match (tests_all, *CHECKS_ALL) {
                (false, _) => Testing::Unproved,
                (true, false) => Testing::All,
                (true, true) => Testing::AllAndRegions,
            },
            variant: variant.cloned(),
            answers: self.surprises.clone(),
            ..self.settings.clone()
        };
        let input = Input {
            parts: self.source.to_parts(),
            settings,
        };
        let (mut unit, _) =
            questions::read_for(queue, input, &Lookup::new(&self.source.held, None))?;
        // The scan of an `unsafe` kernel's tokens may round it otherwise than its tree does.
        let is_alike = |contract: &Contract| {
            (&contract.params, contract.rounding) == (&usual.params, usual.rounding)
        };
        let Some(kernel) = unit.kernels.pop_if(|kernel| is_alike(&kernel.contract)) else {
            let why = match (unit.refusals.first(), unit.errors.is_empty()) {
                (Some(refusal), _) => refusal.reason.clone(),
                (None, false) => faults(&unit),
                (None, true) => "it is rounded otherwise once it is checked".into(),
            };
            return Err(Error::new(ErrorKind::Unsupported, why));
        };
        Ok((kernel, unit.driver))
    }
}

/// All of the front end's messages.
pub(super) fn faults(unit: &Unit) -> String {
    let messages: Vec<_> = unit.errors.iter().map(ToString::to_string).collect();
    messages.join("\n\n")
}
