//! The walk over statements, in which variables start as zero.

use super::definer::Definer;
use crate::text::Token;
use crate::tree::{
    Code, Constant, DeclarationId, DeclaratorId, ExprKind, Initializer, ItemId, ItemKind, Space,
    Specifier, StatementId, StatementKind, Storage, Ty,
};

impl Definer<'_, '_> {
    /// Rewrites one item.
    pub(crate) fn item(&mut self, item: ItemId) {
        match self.draft.tree[item].kind.clone() {
            ItemKind::Declaration(declaration) => self.declaration(declaration),
            ItemKind::Function(head, Some(body)) => {
                let tree = &self.draft.tree;
                let params = tree[tree.sole(head)].parameters();
                let params = params.map(|own| own.list.clone()).unwrap_or_default();
                let variables = params.iter().map(|&param| tree.sole(param)).collect();
                let own = self.draft.typing.declared(tree.sole(head));
                let kernel = own.filter(|own| self.uses.kernels.contains(&own.at.sym));
                if let Some(kernel) = kernel {
                    self.open(&kernel.at, variables, body.block);
                    self.repeat_group_sizes(item, head, &kernel.at);
                }
                for param in params {
                    self.unrestrict(param);
                    self.drop_excess_alignment(param);
                    if kernel.is_some() {
                        self.spell_out_object(param);
                    }
                }
                if kernel.is_some() {
                    self.copy_changed_structs(head, body.block);
                }
                self.inline_unaligned(head);
                self.statement(body.block);
                self.end_with_return(head, body.block);
                self.end_memory_together(head, body.block);
            }
            _ => {}
        }
    }

    /// Gives a kernel's definition the sizes that its prototypes ask for. A copy under another name would lose them.
    fn repeat_group_sizes(&mut self, item: ItemId, head: DeclarationId, name: &Token) {
        let typing = self.draft.typing;
        for &earlier in typing.declared_by.get(name.sym)[0]
            .iter()
            .filter(|&&own| own < item)
        {
            let ItemKind::Declaration(prototypes) = self.draft.tree[earlier].kind else {
                continue;
            };
            let all = self.draft.tree[prototypes].declarators.clone();
            let all = all.into_iter().filter_map(|id| typing.declared(id));
            for own in all.filter(|own| own.at.sym == name.sym) {
                let group = own
                    .attributes
                    .work_group
                    .iter()
                    .map(|sizes| ("reqd_work_group_size", &sizes[..]));
                let sub_groups = own
                    .attributes
                    .sub_groups
                    .chunks(1)
                    .map(|size| ("intel_reqd_sub_group_size", size));
                for (attribute, sizes) in group.chain(sub_groups) {
                    let specifier =
                        Specifier::Attributes(self.draft.attribute(attribute, sizes, name));
                    self.draft.tree[head].specifiers.insert(0, specifier);
                }
            }
        }
    }

    /// Has a kernel's image or sampler be declared with no typedef. PoCL goes by the type's name, and takes any other for a buffer.
    fn spell_out_object(&mut self, param: DeclarationId) {
        let declared = self.draft.typing.declared(self.draft.tree.sole(param));
        if let Some(own) = declared.filter(|own| matches!(own.ty.ty, Ty::Image(..) | Ty::Sampler)) {
            let name = self
                .draft
                .token(&own.ty.ty.to_string(), &self.draft.tree[param].at.clone());
            self.draft.tree[param].specifiers = vec![Specifier::Named(name)];
        }
    }

    /// Gives each item its own copy of a struct that a kernel gets by value and may change.
    /// PoCL has the items of a group share the parameter, unless it can keep all of it in registers.
    fn copy_changed_structs(&mut self, head: DeclarationId, block: StatementId) {
        let (tree, typing) = (&self.draft.tree, self.draft.typing);
        let Some(parameters) = tree[tree.sole(head)].parameters() else {
            return;
        };
        let may_change = |id: &DeclaratorId| {
            (self.uses.addressed.contains(id) || self.uses.assigned.contains(id))
                && typing.declared(*id).is_some_and(|own| {
                    matches!(own.ty.ty, Ty::Record(_)) && !own.ty.qualifiers.is_const
                })
        };
        let params = parameters.list.iter().map(|&param| tree.sole(param));
        let changed: Vec<_> = params.filter(may_change).collect();
        let copies = changed.into_iter().filter_map(|id| self.copy_parameter(id));
        let copies = copies.collect();
        self.draft.prepend(block, copies);
    }

    pub(super) fn statement(&mut self, id: StatementId) {
        self.advised(id, &mut Vec::new());
    }

    /// Rewrites a statement that follows `earlier` in its block, whose last ones may be advice on it.
    fn advised(&mut self, id: StatementId, earlier: &mut Vec<StatementId>) {
        let id = self.advise_on_loop(id, earlier);
        let mut kind = std::mem::replace(&mut self.draft.tree[id].kind, StatementKind::Empty);
        match &mut kind {
            StatementKind::Declare(declaration) => self.declaration(*declaration),
            StatementKind::Block(statements, _) => {
                for inner in std::mem::take(statements) {
                    self.advised(inner, statements);
                    statements.push(inner);
                    self.keep_local_memory(inner, statements);
                }
            }
            kind => {
                if let StatementKind::Loop(looped) = kind {
                    self.keep_if_endless(looped);
                }
                let (values, statements) = kind.parts_mut();
                values
                    .into_iter()
                    .for_each(|value| *value = self.value(*value));
                statements
                    .into_iter()
                    .for_each(|statement| self.statement(*statement));
            }
        }
        self.draft.tree[id].kind = kind;
        self.hide_way_out(id);
    }

    fn declaration(&mut self, declaration: DeclarationId) {
        self.unrestrict(declaration);
        self.drop_excess_alignment(declaration);
        self.inline_unaligned(declaration);
        for id in self.draft.tree[declaration].declarators.clone() {
            let Some(declared) = self.draft.typing.declared(id) else {
                self.initializer(id);
                continue;
            };
            self.keep_alignment(id, &declared.at);
            let is_private =
                declared.storage == Storage::Block && declared.space() == Space::Private;
            if self.draft.tree[id].initializer.is_some() {
                // A `const` may stand where C wants a constant.
                let is_folded = match self.draft.tree[id].initializer {
                    Some(Initializer::Single(value)) => {
                        declared.ty.qualifiers.is_const
                            && self
                                .draft
                                .typed(value)
                                .is_some_and(|typed| typed.constant != Constant::No)
                    }
                    _ => false,
                };
                let is_constant = !is_private || (is_folded && self.is_harmless(id));
                let outer = std::mem::replace(&mut self.is_constant, is_constant);
                self.initializer(id);
                self.is_constant = outer;
                if is_private && declared.ty.ty == Ty::Sampler {
                    self.part_after_initializer(id);
                }
            } else if is_private {
                self.draft.tree[id].initializer = Some(match declared.ty.ty {
                    Ty::Array(..) | Ty::Record(_) => {
                        Initializer::List(self.draft.token("{", &declared.at), Vec::new())
                    }
                    _ => Initializer::Single(self.draft.name("0", &declared.at)),
                });
            }
        }
    }

    /// Whether an initializer loads nothing and divides no integers, so that it can stay a constant.
    fn is_harmless(&self, variable: DeclaratorId) -> bool {
        let tree = &self.draft.tree;
        tree.exprs_within(Code::Variable(variable))
            .all(|id| match tree[id].kind {
                ExprKind::Binary(op, _, right) => self
                    .number(id)
                    .is_none_or(|ty| !self.may_trap(id, op, right, ty)),
                ExprKind::Index(..) | ExprKind::Member { .. } | ExprKind::Deref(_) => false,
                _ => true,
            })
    }

    pub(super) fn initializer(&mut self, id: DeclaratorId) {
        let mut initializer = self.draft.tree[id].initializer.take();
        let is_unaligned = matches!(initializer, Some(Initializer::List(..)))
            && (self.draft.typing.declared(id)).is_some_and(|own| own.ty.contents().has_unaligned);
        for value in initializer.iter_mut().flat_map(Initializer::values_mut) {
            let new = self.value(*value);
            *value = if is_unaligned {
                self.by_way_of_variable(*value, new)
            } else {
                new
            };
        }
        self.draft.tree[id].initializer = initializer;
    }
}
