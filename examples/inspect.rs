//! Shows each kernel of an OpenCL C file with the Rust call that it gets, how rounding treats it,
//! and whether it binds without `unsafe`.
//!
//! ```sh
//! cargo run --example inspect -- FILE [-I DIR] [-D NAME=VALUE] [--json]
//! ```

use std::io::{self, Write};
use std::process::ExitCode;

use ocl_core_ext_compiler::contract::Param;
use ocl_core_ext_compiler::{
    AddressSpace, Disk, Input, Kernel, ParamType, Parameter, Part, Unit, read, rust,
};
use serde_json::{Value, json};

const USAGE: &str = "usage: inspect FILE... [-I DIR] [-D NAME=VALUE] [--json]";

fn main() -> ExitCode {
    let (input, as_json) = match parse_arguments() {
        Ok(parsed) => parsed,
        Err(message) => {
            eprintln!("error: {message}\n{USAGE}");
            return ExitCode::from(2);
        }
    };
    let unit = read(&input, &Disk::default());
    let out = &mut io::stdout().lock();
    let written = match as_json {
        true => writeln!(
            out,
            "{:#}",
            unit.kernels.iter().map(kernel_json).collect::<Value>()
        ),
        false => describe(out, &unit, input),
    };
    for error in &unit.errors {
        eprintln!("error: {error}\n");
    }
    if written.is_ok() && unit.errors.is_empty() {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}

fn parse_arguments() -> Result<(Input, bool), String> {
    let (mut input, mut as_json) = (Input::default(), false);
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
        } else if argument == "--json" {
            as_json = true;
        } else if argument.starts_with('-') {
            return Err(format!("unknown option `{argument}`"));
        } else {
            input.parts.push(Part::File(argument));
        }
    }
    if input.parts.is_empty() {
        Err("no file is given".into())
    } else {
        Ok((input, as_json))
    }
}

fn describe(out: &mut impl Write, unit: &Unit, mut input: Input) -> io::Result<()> {
    input.settings.checked = true;
    let refusals = read(&input, &Disk::default()).refusals;
    for kernel in &unit.kernels {
        writeln!(out, "{}", kernel.signature)?;
        writeln!(out, "  call      {}", rust::call(kernel))?;
        writeln!(out, "  rounding  {}", rounding(kernel))?;
        match refusals
            .iter()
            .find(|refusal| refusal.kernel == kernel.contract.name)
        {
            Some(refusal) => writeln!(out, "  binding   needs `unsafe`: {}", refusal.reason)?,
            None => writeln!(out, "  binding   needs no `unsafe`")?,
        }
        if !kernel.contract.extensions.is_empty() {
            writeln!(out, "  needs     {}", kernel.contract.extensions.join(", "))?;
        }
        writeln!(out)?;
    }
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

fn kernel_json(kernel: &Kernel) -> Value {
    json!({
        "name": kernel.contract.name,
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
