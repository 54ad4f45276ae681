//! Private scalars and vectors that ask for more alignment than their size. PoCL puts the items' copies side by
//! side, and then vectorises across them with instructions that need the alignment.

use super::definer::Definer;
use crate::flow::has_excess_alignment;
use crate::tree::{Attribute, Attributes, DeclarationId, DeclaratorId, Specifier};

impl Definer<'_, '_> {
    /// Aligns those variables of a declaration to their size. No access within one can need more.
    pub(super) fn drop_excess_alignment(&mut self, declaration: DeclarationId) {
        let (tree, typing, symbols) =
            (&mut self.draft.tree, self.draft.typing, &self.draft.symbols);
        let has_excess = |id: &DeclaratorId| typing.declared(*id).is_some_and(has_excess_alignment);
        let declarators = tree[declaration].declarators.clone();
        if !declarators.iter().any(has_excess) {
            return;
        }
        let strip = |attributes: &mut Attributes| {
            (attributes.list)
                .retain(|each| Attribute::plain(symbols.text(each.name.sym)) != "aligned");
        };
        attributes_of(&mut tree[declaration].specifiers).for_each(strip);
        for id in declarators.iter().copied().filter(has_excess) {
            for layer in &mut tree[id].layers {
                let qualifiers = layer
                    .pointers
                    .iter_mut()
                    .flat_map(|(_, own)| attributes_of(own));
                qualifiers
                    .chain(&mut layer.before)
                    .chain(&mut layer.after)
                    .for_each(strip);
            }
        }
        // The others may have had theirs from the specifiers, and a typedef may give less than the size.
        for id in declarators {
            let Some(own) = typing.declared(id) else {
                continue;
            };
            let align = if has_excess(&id) {
                Some(own.ty.ty.align())
            } else {
                own.attributes.aligned
            };
            if let Some(align) = align {
                self.draft.align(id, align, &own.at);
            }
        }
    }
}

fn attributes_of(specifiers: &mut [Specifier]) -> impl Iterator<Item = &mut Attributes> {
    specifiers
        .iter_mut()
        .filter_map(|specifier| match specifier {
            Specifier::Attributes(attributes) => Some(attributes),
            _ => None,
        })
}
