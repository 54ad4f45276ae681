//! Addresses that become numbers. A compiler takes their low bits for zeros as far as it believes them aligned,
//! and drops the guards and masks on them, but a CPU's driver may align memory less than it believes.

use crate::contract::Binary;
use crate::program::Program;
use crate::tree::{ExprId, ExprKind, Space, Storage, Ty, Type};

/// The greatest alignment of a type that every driver gives to every variable and argument.
const SURE: usize = 64;

/// Whether a program declares anything, or a pointer to anything, whose alignment is greater, or is set by an attribute.
pub(super) fn overstates_alignment(program: &Program) -> bool {
    let is_doubtful = |ty: &Type| ty.align.is_some() || ty.ty.align() > SURE;
    let mut declared = program.typing.declarators.iter().flatten();
    declared.any(|own| {
        own.attributes.aligned.is_some()
            || is_doubtful(&own.ty)
            || own.ty.ty.pointee().is_some_and(is_doubtful)
    })
}

/// The pointers of which an expression makes a number: itself, or some of its operands.
pub(super) fn numbered_by(program: &Program, id: ExprId) -> Vec<ExprId> {
    let (tree, typing) = (&program.tree, &program.typing);
    let mut found = match &tree[id].kind {
        _ if typing[id].ty.as_number().is_none() => Vec::new(),
        &ExprKind::Binary(Binary::Sub, a, b) => vec![a, b],
        &ExprKind::Assign(Some(_), _, value) => vec![value],
        ExprKind::Vector(_, values) => values.clone(),
        _ => Vec::new(),
    };
    found.extend(matches!(typing.conversions.get(&id), Some(Ty::Number(..))).then_some(id));
    found.retain(|&each| typing[each].ty.pointee().is_some());
    found
}

/// The operands of a comparison of two pointers, neither of which is null.
pub(super) fn compared_by(program: &Program, id: ExprId) -> Vec<ExprId> {
    let is_address = |own: ExprId| {
        let typed = &program.typing[own];
        typed.ty.pointee().is_some() && !typed.is_null()
    };
    match program.tree[id].kind {
        ExprKind::Binary(op, a, b) if op.is_comparison() && is_address(a) && is_address(b) => {
            vec![a, b]
        }
        _ => Vec::new(),
    }
}

pub(super) fn has_global_variables(program: &Program) -> bool {
    let mut declared = program.typing.declarators.iter().flatten();
    declared.any(|own| own.storage != Storage::None && own.space() == Space::Global)
}

/// Whether a pointer that may lead into a variable is converted to a number. If that equals the number of another
/// variable's end, an optimiser may put the one pointer for the other, and take what it reads for undefined.
pub(super) fn is_numbered_variable(program: &Program, id: ExprId, has_globals: bool) -> bool {
    let typing = &program.typing;
    let is_buffer = |own: &Type| own.qualifiers.space == Some(Space::Global) && !has_globals;
    matches!(typing.conversions.get(&id), Some(Ty::Number(..)))
        && typing[id].ty.pointee().is_some_and(|own| !is_buffer(own))
}
