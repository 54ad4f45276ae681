//! Shows each kernel of an OpenCL C file with the Rust call that it gets, how rounding treats it,
//! and whether it binds without `unsafe`.
//!
//! ```sh
//! cargo run --example inspect -- FILE [-I DIR] [-D NAME=VALUE] [--json | --check | --emit]
//! ```
//!
//! `--check` prints the file's mistakes instead, and exits with 1 if it has any. `--emit` prints the
//! text that the driver gets for the kernels that bind without `unsafe`.

use std::io::{self, Write};
use std::process::ExitCode;

use ocl_core_ext_compiler::contract::Param;
use ocl_core_ext_compiler::{
    AddressSpace, Diagnostic, Disk, Input, Kernel, ParamType, Parameter, Part, Refusal, Unit, read,
    rust, survey,
};
use serde_json::{Value, json};

const USAGE: &str = "usage: inspect FILE... [-I DIR] [-D NAME=VALUE] [--json | --check | --emit]";

/// What to print.
#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Describe,
    Json,
    Check,
    Emit,
}

/// What keeps a kernel inside its arguments.
enum Safety<'a> {
    Proved,
    Checked,
    Unsafe(&'a Refusal),
}

impl<'a> Safety<'a> {
    fn of(name: &str, checked: &'a Unit) -> Self {
        let refusal = checked
            .refusals
            .iter()
            .find(|refusal| refusal.kernel == name);
        let kernel = checked
            .kernels
            .iter()
            .find(|kernel| kernel.contract.name == name);
        match (
            refusal,
            kernel.and_then(|kernel| kernel.contract.checks.as_ref()),
        ) {
            (Some(refusal), _) => Self::Unsafe(refusal),
            (None, Some(checks)) if checks.can_fail() => Self::Checked,
            (None, _) => Self::Proved,
        }
    }
}

fn main() -> ExitCode {
    let (input, mode) = match parse_arguments() {
        Ok(parsed) => parsed,
        Err(message) => {
            eprintln!("error: {message}\n{USAGE}");
            return ExitCode::from(2);
        }
    };
    let Ok(errors) = show(&mut io::stdout().lock(), input, mode) else {
        return ExitCode::FAILURE;
    };
    for error in &errors {
        eprintln!("error: {error}\n");
    }
    if errors.is_empty() {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}

/// Returns the faults of the program.
fn show(out: &mut impl Write, mut input: Input, mode: Mode) -> io::Result<Vec<Diagnostic>> {
    let files = Disk::default();
    if mode == Mode::Check {
        return Ok(survey(&input, &files).mistakes);
    }
    let unit = read(&input, &files);
    input.settings.checked = true;
    let checked = read(&input, &files);
    let safety = |kernel: &Kernel| Safety::of(&kernel.contract.name, &checked);
    match mode {
        Mode::Json => {
            let kernels = unit
                .kernels
                .iter()
                .map(|kernel| kernel_json(kernel, safety(kernel)));
            writeln!(out, "{:#}", kernels.collect::<Value>())?;
        }
        Mode::Emit => write!(out, "{}", checked.driver.text())?,
        _ => {
            unit.kernels
                .iter()
                .try_for_each(|kernel| describe(out, kernel, safety(kernel)))?;
            conclude(out, &unit)?;
        }
    }
    Ok(unit.errors)
}

fn parse_arguments() -> Result<(Input, Mode), String> {
    let (mut input, mut mode) = (Input::default(), Mode::Describe);
    let mut arguments = std::env::args_os()
        .skip(1)
        .map(|argument| argument.to_string_lossy().into_owned());
    while let Some(argument) = arguments.next() {
        if let Some(flag @ ("-I" | "-D")) = argument.get(..2) {
            let value = match &argument[2..] {
                "" => arguments.next().ok_or(format!("`{flag}` needs a value"))?,
                attached => attached.into(),
            };
            if flag == "-I" {
                input.settings.include.push(value);
            } else {
                let (name, body) = value.split_once('=').unwrap_or((&value, "1"));
                input.settings.define.push((name.into(), body.into()));
            }
        } else if argument.starts_with('-') {
            let given = match argument.as_str() {
                "--json" => Mode::Json,
                "--check" => Mode::Check,
                "--emit" => Mode::Emit,
                _ => return Err(format!("unknown option `{argument}`")),
            };
            if ![Mode::Describe, given].contains(&std::mem::replace(&mut mode, given)) {
                return Err("give only one of `--json`, `--check` and `--emit`".into());
            }
        } else {
            input.parts.push(Part::File(argument));
        }
    }
    if input.parts.is_empty() {
        Err("no file is given".into())
    } else {
        Ok((input, mode))
    }
}

fn describe(out: &mut impl Write, kernel: &Kernel, safety: Safety<'_>) -> io::Result<()> {
    writeln!(out, "{}", kernel.signature)?;
    writeln!(out, "  call      {}", rust::call(kernel))?;
    writeln!(out, "  rounding  {}", rounding(kernel))?;
    let binding = match safety {
        Safety::Proved => "needs no `unsafe`".into(),
        Safety::Checked => "needs no `unsafe`, and has tests on the device".into(),
        Safety::Unsafe(refusal) if refusal.is_mistake => {
            format!("has a mistake: {}", refusal.reason)
        }
        Safety::Unsafe(refusal) => format!("needs `unsafe`: {}", refusal.reason),
    };
    writeln!(out, "  binding   {binding}")?;
    if !kernel.contract.extensions.is_empty() {
        writeln!(out, "  needs     {}", kernel.contract.extensions.join(", "))?;
    }
    writeln!(out)
}

fn conclude(out: &mut impl Write, unit: &Unit) -> io::Result<()> {
    if unit.kernels.is_empty() && unit.errors.is_empty() {
        writeln!(out, "There is no kernel.")?;
    }
    for question in &unit.questions {
        writeln!(
            out,
            "Assumed of the device: `{}` is {}",
            question.condition, question.answer
        )?;
    }
    Ok(())
}

fn rounding(kernel: &Kernel) -> String {
    match (&kernel.group_reason, kernel.contract.rounding.is_exact()) {
        (_, true) => "a size that needs it is an error (`//@ exact`)".into(),
        (Some(name), _) => format!("added items run, since it looks at its work-group (`{name}`)"),
        (None, _) => "it sees exactly the range asked for".into(),
    }
}

fn kernel_json(kernel: &Kernel, safety: Safety<'_>) -> Value {
    json!({
        "name": kernel.contract.name,
        "safety": match safety {
            Safety::Proved => "proved",
            Safety::Checked => "checked",
            Safety::Unsafe(_) => "unsafe",
        },
        "reqd_work_group_size": kernel.contract.required_local,
        "params": kernel.contract.params.iter().zip(&kernel.params).map(param_json).collect::<Value>(),
    })
}

fn param_json((param, typed): (&Param, &Parameter)) -> Value {
    let (space, base_type, is_const) = match &typed.ty {
        ParamType::Value(ty) => ("private", ty.to_string(), false),
        ParamType::Sampler => ("private", "sampler_t".into(), false),
        // An image's declaration is its access, its type and its name.
        ParamType::Image { .. } => (
            "global",
            param
                .declaration
                .split(' ')
                .nth(1)
                .unwrap_or_default()
                .into(),
            false,
        ),
        ParamType::Pointer {
            space,
            pointee,
            is_const,
        } => {
            let space = match space {
                AddressSpace::Global => "global",
                AddressSpace::Constant => "constant",
                AddressSpace::Local => "local",
            };
            (space, pointee.to_string(), *is_const)
        }
    };
    json!({
        "name": param.name,
        "address_space": space,
        "base_type": base_type,
        "pointer": matches!(typed.ty, ParamType::Pointer { .. }),
        "const": is_const,
    })
}
