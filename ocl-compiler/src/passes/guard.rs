//! Guard kernels, which run a kernel on the range asked for and on no added item.
//!
//! Most test their id and call the user's kernel. Where that can tell the global size, the guard is a
//! copy of it, and each function on the way to the size has a copy that is given the true one.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::draft::Draft;
use crate::contract::{Contract, GUARD_PREFIX};
use crate::rounding::{CALLER, INSIDE, SIZE, SIZED_BUILTIN_PREFIX, SIZES, axes_macro};
use crate::text::{Symbol, Token};
use crate::tree::{
    Body, Builtin, Code, DeclarationId, DeclaratorId, Effects, ExprId, ExprKind, Id, ItemId,
    ItemKind, Meaning, Specifier, StatementKind, Typing, Word,
};

/// What the name of a function's copy starts with.
const COPY_PREFIX: &str = "ocl_ext_copy_";

/// How a guard is made.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Form {
    /// It calls the user's kernel where it can.
    Brief,
    /// It is a copy, for a variant to be made from.
    Copy,
    /// Its global ids come from the sizes too, since a thread may run several items.
    CopyWithIds,
}

/// Puts guards and copies in the place of their originals, and returns the items that those are.
/// `effects` are those of each item with all that it reaches.
pub(crate) fn guard(
    draft: &mut Draft<'_>,
    effects: &[Effects],
    kernels: &HashMap<Symbol, &Contract>,
    form: Form,
) -> BTreeSet<ItemId> {
    let typing = draft.typing;
    let mut guards = Guards {
        draft,
        typing,
        effects,
        kernels,
        form,
    };
    let (mut pending, mut copied, mut items): (Vec<Symbol>, _, _) = (
        kernels.keys().copied().collect(),
        HashSet::new(),
        BTreeSet::new(),
    );
    while let Some(name) = pending.pop() {
        let declaring = &typing.declared_by.get(name)[0];
        if !copied.insert(name) {
            continue;
        }
        for &item in declaring {
            let is_sized = guards.is_sized(name);
            let calls = typing.items[item.0]
                .uses
                .iter()
                .filter(|(used, is_tag)| is_sized && !is_tag && guards.is_sized(*used));
            pending.extend(calls.map(|(used, _)| *used));
            items.extend(
                (is_sized || matches!(guards.draft.tree[item].kind, ItemKind::Function(..)))
                    .then_some(item),
            );
        }
    }
    for &item in &items {
        match guards.draft.tree[item].kind.clone() {
            ItemKind::Function(head, Some(body)) => {
                let tree = &guards.draft.tree;
                let Some(name) = tree[tree.sole(head)].name else {
                    continue;
                };
                match kernels.get(&name.sym) {
                    Some(contract) if !guards.is_sized(name.sym) => {
                        guards.wrapper(item, head, body, contract)
                    }
                    contract => guards.copy(
                        head,
                        &body,
                        contract.map_or(3, |contract| contract.guarded_axes),
                    ),
                }
            }
            ItemKind::Declaration(prototypes) => {
                let mut own = std::mem::take(&mut guards.draft.tree[prototypes].declarators);
                own.retain(|&id| {
                    guards.draft.tree[id]
                        .name
                        .is_some_and(|name| copied.contains(&name.sym))
                        && guards.add_size(id)
                });
                guards.draft.tree[prototypes].declarators = own;
                guards.forget_definitions(prototypes);
            }
            _ => {}
        }
    }
    items
}

struct Guards<'a, 'p> {
    draft: &'a mut Draft<'p>,
    typing: &'p Typing,
    effects: &'a [Effects],
    kernels: &'a HashMap<Symbol, &'a Contract>,
    form: Form,
}

impl Guards<'_, '_> {
    /// Whether a name is that of a function whose copy is given the sizes.
    fn is_sized(&self, name: Symbol) -> bool {
        let items = self
            .typing
            .declared_by
            .get(name)
            .first()
            .and_then(|items| items.last());
        let has_copy = |effects: Effects| match self.form {
            Form::Brief => effects.global_size,
            _ if self.kernels.contains_key(&name) => true,
            Form::Copy => effects.global_size,
            Form::CopyWithIds => effects.global_size || effects.axes > 0,
        };
        items.is_some_and(|item| has_copy(self.effects[item.0]))
    }

    fn renamed(&mut self, name: &Token) -> Token {
        self.draft.prefixed(
            if self.kernels.contains_key(&name.sym) {
                GUARD_PREFIX
            } else {
                COPY_PREFIX
            },
            name,
        )
    }

    /// Gives a function the name of its copy and the size as a last parameter. False if it is no function.
    fn add_size(&mut self, id: DeclaratorId) -> bool {
        let (Some(name), Some(parameters)) =
            (self.draft.tree[id].name, self.draft.tree[id].parameters())
        else {
            return false;
        };
        let near = parameters
            .list
            .last()
            .map_or(name, |&last| self.draft.tree[last].at);
        let (size, renamed) = (
            self.draft.declaration(SIZES, SIZE, None, &near),
            self.renamed(&name),
        );
        let declarator = &mut self.draft.tree[id];
        declarator.name = Some(renamed);
        if let Some(parameters) = declarator.parameters_mut() {
            parameters.list.push(size);
            parameters.says_void = false;
        }
        true
    }

    /// A struct that the original defines in its result is only named by the copy.
    fn forget_definitions(&mut self, head: DeclarationId) {
        let specifiers = self.draft.tree[head].specifiers.iter_mut();
        specifiers.for_each(Specifier::forget_definition);
    }

    fn inside(&mut self, axes: usize, near: &Token) -> ExprId {
        let axes = self.draft.name(axes_macro(axes), near);
        self.draft.call(INSIDE, vec![axes], near)
    }

    /// The parameters are renamed, since one may have the name of the kernel.
    fn wrapper(&mut self, item: ItemId, head: DeclarationId, body: Body, contract: &Contract) {
        let (id, near) = (self.draft.tree.sole(head), self.draft.tree[body.block].at);
        let params = self.draft.tree[id]
            .parameters()
            .map(|parameters| parameters.list.clone())
            .unwrap_or_default();
        let mut arguments = Vec::new();
        for (number, param) in params.into_iter().enumerate().take(contract.params.len()) {
            let (own, text) = (self.draft.tree.sole(param), format!("ocl_ext_arg{number}"));
            let at = self.draft.tree[own]
                .name
                .unwrap_or(self.draft.tree[param].at);
            self.draft.tree[own].name = Some(self.draft.token(&text, &at));
            arguments.push(self.draft.name(&text, &near));
        }
        self.add_size(id);
        let start = self.draft.tree[head].at;
        let mut specifiers = vec![Specifier::Word(
            Word::Kernel,
            self.draft.token(CALLER, &start),
        )];
        if let Some(sizes) = contract.required_local {
            let attribute = self.draft.attribute("reqd_work_group_size", &sizes, &start);
            specifiers.push(Specifier::Attributes(attribute));
        }
        specifiers.push(Specifier::Named(self.draft.token("void", &start)));
        self.draft.tree[head].specifiers = specifiers;
        let (call, test) = (
            self.draft.call(&contract.name, arguments, &near),
            self.inside(contract.guarded_axes, &near),
        );
        let call = self.draft.evaluate(call, &near);
        let test = self.draft.when(test, call, &near);
        let block = self.draft.block(vec![test], &near);
        self.draft.tree[item].kind = ItemKind::Function(head, Some(Body { block, ..body }));
    }

    /// The copy of a kernel is its guard too: only a kernel may have `constant` variables.
    fn copy(&mut self, head: DeclarationId, body: &Body, axes: usize) {
        let id = self.draft.tree.sole(head);
        let is_kernel = self.draft.tree[id]
            .name
            .is_some_and(|name| self.kernels.contains_key(&name.sym));
        self.add_size(id);
        self.forget_definitions(head);
        for prototype in body.declarators.clone().map(DeclaratorId) {
            if self.draft.tree[prototype]
                .name
                .is_some_and(|name| self.is_sized(name.sym))
            {
                self.add_size(prototype);
            }
        }
        // An earlier pass may have moved a call out of the body's stretch, or have it stand in two places.
        let calls = self.draft.tree.exprs_within(Code::Statement(body.block));
        let mut calls = Vec::from_iter(calls.map(|id| id.0).chain(body.exprs.clone()));
        calls.sort_unstable();
        calls.dedup();
        for call in calls {
            self.pass_size(ExprId(call));
        }
        if is_kernel {
            let near = self.draft.tree[body.block].at;
            let (inside, leave) = (
                self.inside(axes, &near),
                self.draft
                    .statement("return", &near, StatementKind::Return(None)),
            );
            let outside = self.draft.not(inside, &near);
            let test = self.draft.when(outside, leave, &near);
            self.draft.prepend(body.block, vec![test]);
        }
    }

    /// Turns a call that can tell the global size into one of the copy.
    fn pass_size(&mut self, call: ExprId) {
        let ExprKind::Call(callee, arguments) = &self.draft.tree[call].kind else {
            return;
        };
        let callee = self.draft.tree.without_parens(*callee);
        let name = self.draft.tree[callee].at;
        let near = arguments
            .last()
            .map_or(name, |&last| self.draft.tree[last].at);
        self.draft.tree[callee].at = match self.draft.typed(call).map(|own| &own.meaning) {
            Some(&Meaning::Builtin(builtin, _))
                if builtin.tells_global_size()
                    || (builtin == Builtin::Id(Id::Global) && self.form == Form::CopyWithIds) =>
            {
                self.draft.prefixed(SIZED_BUILTIN_PREFIX, &name)
            }
            Some(&Meaning::Function(function)) if self.is_sized(function) => self.renamed(&name),
            _ => return,
        };
        let size = self.draft.name(SIZE, &near);
        if let ExprKind::Call(_, arguments) = &mut self.draft.tree[call].kind {
            arguments.push(size);
        }
    }
}
