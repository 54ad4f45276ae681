//! Private scalars and vectors that ask for more alignment than their size. PoCL puts the items' copies side by
//! side, and then vectorises across them with instructions that need the alignment.

use super::definer::Definer;
use crate::flow::has_excess_alignment;
use crate::tree::{Attribute, Attributes, DeclarationId, DeclaratorId, Specifier};

impl Definer<'_, '_> {
    /// Takes `aligned` from those variables of a declaration. No access within one can need it.
    pub(super) fn drop_excess_alignment(&mut self, declaration: DeclarationId) {
        let (tree, typing, symbols) =
            (&mut self.draft.tree, self.draft.typing, &self.draft.symbols);
        let has_excess = |id: &DeclaratorId| typing.declared(*id).is_some_and(has_excess_alignment);
        let declarators = tree[declaration].declarators.clone();
        if !declarators.iter().any(has_excess) {
            return;
        }
        let shared = take_attributes(&mut tree[declaration].specifiers);
        for id in declarators {
            let (mut own, layers) = (shared.clone(), &mut tree[id].layers);
            if has_excess(&id) {
                for layer in layers.iter_mut() {
                    own.extend(layer.before.drain(..).chain(layer.after.drain(..)));
                    for (_, qualifiers) in &mut layer.pointers {
                        own.extend(take_attributes(qualifiers));
                    }
                }
                for attributes in &mut own {
                    (attributes.list)
                        .retain(|each| Attribute::plain(symbols.text(each.name.sym)) != "aligned");
                }
            }
            layers[0].after.extend(own);
        }
    }
}

fn take_attributes(specifiers: &mut Vec<Specifier>) -> Vec<Attributes> {
    let mut taken = Vec::new();
    specifiers.retain(|specifier| match specifier {
        Specifier::Attributes(attributes) => {
            taken.push(attributes.clone());
            false
        }
        _ => true,
    });
    taken
}
