//! Private variables that PoCL 3 may leave less aligned than their accesses take them to be.
//!
//! Its LLVM may let a variable stand in for the source of a copy into it, and give it that source's alignment. And where it
//! splits one into scalars that stay in memory, each keeps the alignment of the whole, but the items' copies lie side by side.
//! It does neither with an address that is hidden. No loop becomes such a copy, since PoCL builds with `-fno-builtin`.

use std::collections::{BTreeSet, HashSet};

use super::places::{can_be_aligned, named_by, root_variable};
use super::sharing::bodies;
use super::uses::{Hidden, Uses, may_be_private};
use crate::program::Program;
use crate::text::Problem;
use crate::tree::{Code, DeclaratorId, ExprId, ExprKind, ItemId, Meaning, Space, Ty};

/// The least alignment that an instruction of a CPU relies on. Clang also gives it to arrays, unasked.
const VECTOR: usize = 16;

/// The alignment of a private array that clang would raise, and that an attribute can keep as it is.
pub(crate) fn kept_alignment(program: &Program, variable: DeclaratorId) -> Option<usize> {
    let own = program.typing.declared(variable)?;
    let is_raised = own.ty.ty.is_array() && own.ty.ty.size() >= VECTOR && own.align() < VECTOR;
    (is_raised && own.space() == Space::Private && can_be_aligned(program, variable))
        .then(|| own.align())
}

/// The greatest alignment that a compiler may give a variable, if that is a private array, struct or number.
/// It raises that of any which is accessed as a wider type, to suit that type.
fn slot_alignment(program: &Program, uses: &Uses, variable: DeclaratorId) -> usize {
    let declared = program.typing.declared(variable);
    let is_punned =
        (uses.puns_private || uses.cast_alignment >= VECTOR) && uses.addressed.contains(&variable);
    (declared.filter(|own| own.space() == Space::Private)).map_or(0, |own| match &own.ty.ty {
        ty @ (Ty::Array(..) | Ty::Record(_))
            if ty.size() >= VECTOR && (is_punned || ty.contents().has_unaligned) =>
        {
            usize::MAX
        }
        Ty::Array(..) if !can_be_aligned(program, variable) => own.align().max(VECTOR),
        Ty::Array(..) | Ty::Record(_) => own.align(),
        ty @ Ty::Number(..) => ty.align(),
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

/// The sources of copies into a more aligned variable. Where a struct is taken from a packed one, any copy of it is such a copy.
/// The packed ones are then hidden, since the fault needs a source that an earlier copy has realigned.
fn realigning_copies(program: &Program, uses: &Uses, items: &BTreeSet<ItemId>) -> Vec<ExprId> {
    let (tree, typing, mut sources) = (&program.tree, &program.typing, Vec::new());
    let exprs = || bodies(program, items).flat_map(|(_, body)| body.exprs.clone().map(ExprId));
    let variables = (0..tree.declarators.len()).map(DeclaratorId);
    let most = variables
        .map(|own| slot_alignment(program, uses, own))
        .max();
    let mut copy = |source: ExprId, slot: usize| {
        if slot >= VECTOR && slot > typing[source].ty.align() {
            sources.push(source);
        }
    };
    for id in
        bodies(program, items).flat_map(|(_, body)| body.declarators.clone().map(DeclaratorId))
    {
        let values = (tree.children(Code::Variable(id)).into_iter()).filter_map(Code::expr);
        values.for_each(|value| copy(value, slot_alignment(program, uses, id)));
    }
    for id in exprs() {
        if let ExprKind::Assign(None, target, source) = tree[id].kind
            && (typing[target].place).is_some_and(|place| may_be_private(place.space))
        {
            let root = root_variable(tree, typing, target);
            let slot = root.map(|own| slot_alignment(program, uses, own)).or(most);
            copy(source, slot.unwrap_or(0));
        }
    }
    if exprs().any(|id| is_loose_struct(program, id)) {
        sources.extend(exprs().filter(|&id| typing[id].ty.contents().has_unaligned));
    }
    sources.retain(|&id| matches!(typing[id].ty, Ty::Record(_)));
    sources
}

/// Whether a variable may be more aligned than some part of it is large. A cast makes any lane a part.
fn may_be_split(program: &Program, uses: &Uses, variable: DeclaratorId) -> bool {
    let slot = slot_alignment(program, uses, variable);
    let is_cast = uses.casts_private && uses.addressed.contains(&variable);
    let declared = program.typing.declared(variable);
    (slot >= VECTOR && is_cast) || declared.is_some_and(|own| has_smaller_part(&own.ty.ty, slot))
}

fn has_smaller_part(ty: &Ty, align: usize) -> bool {
    align >= VECTOR && ty.contents().part_sizes.trailing_zeros() < align.ilog2()
}

/// What to hide in these items. Too many forms keep a part in memory for the source to show that none does.
pub(crate) fn overaligned_slots(
    program: &Program,
    uses: &Uses,
    items: &BTreeSet<ItemId>,
) -> Hidden {
    let named =
        bodies(program, items).flat_map(|(_, body)| &program.typing.exprs[body.exprs.clone()]);
    let variables = named.filter_map(|typed| match typed.meaning {
        Meaning::Variable(own) if may_be_split(program, uses, own) => Some(own),
        _ => None,
    });
    Hidden {
        values: realigning_copies(program, uses, items)
            .into_iter()
            .collect(),
        variables: variables.collect(),
    }
}

/// A whole struct of these items that is `volatile` and has such a part, if they also hold one that has in a value with no name.
/// A copy to or from `volatile` memory keeps the parts of that value in memory, and it has no address to hide.
pub(crate) fn volatile_temporary(program: &Program, items: &BTreeSet<ItemId>) -> Option<Problem> {
    let (tree, typing) = (&program.tree, &program.typing);
    let exprs = || bodies(program, items).flat_map(|(_, body)| body.exprs.clone().map(ExprId));
    let is_uneven = |id: &ExprId| {
        let ty = &typing[*id].ty;
        matches!(ty, Ty::Record(_)) && has_smaller_part(ty, ty.align())
    };
    let is_value = |id: &ExprId| {
        let kind = &tree[tree.without_parens(*id)].kind;
        matches!(
            kind,
            ExprKind::Call(..)
                | ExprKind::Select(..)
                | ExprKind::Compound(_)
                | ExprKind::Block(_)
                | ExprKind::Comma(..)
        )
    };
    let (mut unread, mut has_temporary) = (HashSet::new(), false);
    for id in exprs() {
        if let ExprKind::Call(_, arguments) = &tree[id].kind {
            has_temporary |= arguments.iter().any(is_uneven);
        }
        let whole = named_by(tree, typing, id);
        let is_assignment = |&own: &ExprId| matches!(tree[own].kind, ExprKind::Assign(..));
        has_temporary |= (is_uneven(&id) && is_value(&id))
            || whole.filter(is_uneven).as_ref().is_some_and(is_assignment);
        unread.extend(whole.filter(|own| !is_value(own)));
    }
    let is_volatile = |id: &ExprId| {
        typing[*id].ty.contents().has_volatile
            || typing[*id].place.is_some_and(|own| own.is_volatile)
    };
    let copied = exprs()
        .find(|id| has_temporary && is_uneven(id) && is_volatile(id) && !unread.contains(id))?;
    let message = "this version of PoCL may misalign a temporary copy of a `volatile` struct that has a vector beside smaller members";
    Some(Problem::at(&tree.token_of(copied), message).note("copy it member by member"))
}
