//! Finds the mistakes in OpenCL C files, and shows how `ocl-core-ext` binds their kernels.
//!
//! This library serves the program `ocl-inspect` and the repository's `inspect` example. Its
//! interface may change in any release.

mod arguments;
mod describe;
mod devices;
mod json;
mod reading;
mod style;

use std::error::Error;
use std::io::{self, Write};
use std::process::ExitCode;

use ocl_core_ext_compiler::{Diagnostic, Disk, survey};
use serde_json::Value;

pub use arguments::Files;
use arguments::{Mode, Program, Request};
use reading::Reading;
use style::{BAD, STRONG};

/// Does what the process's arguments ask. `files` says how to read several without `--join`.
pub fn run(files: Files) -> ExitCode {
    let out = &mut anstream::stdout().lock();
    let errors = match arguments::parse(files) {
        Request::Devices => devices::list(out).map(|()| Vec::new()),
        Request::Inspect(mode, programs) => inspect(out, mode, &programs).map_err(Box::from),
    };
    match errors {
        Ok(errors) if errors.is_empty() => return ExitCode::SUCCESS,
        Ok(errors) => errors.iter().for_each(|error| report(&error.rendered)),
        Err(error) if is_broken_pipe(&*error) => {}
        Err(error) => report(&error.to_string()),
    }
    ExitCode::FAILURE
}

/// Returns the faults of the programs.
fn inspect(out: &mut impl Write, mode: Mode, programs: &[Program]) -> io::Result<Vec<Diagnostic>> {
    let (mut errors, mut kernels) = (Vec::new(), Vec::new());
    for Program { input, label } in programs {
        let label = label.as_deref();
        let found = if mode == Mode::Check {
            survey(input, &Disk::default()).mistakes
        } else {
            let reading = Reading::new(input);
            match mode {
                Mode::Json => kernels.extend(json::kernels(&reading, label)),
                Mode::Emit => emit(out, &reading, label)?,
                _ => describe::program(out, &reading, label)?,
            }
            reading.plain.errors
        };
        errors.extend(found);
    }
    if mode == Mode::Json {
        writeln!(out, "{:#}", Value::Array(kernels))?;
    }
    Ok(errors)
}

fn emit(out: &mut impl Write, reading: &Reading, label: Option<&str>) -> io::Result<()> {
    if let Some(label) = label {
        writeln!(out, "// {label}")?;
    }
    write!(out, "{}", reading.checked.driver.text())
}

fn report(error: &str) {
    let (message, quote) = error.split_at(error.find('\n').unwrap_or(error.len()));
    anstream::eprintln!("{BAD}error{BAD:#}{STRONG}: {message}{STRONG:#}{quote}\n");
}

/// Whether the reader has gone, as `head` does.
fn is_broken_pipe(error: &(dyn Error + 'static)) -> bool {
    (error.downcast_ref::<io::Error>())
        .is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}
