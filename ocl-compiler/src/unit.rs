//! What the front end makes of one program.

use crate::contract::{Contract, ParamType, Question, Witnesses};
use crate::diagnostic::Diagnostic;

/// One program, read.
#[derive(Clone, Debug, Default)]
pub struct Unit {
    /// The wanted kernels that have no fault, in source order.
    pub kernels: Vec<Kernel>,
    /// The names of wanted kernels that a fault keeps out of `kernels`.
    pub broken: Vec<String>,
    /// Those of `broken` whose fault lies in the code that they reach.
    pub refusals: Vec<Refusal>,
    /// The values that [`Settings::constants`](crate::Settings) asked for.
    pub constants: Vec<Constant>,
    /// Every file that was read, and those that an include in a skipped branch names.
    pub files: Vec<ReadFile>,
    /// All that this reading assumed of the device. Where a device answers the same, its compiler
    /// sees the tokens and layouts that we saw.
    pub questions: Vec<Question>,
    /// What to give the driver, on a device that answers `questions` alike.
    pub driver: DriverText,
    /// Every fault, in source order.
    pub errors: Vec<Diagnostic>,
}

/// Why a kernel cannot be checked.
#[derive(Clone, Debug)]
pub struct Refusal {
    /// The kernel's name.
    pub kernel: String,
    /// What is wrong or needs `unsafe`, where and why, on one line.
    pub reason: String,
    /// Whether it is not OpenCL C, so that `unsafe` would not help.
    pub is_mistake: bool,
}

/// A file that belongs to a program.
#[derive(Clone, Debug)]
pub struct ReadFile {
    /// The path that [`Files`](crate::Files) knows it by.
    pub path: String,
}

/// A program as the driver gets it: `prelude`, `body` and `appendix`, joined.
#[derive(Clone, Debug, Default)]
pub struct DriverText {
    /// The macros that settings define.
    pub prelude: String,
    /// The user's text, with includes in place and `#line` directives that keep its positions.
    /// For a checked program it is printed from the tree, and has only what its kernels reach.
    pub body: String,
    /// The guard kernels; see [`Rounding::Guarded`](crate::contract::Rounding).
    pub appendix: String,
    /// The build options that the front end does not apply itself.
    pub options: String,
    /// Whether it has a checked kernel.
    pub is_checked: bool,
    /// Whether the driver may crash if it compiles every kernel, and not only those that launches go to.
    pub has_fragile_kernel: bool,
}

/// An integer that the source defines.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Constant {
    /// Its name.
    pub name: String,
    /// Its value.
    pub value: i128,
}

/// A kernel.
#[derive(Clone, Debug)]
pub struct Kernel {
    /// Its doc comment, without the markers.
    pub doc: String,
    /// Its head as OpenCL C on one line, with macros expanded.
    pub signature: String,
    /// Its parameters' types, in the order of [`Contract::params`].
    pub params: Vec<Parameter>,
    /// The name that makes it look at its work-group, such as `barrier`, if any does.
    pub group_reason: Option<String>,
    /// What a launch needs to know.
    pub contract: Contract,
    /// What tells whether a launch that fails its bounds is certainly wrong; see [`Testing::All`](crate::Testing).
    pub witnesses: Witnesses,
    /// For a checked kernel, each kind of variant.
    pub variants: Vec<VariantVerdict>,
}

/// Whether a kernel allows one kind of variant.
#[derive(Clone, Debug)]
pub struct VariantVerdict {
    /// `restrict`, `constants`, `batches`, `items` or `interior`.
    pub name: &'static str,
    /// Whether it does.
    pub is_allowed: bool,
    /// What it applies to, or why it is not allowed.
    pub detail: String,
}

/// A parameter's type, and where it was written.
#[derive(Clone, Debug)]
pub struct Parameter {
    /// Its type.
    pub ty: ParamType,
    /// `file:line`.
    pub location: String,
}
