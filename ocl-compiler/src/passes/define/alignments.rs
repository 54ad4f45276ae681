//! Alignments that drivers get wrong.
//!
//! PoCL puts the items' copies of a private scalar or vector side by side, whatever it asks for, and then vectorises across
//! them with instructions that need the alignment. NVIDIA's calls move each member of a struct as if it were aligned.

use super::definer::Definer;
use crate::flow::has_excess_alignment;
use crate::rounding::{IS_NVIDIA, IS_POCL_3};
use crate::text::Token;
use crate::tree::{Attribute, Attributes, DeclarationId, DeclaratorId, ExprId, Specifier, Ty};

impl Definer<'_, '_> {
    /// Keeps clang from raising the alignment of an array on PoCL 3.
    pub(super) fn keep_alignment(&mut self, variable: DeclaratorId, near: &Token) {
        if let Some(&align) = self.hazards.kept_alignments.get(&variable) {
            let name = self.support.need("OCL_EXT_KEEP_ALIGNMENT", |_| {
                format!("#if {IS_POCL_3}\n#define $(n) __aligned__(n)\n#else\n#define $(n)\n#endif")
            });
            let attribute = self.draft.attribute(&name, &[align], near);
            self.draft.tree[variable].layers[0].after.push(attribute);
        }
    }

    /// Aligns those variables of a declaration to their size. No access within one can need more.
    pub(super) fn drop_excess_alignment(&mut self, declaration: DeclarationId) {
        let typing = self.draft.typing;
        let has_excess = |id: &DeclaratorId| typing.declared(*id).is_some_and(has_excess_alignment);
        let declarators = self.draft.tree[declaration].declarators.clone();
        if !declarators.iter().any(has_excess) {
            return;
        }
        self.drop_attribute("aligned", declaration, has_excess);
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

    /// Has NVIDIA's driver inline the functions of a declaration that take or return a struct with an unaligned member.
    pub(super) fn inline_unaligned(&mut self, declaration: DeclarationId) {
        let typing = self.draft.typing;
        let passes_one = |id: &DeclaratorId| match typing.declared(*id).map(|own| &own.ty.ty) {
            Some(Ty::Function(own)) => (own.params.iter().chain([&own.result]))
                .any(|each| each.ty.contents().has_unaligned),
            _ => false,
        };
        let all = self.draft.tree[declaration].declarators.clone();
        for id in all.into_iter().filter(passes_one) {
            self.drop_attribute("noinline", declaration, |own| *own == id);
            let name = self.support.need("OCL_EXT_INLINED", |_| {
                format!("#if {IS_NVIDIA}\n#define $ __always_inline__\n#else\n#define $\n#endif")
            });
            let near = self.draft.tree[declaration].at;
            let inlined = self.draft.attribute(&name, &[], &near);
            (self.draft.tree[declaration].specifiers).insert(0, Specifier::Attributes(inlined));
        }
    }

    /// What stands for `value`, which was written as `id` and initialises a part of a variable with an unaligned member.
    /// Clang would have a call write its struct straight to that place, which the callee takes to be aligned.
    pub(super) fn by_way_of_variable(&mut self, id: ExprId, value: ExprId) -> ExprId {
        if !matches!(self.ty(id), Some(Ty::Record(_))) || self.is_constant {
            return value;
        }
        self.draft.held(value, None)
    }

    /// Takes an attribute from the specifiers of a declaration, and from some of its declarators.
    fn drop_attribute(
        &mut self,
        name: &str,
        declaration: DeclarationId,
        is_meant: impl Fn(&DeclaratorId) -> bool,
    ) {
        let (tree, symbols) = (&mut self.draft.tree, &self.draft.symbols);
        let strip = |attributes: &mut Attributes| {
            (attributes.list).retain(|each| Attribute::plain(symbols.text(each.name.sym)) != name);
        };
        attributes_of(&mut tree[declaration].specifiers).for_each(strip);
        for id in tree[declaration]
            .declarators
            .clone()
            .into_iter()
            .filter(is_meant)
        {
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
