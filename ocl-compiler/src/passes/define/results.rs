//! What functions return: its type, and zero where a `return` is missing.

use super::definer::Definer;
use crate::text::Token;
use crate::tree::{
    DeclarationId, DeclaratorId, Layer, Node, Specifier, StatementId, StatementKind, Ty, Word,
};

impl Definer<'_, '_> {
    pub(super) fn end_with_return(&mut self, head: DeclarationId, block: StatementId) {
        let declared = self.draft.typing.declared(self.draft.tree.sole(head));
        let (Some(Ty::Function(signature)), StatementKind::Block(statements, end)) =
            (declared.map(|own| &own.ty.ty), &self.draft.tree[block].kind)
        else {
            return;
        };
        let returns =
            |&last: &StatementId| matches!(self.draft.tree[last].kind, StatementKind::Return(_));
        if signature.result.ty == Ty::Void || statements.last().is_some_and(returns) {
            return;
        }
        let (near, mut zero) = (*end, "0");
        if let Ty::Record(_) = signature.result.ty {
            let start = self.draft.tree[block].at;
            let first = self.name_result("ocl_ext_unset", head, &start);
            self.draft.prepend(block, first);
            zero = "(ocl_ext_unset){}";
        }
        let zero = self.draft.name(zero, &near);
        let last = (self.draft).statement("return", &near, StatementKind::Return(Some(zero)));
        self.draft.edit_block(block, |_, all| all.push(last));
    }

    /// The first statements of a function that has a typedef for what it returns.
    pub(super) fn name_result(
        &mut self,
        name: &str,
        head: DeclarationId,
        near: &Token,
    ) -> Vec<StatementId> {
        let tag = self.draft.token(&format!("ocl_ext_tag{}", head.0), near);
        for specifier in &mut self.draft.tree[head].specifiers {
            if let Specifier::Tagged(tagged) = specifier {
                tagged.tag.get_or_insert(tag);
            }
        }
        let mut specifiers = self.draft.tree[head].specifiers.clone();
        specifiers.retain(|specifier| match specifier {
            Specifier::Word(word, _) => !matches!(word, Word::Static | Word::Extern | Word::Inline),
            other => !matches!(other, Specifier::Attributes(_)),
        });
        specifiers.iter_mut().for_each(Specifier::forget_definition);
        let tree = &self.draft.tree;
        let mut function = tree[tree.sole(head)].clone();
        let hides_type = |&id: &DeclaratorId| {
            let name = tree[id].name.map(|own| own.sym);
            (specifiers.iter())
                .any(|each| matches!(each, Specifier::Named(ty) if Some(ty.sym) == name))
        };
        let params = function.parameters().into_iter().flat_map(|own| &own.list);
        let hiding = params.map(|&param| tree.sole(param)).find(hides_type);

        function.drop_parameters();
        for Layer { before, after, .. } in &mut function.layers {
            (*before, *after) = (Vec::new(), Vec::new());
        }
        function.name = Some(self.draft.token(name, near));
        let typedef = self.draft.declaration("typedef", "", None, near);
        self.draft.tree[typedef].specifiers.extend(specifiers);
        self.draft.tree[typedef].declarators = vec![function.add_to(&mut self.draft.tree)];
        let mut first = vec![(self.draft).statement("", near, StatementKind::Declare(typedef))];
        first.extend(hiding.and_then(|param| self.copy_parameter(param)));
        first
    }

    /// Gives a parameter another name, and returns the declaration of a copy that has its old one.
    pub(super) fn copy_parameter(&mut self, id: DeclaratorId) -> Option<StatementId> {
        let name = self.draft.tree[id].name?;
        let given = self.draft.prefixed("ocl_ext_given_", &name);
        self.draft.tree[id].name = Some(given);
        let (own, given) = (self.draft.text(&name), self.draft.text(&given));
        let text = format!("__typeof__({given}) {own} = {given}");
        Some(self.draft.line(&text, &name))
    }
}
