//! What compilers may read differently. The driver's text states it as the proof took it.

use crate::passes::draft::Draft;
use crate::tree::{DeclarationId, ItemId, Specifier, Suffix, Word};

/// Writes `signed char` as `char`. Clang keeps the two apart, and has no built-in function for the first, so it takes those for `int`.
pub(crate) fn unify_chars(draft: &mut Draft<'_>) {
    for id in (0..draft.tree.declarations.len()).map(DeclarationId) {
        let mut specifiers = std::mem::take(&mut draft.tree[id].specifiers);
        let says = |own: &Specifier, text| matches!(own, Specifier::Word(Word::Integer, word) if draft.text(word) == text);
        if specifiers.iter().any(|own| says(own, "char")) {
            specifiers.retain(|own| !says(own, "signed"));
        }
        draft.tree[id].specifiers = specifiers;
    }
}

/// Gives an item's arrays the lengths that their initializers imply, its disputed constants their types, and spells out what else is in doubt.
pub(crate) fn state_readings(draft: &mut Draft<'_>, item: ItemId) {
    let typing = draft.typing;
    let facts = &typing.items[item.0];
    for &(id, count) in &facts.implied_lengths {
        let Some(&mut Suffix::Array { at, .. }) = draft.tree[id].outermost_suffix_mut() else {
            continue;
        };
        let count = draft.name(count, &at);
        if let Some(Suffix::Array { len, .. }) = draft.tree[id].outermost_suffix_mut() {
            *len = Some(count);
        }
    }
    for &id in &facts.disputed_constants {
        let (near, written) = (draft.tree[id].at, draft.relocate(id));
        let cast = draft.cast(&typing[id].ty.to_string(), written, &near);
        draft.replace(id, cast);
    }
    for (id, text) in &facts.spelled_out {
        let near = draft.tree[*id].at;
        let plain = draft.name(text, &near);
        draft.tree[*id] = draft.tree[plain].clone();
    }
}
