//! What a reading takes the device's compiler to be, and the questions that would confirm it.

mod predefined;
mod probe;

use std::collections::HashMap;

pub use probe::{PROBE_ALL, probe_answer, probe_kernel, probe_source};

pub(crate) use self::predefined::Builtin;
use crate::contract::Question;
use crate::number::Integer;
use crate::text::{Problem, Problems};
use crate::{Scalar, Settings};

/// The macros that the compiler is taken to have.
#[derive(Clone, Default)]
pub(crate) struct Compiler {
    /// These go before the defaults, and a later one before an earlier one.
    overrides: Vec<(String, Option<Builtin>)>,
}

impl Compiler {
    pub(crate) fn new(settings: &Settings, options: &[String], problems: &mut Problems) -> Self {
        let int = |value| {
            Some(Builtin::Assumed(Integer {
                value,
                ty: Scalar::Int,
            }))
        };
        let mut overrides = Vec::new();
        for option in options {
            if option == "-cl-fast-relaxed-math" {
                overrides.push(("__FAST_RELAXED_MATH__".into(), int(1)));
            } else if let Some(standard) = option.to_ascii_uppercase().strip_prefix("-CL-STD=CL")
                && let [major @ b'1'..=b'9', b'.', minor @ b'0'..=b'9'] = standard.as_bytes()
            {
                let version = i128::from(major - b'0') * 100 + i128::from(minor - b'0') * 10;
                overrides.push(("__OPENCL_C_VERSION__".into(), int(version)));
                overrides.push(("__OPENCL_VERSION__".into(), int(version.max(120))));
            }
        }
        for (name, value) in &settings.assume {
            let builtin = value
                .as_deref()
                .map(|value| match Integer::parse(value.trim()) {
                    Some(value) => Builtin::Assumed(value),
                    None if value.is_empty() => Builtin::Opaque,
                    None => {
                        let message = format!(
                            "`assume` gives `{name}` the value `{value}`, which is no integer"
                        );
                        problems.push(Problem::new(message));
                        Builtin::Opaque
                    }
                });
            overrides.push((name.clone(), builtin));
        }
        Self { overrides }
    }

    pub(crate) fn lookup(&self, name: &str) -> Option<Builtin> {
        match self.overrides.iter().rfind(|(assumed, _)| assumed == name) {
            Some((_, builtin)) => *builtin,
            None => predefined::lookup(name),
        }
    }

    /// Whether only `assume` makes a name an integer. A device confirms its value, but cannot be asked for its type.
    pub(crate) fn is_given(&self, name: &str) -> bool {
        matches!(self.lookup(name), Some(Builtin::Assumed(_))) && predefined::lookup(name).is_none()
    }

    /// The answer to `__has_builtin(argument)` and its kin.
    pub(crate) fn has(&self, test: &str, argument: &str) -> bool {
        self.lookup(test).is_some() && predefined::has(test, argument)
    }

    /// Whether OpenCL or `assume` gives the name to the compiler, defined or not.
    pub(crate) fn is_standard(&self, name: &str) -> bool {
        ["cl_", "cles_", "CL_VERSION_", "CLK_", "FP_FAST_FMA"]
            .iter()
            .any(|start| name.starts_with(start))
            || self.overrides.iter().any(|(assumed, _)| assumed == name)
            || predefined::lookup(name).is_some()
    }
}

/// Whether C keeps the name for compilers.
pub(crate) fn is_reserved(name: &str) -> bool {
    matches!(name.as_bytes(), [b'_', b'_' | b'A'..=b'Z', ..])
}

/// The questions of one reading.
#[derive(Default)]
pub(crate) struct Inquiry {
    /// Each condition's answer, and whether it is in `asked`.
    known: HashMap<String, (bool, bool)>,
    pub(crate) asked: Vec<Question>,
}

impl Inquiry {
    pub(crate) fn new(answers: &[Question]) -> Self {
        let known = answers
            .iter()
            .map(|given| (given.condition.to_string(), (given.answer, false)));
        Self {
            known: known.collect(),
            asked: Vec::new(),
        }
    }

    /// The device's answer if there is one, or else `presumed`.
    pub(crate) fn ask(&mut self, condition: &str, presumed: bool) -> bool {
        let (answer, listed) = self
            .known
            .entry(condition.into())
            .or_insert((presumed, false));
        if !std::mem::replace(listed, true) {
            self.asked.push(Question {
                condition: condition.to_owned().into(),
                answer: *answer,
            });
        }
        *answer
    }

    /// Asks for conditions that a reading relies on, and returns one that the device denies.
    pub(crate) fn first_denied<'a>(
        &mut self,
        conditions: impl Iterator<Item = &'a str>,
    ) -> Option<&'a str> {
        conditions.fold(None, |denied, condition| {
            denied.or((!self.ask(condition, true)).then_some(condition))
        })
    }
}
