//! Pointers that are themselves `volatile`. PoCL 7 may store one at the address that it holds, and
//! not in its variable. Only private memory holds pointers, so nothing can tell that the word is gone.

use crate::passes::draft::Draft;
use crate::tree::{DeclarationId, Specifier, Ty, Word};

/// Takes `volatile` from every pointer, and from every struct that holds one.
pub(crate) fn drop_volatile_of_pointers(draft: &mut Draft<'_>) {
    let is_kept = |specifier: &Specifier| !matches!(specifier, Specifier::Word(Word::Volatile, _));
    for id in (0..draft.tree.declarations.len()).map(DeclarationId) {
        if specified(draft, id).is_some_and(|ty| ty.contents().has_pointer) {
            draft.tree[id].specifiers.retain(is_kept);
        }
    }
    let layers = draft
        .tree
        .declarators
        .iter_mut()
        .flat_map(|each| &mut each.layers);
    for (_, qualifiers) in layers.flat_map(|layer| &mut layer.pointers) {
        qualifiers.retain(is_kept);
    }
}

/// The type that the specifiers of a declaration name.
fn specified<'p>(draft: &Draft<'p>, declaration: DeclarationId) -> Option<&'p Ty> {
    let &id = draft.tree[declaration].declarators.first()?;
    let declared = draft.typing.declarators.get(id.0)?.as_ref()?;
    let layers = draft.tree[id].layers.iter();
    let depth: usize = layers
        .map(|layer| layer.pointers.len() + layer.suffixes.len())
        .sum();
    (0..depth).try_fold(&declared.ty.ty, |ty, _| match ty {
        Ty::Function(signature) => Some(&signature.result.ty),
        _ => ty.pointee().map(|pointee| &pointee.ty),
    })
}
