//! Addresses that become numbers. A compiler takes their low bits for zeros as far as it believes them aligned,
//! and drops the guards and masks on them, but a CPU's driver may align memory less than it believes.

use crate::contract::Binary;
use crate::program::Program;
use crate::tree::{Builtin, Declared, ExprId, ExprKind, Meaning, Ty};

/// The alignment that drivers give to arguments and variables.
const GIVEN: usize = 128;

/// What PoCL 3 gives to a private variable that lives across a barrier.
const GIVEN_ACROSS_BARRIER: usize = 64;

/// Whether a program declares anything, or a pointer to anything, with more alignment than it may get.
pub(super) fn overstates_alignment(program: &Program, has_barriers: bool) -> bool {
    let given = if has_barriers {
        GIVEN_ACROSS_BARRIER
    } else {
        GIVEN
    };
    let claimed = |own: &Declared| {
        let pointee = own
            .ty
            .ty
            .pointee()
            .map_or(1, |to| to.align.unwrap_or(1).max(to.ty.align()));
        own.align().max(own.ty.ty.align()).max(pointee)
    };
    (program.typing.declarators.iter().flatten()).any(|own| claimed(own) > given)
}

/// The pointers of which an expression makes a number: itself, or some of its operands.
pub(super) fn numbered_by(program: &Program, id: ExprId) -> Vec<ExprId> {
    let (tree, typing) = (&program.tree, &program.typing);
    let mut found = match (&tree[id].kind, &typing[id].meaning) {
        _ if typing[id].ty.as_number().is_none() => Vec::new(),
        (&ExprKind::Binary(Binary::Sub, a, b), _) => vec![a, b],
        (&ExprKind::Assign(Some(_), _, value), _) => vec![value],
        (ExprKind::Vector(_, values), _)
        | (ExprKind::Call(_, values), Meaning::Builtin(Builtin::Reinterpret, _)) => values.clone(),
        _ => Vec::new(),
    };
    found.extend(matches!(typing.conversions.get(&id), Some(Ty::Number(..))).then_some(id));
    found.retain(|&each| typing[each].ty.pointee().is_some());
    found
}
