//! Private arrays of scalars. Intel's vectoriser interleaves the items' copies of such an array. Where the optimiser
//! makes a choice between two addresses, it then reads another item's copy.

use std::collections::{BTreeSet, HashSet};

use crate::flow::bodies;
use crate::passes::draft::Draft;
use crate::program::Program;
use crate::tree::{
    DeclaratorId, Declared, ExprId, ExprKind, Initializer, ItemId, Meaning, Operand, Space,
    Storage, Suffix, Ty,
};

/// Makes each such array of these items the only row of an array of arrays, which that driver leaves alone.
/// The pointers of a copy are structs.
pub(crate) fn make_rows(
    draft: &mut Draft<'_>,
    program: &Program,
    items: &BTreeSet<ItemId>,
    is_copy: bool,
) {
    let is_interleaved = |own: &Declared| {
        let is_scalar = |ty: &Ty| {
            matches!(ty, Ty::Number(_, 1) | Ty::Bool) || (matches!(ty, Ty::Pointer(_)) && !is_copy)
        };
        own.storage == Storage::Block
            && own.space() == Space::Private
            && matches!(&own.ty.ty, Ty::Array(element, _) if is_scalar(&element.ty))
    };
    let mut rows = HashSet::new();
    for (item, body) in bodies(program, items) {
        let declarators = body.declarators.clone().map(DeclaratorId);
        let arrays = declarators.filter_map(|id| Some((id, program.typing.declared(id)?)));
        // A typedef with no length cannot be that of a row.
        let is_open = |id: DeclaratorId| {
            program.tree[id].is_plain()
                && program.typing.items[item.0]
                    .implied_lengths
                    .iter()
                    .any(|own| own.0 == id)
        };
        let arrays = arrays.filter(|&(id, own)| {
            program.tree[id].name.is_some() && is_interleaved(own) && !is_open(id)
        });
        for (id, own) in arrays {
            let (at, len) = (draft.token("[", &own.at), Some(draft.name(1, &own.at)));
            let (brace, declarator) = (draft.token("{", &own.at), &mut draft.tree[id]);
            let (qualifiers, innermost) = (Vec::new(), declarator.layers.len() - 1);
            (declarator.layers[innermost].suffixes).insert(
                0,
                Suffix::Array {
                    at,
                    qualifiers,
                    len,
                },
            );
            declarator.initializer = (declarator.initializer.take())
                .map(|row| Initializer::List(brace, vec![(Vec::new(), row)]));
            rows.insert(id);
        }
    }
    // Only the variable has the alignment of its attributes.
    let measured = draft.tree.exprs.iter().filter_map(|expr| match expr.kind {
        ExprKind::Measure(Operand::Value(value)) => Some(draft.tree.without_parens(value)),
        _ => None,
    });
    let measured: HashSet<ExprId> = measured.collect();
    // The check pass's own text has only the address and the size of a variable, which stay the same.
    for id in (0..draft.tree.exprs.len())
        .map(ExprId)
        .filter(|_| !rows.is_empty())
    {
        let near = draft.tree[id].at;
        if let (ExprKind::Name, Some(&Meaning::Variable(variable))) = (
            &draft.tree[id].kind,
            draft.typed(id).map(|typed| &typed.meaning),
        ) && rows.contains(&variable)
            && !measured.contains(&id)
            && program.tree[variable]
                .name
                .is_some_and(|name| name.sym == near.sym)
        {
            let (whole, first) = (draft.relocate(id), draft.name(0, &near));
            draft.tree[id].kind = ExprKind::Index(whole, first);
        }
    }
}
