//! A program on one device, with what the front end knows of it.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use ocl_core_ext_compiler::contract::{Contract, Question, Text};
use ocl_core_ext_compiler::{Disk, Input, Unit};

use super::compile::{Compiled, Job, Stored};
use super::handles::Handles;
use super::questions;
use super::reading::{Origin, faults};
use super::source::{Lookup, Source};
use super::specialised::Specialisations;
use crate::device::{Device, Queue, lock};
use crate::driver::{Error, ErrorKind, Result};

/// A program that the driver has built, and the source that it came from.
pub(crate) struct Built {
    pub compiled: Arc<Compiled>,
    pub origin: Arc<Origin>,
    /// The front end's reading for this device, unless a binding's table already is that.
    pub unit: Option<Unit>,
    /// Whether it includes files from disk, which its source now holds.
    pub(super) used_disk: bool,
    pub variants: Specialisations,
    /// By name, the objects of kernels that were dropped.
    pub(super) spare: Mutex<HashMap<Text, Handles>>,
}

impl Built {
    /// Reads `input` for the queue's device and builds it. Includes come from `source`, or else from disk if `use_disk`.
    pub(super) fn read(
        queue: &Queue,
        mut source: Source,
        input: Input,
        use_disk: bool,
        saved: Option<Stored<'_>>,
    ) -> Result<Self> {
        let settings = input.settings.clone();
        let files = Lookup::new(&source.held, use_disk.then(Disk::default));
        let (unit, surprises) = questions::read_for(queue, input, &files)?;
        let from_disk = files.into_files_from_disk();
        let used_disk = !from_disk.is_empty();
        source.held.extend(from_disk);

        // A fault that belongs to one kernel leaves the others usable.
        if !unit.errors.is_empty() && (unit.kernels.is_empty() || unit.broken.is_empty()) {
            let message = format!("{}{}", faults(&unit), because(queue.device(), &surprises));
            return Err(Error::new(ErrorKind::Build, message));
        }
        let contracts = unit.kernels.iter().map(|kernel| &kernel.contract);
        let has_one_kernel = unit.kernels.len() == 1 && settings.only.is_none();
        let compiled = Job::new(source.name(), &unit.driver).compile(queue, saved, has_one_kernel);
        let compiled =
            compiled.map_err(|error| blame_extension(error, queue.device(), contracts))?;
        Ok(Self {
            compiled,
            origin: Arc::new(Origin::new(source, settings, surprises)),
            unit: Some(unit),
            used_disk,
            variants: Specialisations::default(),
            spare: Mutex::default(),
        })
    }

    /// The driver's binary.
    pub(super) fn binary(&self, queue: &Queue) -> Result<Vec<u8>> {
        match &self.unit {
            Some(unit) => {
                Job::new(self.origin.source.name(), &unit.driver).binary(&self.compiled, queue)
            }
            None => self.compiled.raw.binary(queue.device().id()),
        }
    }

    /// Objects for one of its kernels that nothing else uses. Their arguments may be any.
    pub fn handles(&self, device: &Device, contract: &Contract) -> Result<Handles> {
        let spare = lock(&self.spare).remove(&contract.name);
        let make = || {
            Handles::new(
                &self.compiled.raw,
                self.origin.source.name(),
                device,
                contract,
            )
        };
        spare.map_or_else(make, Ok)
    }

    /// Keeps objects that nothing uses any more, since making them costs as much as a launch.
    pub fn take_back(&self, name: Text, handles: Handles) {
        lock(&self.spare).entry(name).or_insert(handles);
    }
}

/// A last line for a message, with what the device's compiler said against expectation.
pub(super) fn because(device: &Device, surprises: &[Question]) -> String {
    if surprises.is_empty() {
        return String::new();
    }
    let facts: Vec<_> = surprises
        .iter()
        .map(|q| format!("`{}` is {}", q.condition, q.answer))
        .collect();
    format!("\nOn {}, {}.", device.name(), facts.join(" and "))
}

fn lacks(device: &Device, contract: &Contract, extension: &str, ty: &str) -> Option<String> {
    let lacking = contract.extensions.iter().any(|name| name == extension)
        && !device.info().has_extension(extension);
    lacking.then(|| {
        format!(
            "`{}` uses `{ty}`, and {} lacks {extension}",
            contract.name,
            device.name()
        )
    })
}

/// A compiler without `double` may take it for `float` instead of failing, so this is not left to the build.
pub(super) fn require_double(device: &Device, contract: &Contract) -> Result<()> {
    let lack = lacks(device, contract, "cl_khr_fp64", "double");
    lack.map_or(Ok(()), |message| {
        Err(Error::new(ErrorKind::Unsupported, message))
    })
}

/// Says first that a failed build needed a type that the device lacks, if it did.
pub(super) fn blame_extension<'a>(
    error: Error,
    device: &Device,
    mut contracts: impl Iterator<Item = &'a Contract>,
) -> Error {
    let types = [("cl_khr_fp64", "double"), ("cl_khr_fp16", "half")];
    let lack = |contract| {
        types
            .iter()
            .find_map(|(extension, ty)| lacks(device, contract, extension, ty))
    };
    match contracts.find_map(lack) {
        Some(message) => error.explain(ErrorKind::Unsupported, message),
        None => error,
    }
}
