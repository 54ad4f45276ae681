//! The variables that are not private. A CPU's driver crashes where they are too large, or too many.

use std::collections::BTreeSet;

use super::sharing::{bodies, parameters};
use crate::program::Program;
use crate::text::Problem;
use crate::tree::{DeclaratorId, Declared, ItemId, Space, Storage};

/// The most bytes that those of one program may have. Drivers count `local` memory in 32 bits, and link the rest within 2 GiB.
const MAX_BYTES: usize = 256 << 20;

/// The most `local` variables and arguments of one kernel. PoCL aligns each to 128 bytes, and has room for so many gaps.
const MAX_LOCAL: usize = 1024;

/// Names the variable with which a program passes the limit of bytes.
pub(crate) fn oversized_statics(program: &Program) -> Option<Problem> {
    let (mut bytes, variables) = (0, program.typing.declarators.iter().flatten());
    let mut statics =
        variables.filter(|own| own.storage != Storage::None && own.space() != Space::Private);
    let last = statics.find(|own| {
        bytes += own.ty.ty.size().max(own.align()).min(MAX_BYTES + 1);
        bytes > MAX_BYTES
    })?;
    let message = format!(
        "with this, the program's `local`, `constant` and `global` variables take more than {} MiB",
        MAX_BYTES >> 20
    );
    Some(Problem::at(&last.at, message).note("pass a buffer in its place"))
}

/// Names the variable with which a kernel that reaches these items has too many in `local` memory.
pub(crate) fn excess_local(
    program: &Program,
    kernel: ItemId,
    reached: &BTreeSet<ItemId>,
) -> Option<Problem> {
    let declared = |id| program.typing.declared(id);
    let points_to_local = |own: &&Declared| {
        (own.ty.ty.pointee()).is_some_and(|pointee| pointee.qualifiers.space == Some(Space::Local))
    };
    let arguments = parameters(program, kernel)
        .into_iter()
        .filter_map(declared)
        .filter(points_to_local);
    let variables = bodies(program, reached)
        .flat_map(|(_, body)| body.declarators.clone().map(DeclaratorId))
        .filter_map(declared)
        .filter(|own| own.storage == Storage::Block && own.space() == Space::Local);
    let excess = arguments.chain(variables).nth(MAX_LOCAL)?;
    let message =
        format!("with this, the kernel has more than {MAX_LOCAL} `local` variables and arguments");
    Some(Problem::at(&excess.at, message).note("join some in an array or a struct"))
}
