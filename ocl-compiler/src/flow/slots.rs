//! Copies of a struct into a private variable that is more aligned than the struct. LLVM 15 may let such a variable stand in for
//! the copy's source, and give it the source's alignment, while its accesses still rely on its own. It does so only if it sees that source.

use std::collections::BTreeSet;

use super::places::root_variable;
use super::sharing::bodies;
use super::uses::may_be_private;
use crate::program::Program;
use crate::tree::{Code, DeclaratorId, ExprId, ExprKind, ItemId, Space, Ty};

/// The least alignment that an instruction of a CPU relies on. Clang also gives it to arrays, unasked.
const VECTOR: usize = 16;

/// The alignment that a compiler gives a variable, if that is a private array or struct.
fn slot_alignment(program: &Program, variable: DeclaratorId) -> usize {
    let declared = program.typing.declared(variable);
    (declared.filter(|own| own.space() == Space::Private)).map_or(0, |own| match own.ty.ty {
        Ty::Array(..) => own.align().max(VECTOR),
        Ty::Record(_) => own.align(),
        _ => 0,
    })
}

/// Whether an expression names a member that holds a struct, which may be less aligned there than its type is.
fn is_loose_struct(program: &Program, id: ExprId) -> bool {
    let ExprKind::Member { whole, .. } = program.tree[id].kind else {
        return false;
    };
    let (own, whole) = (program.typing[id].ty.element(), &program.typing[whole].ty);
    let whole = whole.pointee().map_or(whole, |pointee| &pointee.ty);
    matches!(own, Ty::Record(_)) && own.align() >= VECTOR && whole.contents().has_unaligned
}

/// The sources of those copies. Where a struct is taken from a packed one, any copy of it is such a copy.
/// The packed ones are then hidden, since the fault needs a source that an earlier copy has realigned.
pub(crate) fn realigning_copies(program: &Program, items: &BTreeSet<ItemId>) -> Vec<ExprId> {
    let (tree, typing, mut sources) = (&program.tree, &program.typing, Vec::new());
    let exprs = || bodies(program, items).flat_map(|(_, body)| body.exprs.clone().map(ExprId));
    let variables = (0..tree.declarators.len()).map(DeclaratorId);
    let most = variables.map(|own| slot_alignment(program, own)).max();
    let mut copy = |source: ExprId, slot: usize| {
        if slot >= VECTOR && slot > typing[source].ty.align() {
            sources.push(source);
        }
    };
    for id in
        bodies(program, items).flat_map(|(_, body)| body.declarators.clone().map(DeclaratorId))
    {
        let values = (tree.children(Code::Variable(id)).into_iter()).filter_map(Code::expr);
        values.for_each(|value| copy(value, slot_alignment(program, id)));
    }
    for id in exprs() {
        if let ExprKind::Assign(None, target, source) = tree[id].kind
            && (typing[target].place).is_some_and(|place| may_be_private(place.space))
        {
            let root = root_variable(tree, typing, target);
            let slot = root.map(|own| slot_alignment(program, own)).or(most);
            copy(source, slot.unwrap_or(0));
        }
    }
    if exprs().any(|id| is_loose_struct(program, id)) {
        sources.extend(exprs().filter(|&id| typing[id].ty.contents().has_unaligned));
    }
    sources.retain(|&id| matches!(typing[id].ty, Ty::Record(_)));
    sources
}
