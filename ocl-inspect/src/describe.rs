//! Kernels as text, for people.

use std::io::{self, Write};

use ocl_core_ext_compiler::{Kernel, Unit, VariantVerdict, rust};

use crate::reading::{Reading, Safety};
use crate::style::{BAD, GOOD, HEADING, STRONG, WARY};

pub(crate) fn program(
    out: &mut impl Write,
    reading: &Reading,
    label: Option<&str>,
) -> io::Result<()> {
    if let Some(label) = label {
        writeln!(out, "{HEADING}{label}{HEADING:#}\n")?;
    }
    for (kernel, safety) in reading.kernels() {
        describe(out, kernel, safety)?;
        if let Some(checked) = reading.checked(&kernel.contract.name) {
            variants(out, &checked.variants)?;
        }
        writeln!(out)?;
    }
    conclude(out, &reading.plain)?;
    // A kernel ends with an empty line, and a conclusion needs one before the next heading.
    let Unit {
        kernels, questions, ..
    } = &reading.plain;
    if label.is_some() && (kernels.is_empty() || !questions.is_empty()) {
        writeln!(out)?;
    }
    Ok(())
}

fn describe(out: &mut impl Write, kernel: &Kernel, safety: Safety<'_>) -> io::Result<()> {
    writeln!(out, "{STRONG}{}{STRONG:#}", kernel.signature)?;
    writeln!(out, "  call      {}", rust::call(kernel))?;
    writeln!(out, "  rounding  {}", rounding(kernel))?;
    writeln!(out, "  binding   {}", binding(safety))?;
    if !kernel.contract.extensions.is_empty() {
        writeln!(out, "  needs     {}", kernel.contract.extensions.join(", "))?;
    }
    Ok(())
}

fn variants(out: &mut impl Write, verdicts: &[VariantVerdict]) -> io::Result<()> {
    let labels = std::iter::once("variants").chain(std::iter::repeat(""));
    for (
        label,
        VariantVerdict {
            name,
            is_allowed,
            detail,
        },
    ) in labels.zip(verdicts)
    {
        write!(out, "  {label:8}  ")?;
        match (is_allowed, &**detail) {
            (true, "") => writeln!(out, "{GOOD}{name}{GOOD:#}")?,
            (true, _) => writeln!(out, "{GOOD}{name}{GOOD:#}: {detail}")?,
            (false, _) => writeln!(out, "no {name}, since {detail}")?,
        }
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

fn binding(safety: Safety<'_>) -> String {
    match safety {
        Safety::Proved => format!("{GOOD}needs no `unsafe`{GOOD:#}"),
        Safety::Checked => format!("{GOOD}needs no `unsafe`{GOOD:#}, and has tests on the device"),
        Safety::Unsafe(refusal) if refusal.is_mistake => {
            format!("{BAD}has a mistake{BAD:#}: {}", refusal.reason)
        }
        Safety::Unsafe(refusal) => format!("{WARY}needs `unsafe`{WARY:#}: {}", refusal.reason),
    }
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
