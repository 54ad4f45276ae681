//! The tables that a macro writes, and building them for a device.

use std::sync::{Arc, OnceLock};

use ocl_core_ext_compiler::contract::{Contract, Param, Question, Role};
use ocl_core_ext_compiler::{Disk, Files, Input, Part, Settings, Unit};

use super::built::{self, Built};
use super::compile::Job;
use super::memo::Memo;
use super::reading::{Origin, faults};
use super::source::{HeldFile, Lookup, Source, UNNAMED};
use super::{questions, report};
use crate::device::Queue;
use crate::driver::{DeviceId, Error, ErrorKind, Result};

/// One program of a binding.
#[derive(Debug)]
pub struct ProgramTable {
    /// The folder of the package that bound it, from which its paths start.
    pub root: &'static str,
    /// The paths of its parts, in order.
    pub parts: &'static [&'static str],
    /// The parts and all that they include.
    pub files: &'static [HeldFile],
    /// Writes the binding's settings, for when the front end has to read again.
    pub settings: fn(&mut Settings),
    /// What the macro assumed of the device.
    pub questions: &'static [Question],
    /// The pieces of the driver's text, for a device that answers alike.
    pub text: [&'static str; 3],
    /// The driver's build options.
    pub options: &'static str,
    /// Its kernels' rules on such a device, packed.
    pub packed: &'static [u8],
    /// The same, unpacked when the first kernel is built.
    pub contracts: OnceLock<Vec<Contract>>,
}

/// One kernel of a binding: its program, and its place there.
#[derive(Debug)]
pub struct KernelTable(pub &'static ProgramTable, pub usize);

/// A change to a binding's program, made at run time.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Variant<'a> {
    /// Text in place of the binding's.
    pub source: Option<&'a Source>,
    /// Options after the binding's.
    pub options: &'a str,
    /// Whether it is checked, or else whoever asks for it vouches for it.
    pub is_checked: bool,
}

impl ProgramTable {
    /// The text that was bound, which carries its includes.
    pub(crate) fn source(&self) -> Source {
        let mut source = Source::default();
        for &path in self.parts {
            if let Some((_, bytes)) = self.files.iter().find(|(name, _)| name == path) {
                source.parts.append(&mut Source::decode(path, bytes).parts);
            }
        }
        source.held = self.files.to_vec();
        source
    }

    /// The bound files as they are on disk now, with what they include. Inline source stays as it is.
    pub(crate) fn source_on_disk(&self) -> Result<Source> {
        let inline = self.files.iter().filter(|(path, _)| path == UNNAMED);
        let mut source = Source {
            parts: Vec::new(),
            held: inline.cloned().collect(),
        };
        let files = Lookup::new(
            &source.held,
            Some(Disk {
                root: self.root.into(),
            }),
        );
        for &path in self.parts {
            let bytes = files.read(path).map_err(|error| {
                Error::new(
                    ErrorKind::Io,
                    format_args!("cannot read {path} in {}: {error}", self.root),
                )
            })?;
            source.parts.append(&mut Source::decode(path, &bytes).parts);
        }
        // Only the reading of the includes is wanted, which the lookup keeps.
        let _ = ocl_core_ext_compiler::preprocess(
            &Input {
                parts: source.to_parts(),
                ..self.input()
            },
            &files,
        );
        let from_disk = files.into_files_from_disk();
        source.held.extend(from_disk);
        Ok(source)
    }

    fn input(&self) -> Input {
        let mut settings = Settings::default();
        (self.settings)(&mut settings);
        Input {
            parts: self
                .parts
                .iter()
                .map(|&path| Part::File(path.into()))
                .collect(),
            settings,
        }
    }

    /// Its kernels' rules, on a device that answers its questions alike.
    fn contracts(&self) -> &[Contract] {
        self.contracts
            .get_or_init(|| Contract::unpack_all(self.packed))
    }

    /// What the driver of such a device gets.
    pub(crate) fn job<'a>(&self, name: &'a str) -> Job<'a> {
        Job {
            is_checked: self.contracts().iter().any(|own| own.bounds.is_some()),
            ..Job::of_pieces(name, self.text, self.options)
        }
    }

    fn build(&self, queue: &Queue) -> Result<Built> {
        let source = self.source();
        let surprises = questions::surprises(queue, self.questions, self.options)?;
        if !surprises.is_empty() {
            let mut input = self.input();
            input.settings.answers = surprises;
            return Built::read(queue, source, input, false, None);
        }
        let job = self.job(source.name());
        let settings = self.input().settings;
        let has_one_kernel = self.contracts().len() == 1 && settings.only.is_none();
        let compiled = job.compile(queue, None, has_one_kernel).map_err(|error| {
            built::blame_extension(error, queue.device(), self.contracts().iter())
        })?;
        Ok(Built {
            compiled,
            origin: Arc::new(Origin::new(source, settings, surprises)),
            unit: None,
            used_disk: false,
            variants: Default::default(),
            spare: Default::default(),
        })
    }

    fn build_variant(&self, queue: &Queue, variant: Variant<'_>) -> Result<Built> {
        let mut input = self.input();
        let mut source = self.source();
        if let Some(edited) = variant.source {
            input.parts = edited.to_parts();
            source = Source {
                parts: edited.parts.clone(),
                held: [&edited.held, self.files].concat(),
            };
        }
        input.settings.options += " ";
        input.settings.options += variant.options;
        (input.settings.checked, input.settings.unchecked) = (variant.is_checked, Vec::new());
        Built::read(queue, source, input, true, None)
    }
}

impl KernelTable {
    /// Its rules, on a device that answers the program's questions alike.
    fn contract(&self) -> &'static Contract {
        &self.0.contracts()[self.1]
    }

    /// The built program, and this kernel's rules in it.
    pub(crate) fn build(
        &self,
        queue: &Queue,
        variant: Option<Variant<'_>>,
    ) -> Result<(Arc<Built>, Contract)> {
        type Change = Option<(Option<Source>, String, bool)>;
        let known = queue.cache::<Memo<(DeviceId, usize, Change), Arc<Built>>>();

        let (program, bound) = (self.0, self.contract());
        if variant.is_none() && program.questions.is_empty() {
            built::require_double(queue.device(), bound)?;
        }
        let change = variant.map(|v| (v.source.cloned(), v.options.to_owned(), v.is_checked));
        let mut _hit = true;
        let built = known.get(
            (
                queue.device().id(),
                std::ptr::from_ref(program).addr(),
                change,
            ),
            || {
                _hit = false;
                let built = match variant {
                    Some(variant) => program.build_variant(queue, variant)?,
                    None => program.build(queue)?,
                };
                // A file on disk may be another by the next call.
                let keep = !built.used_disk;
                Ok((Arc::new(built), keep))
            },
        )?;
        if _hit {
            report!(
                debug,
                program = built.origin.source.name(),
                device = queue.device().name(),
                from = "memory",
                "cache hit"
            );
        }
        let contract = match &built.unit {
            None => bound.clone(),
            Some(unit) => self.counterpart(unit).map_err(|difference| {
                let cause = built::because(queue.device(), &built.origin.surprises);
                let hint = if cause.is_empty() {
                    ""
                } else {
                    " State that with `assume(…)` in the binding."
                };
                let message = format!(
                    "`{}` is not as it was bound: {difference}{cause}{hint}",
                    bound.name
                );
                Error::new(ErrorKind::Build, message)
            })?,
        };
        built::require_double(queue.device(), &contract)?;
        Ok((built, contract))
    }

    /// This kernel's rules in another reading, if the generated call suits that one too.
    fn counterpart(&self, unit: &Unit) -> Result<Contract, String> {
        let (ours, name) = (self.contract(), &self.contract().name);
        let mut contracts = unit.kernels.iter().map(|kernel| &kernel.contract);
        let Some(theirs) = contracts.find(|contract| contract.name == *name) else {
            let broken = unit.broken.iter().any(|broken| broken == name);
            return Err(if broken {
                faults(unit)
            } else {
                "the program has no such kernel.".into()
            });
        };
        for (our, their) in ours.params.iter().zip(&*theirs.params) {
            if our.declaration != their.declaration {
                let (name, ours, theirs) = (&our.name, &our.declaration, &their.declaration);
                return Err(format!(
                    "parameter `{name}` was bound as `{ours}`, and is `{theirs}` here."
                ));
            }
            if our.ty != their.ty {
                return Err(format!(
                    "the type of `{}` has another layout or use here.",
                    our.declaration
                ));
            }
            if passing(our) != passing(their) {
                return Err(format!(
                    "the annotations on `{}` are others here.",
                    our.name
                ));
            }
        }
        if ours.params.len() != theirs.params.len() {
            return Err(format!(
                "it was bound as `{}`, and is `{}` here.",
                ours.signature(),
                theirs.signature()
            ));
        }
        if ours.matrices != theirs.matrices {
            return Err("its `matrix` annotations are others here.".into());
        }
        Ok(theirs.clone())
    }
}

/// What annotations decide of how a parameter is passed.
fn passing(param: &Param) -> impl PartialEq + use<> {
    let access = match param.role {
        Role::Buffer {
            written, optional, ..
        } => Some((written, optional)),
        _ => None,
    };
    (param.supply, access)
}
