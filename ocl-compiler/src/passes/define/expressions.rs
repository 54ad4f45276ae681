//! The walk over expressions, and the loads of values that compilers make assumptions about.

use super::definer::Definer;
use crate::contract::{Binary, Unary};
use crate::flow::whole_of;
use crate::text::Token;
use crate::tree::{Constant, ExprId, ExprKind, Meaning, Qualifiers, Space, Ty, Typed};

impl Definer<'_, '_> {
    /// What stands for an expression whose value is used.
    pub(super) fn value(&mut self, id: ExprId) -> ExprId {
        if let Some(modes) = self.spelled_sampler(id) {
            return modes;
        }
        // A literal null would be one no longer.
        if (self.draft.typed(id)).is_some_and(|own| own.is_null() && own.ty.pointee().is_some()) {
            return id;
        }
        let written = self.as_written(id);
        let mut new = self.unconverted(id);
        new = self.hide_negation(id, new, None);
        new = self.hide_factor(id, new);
        if self.uses.is_hidden(id) && !self.is_constant {
            new = self.through_volatile(new, self.ty(id));
        }
        new = written.map_or(new, |written| self.hide_choice(written, new));
        match (self.ty(id), self.draft.typing.conversions.get(&id)) {
            (Some(&Ty::Number(from, lanes)), Some(&Ty::Number(to, _))) => {
                let new = self.truncated(new, (from, lanes), to);
                self.hide_truncation(new, (to, lanes))
            }
            (_, Some(Ty::Sampler)) => self.with_one_filter(new),
            _ => self.made_generic(id, new),
        }
    }

    fn unconverted(&mut self, id: ExprId) -> ExprId {
        match self.draft.tree[id].kind {
            ExprKind::Literal => id,
            ExprKind::Name | ExprKind::Deref(_) | ExprKind::Index(..) | ExprKind::Member { .. } => {
                self.place(id);
                self.loaded(id)
            }
            ExprKind::Binary(..) => self.chain(id),
            ExprKind::Unary(Unary::Neg, operand) => self.negation(id, operand),
            ExprKind::Step {
                op,
                target,
                is_postfix,
            } => self.step(id, op, target, is_postfix),
            ExprKind::Assign(op, target, source) => self.assignment(id, op, target, source),
            ExprKind::AddressOf(operand) => {
                let operand = self.draft.tree.without_parens(operand);
                self.draft.tree[id].kind = ExprKind::AddressOf(self.address(operand));
                id
            }
            ExprKind::Select(test, Some(yes), no) => {
                self.operands(id);
                self.selected_bytes(id, [test, yes, no]).unwrap_or(id)
            }
            ExprKind::Compound(ty) => {
                self.initializer(self.draft.tree.sole(ty));
                id
            }
            ExprKind::Block(block) => {
                self.statement(block);
                id
            }
            ExprKind::Call(_, ref written) => {
                let written = written.clone();
                self.operands(id);
                self.hide_arguments(id);
                self.generic_argument(id, &written);
                let call = self.builtin(id, &written).unwrap_or(id);
                let call = self.part_after_sampler(id, &written, call);
                let call = self.hide_id(id, call);
                let call = self.held_by_variable(id, call);
                self.join_after(id, call)
            }
            _ => {
                self.operands(id);
                id
            }
        }
    }

    fn operands(&mut self, id: ExprId) {
        let mut kind = std::mem::replace(&mut self.draft.tree[id].kind, ExprKind::Literal);
        for operand in kind.operands_mut() {
            *operand = self.value(*operand);
        }
        self.draft.tree[id].kind = kind;
    }

    /// What stands for an expression that may name memory, and still does.
    pub(super) fn place(&mut self, id: ExprId) -> ExprId {
        let new = self.address(id);
        if new == id && !matches!(self.draft.tree[id].kind, ExprKind::Paren(_)) {
            self.of_any_type(id);
        }
        new
    }

    /// As [`place`](Self::place), for memory that need not be read or written.
    fn address(&mut self, id: ExprId) -> ExprId {
        let is_whole = |ty: &Ty| ty.is_array() || ty.is_vector();
        self.draft.tree[id].kind = match self.draft.tree[id].kind {
            ExprKind::Name => {
                self.hide_local(id);
                return self.by_hidden_address(id);
            }
            ExprKind::Paren(inner) => ExprKind::Paren(self.place(inner)),
            ExprKind::Member {
                whole,
                name,
                is_arrow: false,
            } => ExprKind::Member {
                whole: self.whole(whole),
                name,
                is_arrow: false,
            },
            ExprKind::Index(base, index) if self.ty(base).is_some_and(is_whole) => {
                ExprKind::Index(self.whole(base), self.value(index))
            }
            ExprKind::Index(_, index) => {
                self.operands(id);
                self.expose_displacement(index);
                return id;
            }
            ExprKind::Member { .. } | ExprKind::Deref(_) => {
                self.operands(id);
                return id;
            }
            _ => return self.value(id),
        };
        id
    }

    /// Has a name stand for the same memory at an address that the optimiser does not know, if it must not.
    fn by_hidden_address(&mut self, id: ExprId) -> ExprId {
        let meaning = self.draft.typed(id).map(|typed| &typed.meaning);
        if matches!(meaning, Some(Meaning::Variable(own)) if self.uses.hidden.variables.contains(own))
            && !self.is_constant
        {
            let (near, name) = (self.draft.tree[id].at, self.draft.relocate(id));
            let whole = self.at_hidden_address(name, &near);
            self.draft.replace(id, whole);
        }
        id
    }

    fn at_hidden_address(&mut self, place: ExprId, near: &Token) -> ExprId {
        let address = self.draft.address_of(place, near);
        let hidden = self.through_volatile(address, None);
        self.draft.deref(hidden, near)
    }

    /// As [`place`](Self::place), for what a part is taken of. No part of a fourth lane is ever written.
    fn whole(&mut self, id: ExprId) -> ExprId {
        match self
            .uses
            .fourth_lanes
            .contains_key(&self.draft.tree.without_parens(id))
        {
            true => self.value(id),
            false => self.place(id),
        }
    }

    /// Whether a place is a `bool` whose byte may have been written as another type, or not at all.
    pub(super) fn is_bool_in_memory(&self, id: ExprId) -> bool {
        self.draft
            .typed(id)
            .is_some_and(|typed| match typed.meaning {
                _ if typed.ty != Ty::Bool || self.is_constant => false,
                Meaning::Variable(variable) => {
                    let is_local = typed.place.and_then(|place| place.space) == Some(Space::Local);
                    typed.constant == Constant::No
                        && (is_local || self.uses.addressed.contains(&variable))
                }
                Meaning::Macro => false,
                _ => true,
            })
    }

    /// The value at a place that has been through [`place`](Self::place).
    pub(super) fn loaded(&mut self, id: ExprId) -> ExprId {
        let Some(typed) = self.draft.typed(id) else {
            return id;
        };
        if self.is_bool_in_memory(id) {
            return self.any_byte_as_bool(id, typed.place.unwrap_or_default());
        }
        // `.hi` and `.odd` of three lanes name a fourth.
        if let (
            Some(&scalar),
            &ExprKind::Member {
                whole,
                name,
                is_arrow,
            },
        ) = (self.uses.fourth_lanes.get(&id), &self.draft.tree[id].kind)
        {
            let whole = if is_arrow {
                self.draft.deref(whole, &name)
            } else {
                whole
            };
            let whole = self.with_fourth_lane(whole, scalar);
            return self.draft.expr(
                "",
                &name,
                ExprKind::Member {
                    whole,
                    name,
                    is_arrow: false,
                },
            );
        }
        id
    }

    pub(super) fn with_fourth_lane(&mut self, value: ExprId, scalar: crate::Scalar) -> ExprId {
        let near = self.draft.tree[value].at;
        let ty = self
            .draft
            .declaration(&Ty::Number(scalar, 4).to_string(), "", None, &near);
        let zero = self.draft.name("0", &near);
        self.draft
            .expr("(", &near, ExprKind::Vector(ty, vec![value, zero]))
    }

    /// A `bool` that is a member of a value, and so lies in no address space, is first given a variable.
    fn any_byte_as_bool(&mut self, place: ExprId, memory: Qualifiers) -> ExprId {
        let (near, mut setup) = (self.draft.tree[place].at, Vec::new());
        let (tree, typing) = (&self.draft.tree, self.draft.typing);
        let parts = std::iter::successors(Some(place), |&own| whole_of(tree, typing, own));
        let is_of_value = parts.clone().any(|own| {
            let has_no_space = |typed: &Typed| typed.place.and_then(|own| own.space).is_none();
            matches!(tree[own].kind, ExprKind::Compound(_) | ExprKind::Block(_))
                || self.draft.typed(own).is_some_and(has_no_space)
        });
        if let Some(root) = parts.skip(1).last().filter(|_| is_of_value) {
            let value = self.draft.relocate(root);
            let (declaration, name) = self.draft.temporary("__auto_type", value, &near);
            self.draft.replace(root, name);
            setup.push(declaration);
        }
        let space = memory.space.unwrap_or(Space::Private).qualifier();
        let volatile = if memory.is_volatile { "volatile " } else { "" };
        let address = self.draft.address_of(place, &near);
        let address = self.draft.cast(
            &format!("{space}{volatile}const unsigned char *"),
            address,
            &near,
        );
        let (byte, zero) = (
            self.draft.deref(address, &near),
            self.draft.name("0", &near),
        );
        let truth = self.draft.binary(Binary::Ne, byte, zero, &near);
        let truth = self.draft.cast("bool", truth, &near);
        if setup.is_empty() {
            truth
        } else {
            self.draft.after(setup, truth, &near)
        }
    }

    /// The same value, of which the optimiser knows nothing. Padding then holds some fixed bytes.
    pub(super) fn through_volatile(&mut self, value: ExprId, ty: Option<&Ty>) -> ExprId {
        let near = self.draft.tree[value].at;
        if self.is_copy && ty.and_then(Ty::pointee).is_some() {
            // The rest of such a pointer stays known, for its tests to be folded.
            let (declaration, whole) = self.draft.temporary("__auto_type", value, &near);
            let name = self.draft.token("base", &near);
            let base = self.draft.expr(
                "",
                &near,
                ExprKind::Member {
                    whole,
                    name,
                    is_arrow: false,
                },
            );
            let hidden = self.through_volatile(base, None);
            let store = self.draft.assign(base, hidden, &near);
            let setup = vec![declaration, self.draft.evaluate(store, &near)];
            return self.draft.after(setup, whole, &near);
        }
        // The store of an undefined value is dropped, and a `bool` would then be taken for 0 or 1 whatever its byte.
        if let Some(Ty::Bool) = ty {
            let byte = self.draft.cast("unsigned char", value, &near);
            let hidden = self.through_volatile(byte, None);
            return self.draft.cast("bool", hidden, &near);
        }
        // PoCL 7's compiler crashes on a `volatile` copy of padding that nothing wrote.
        if let Some(Ty::Record(_)) = ty {
            let (declaration, copy) = self.draft.temporary("__auto_type", value, &near);
            let whole = self.at_hidden_address(copy, &near);
            return self.draft.after(vec![declaration], whole, &near);
        }
        let (declaration, name) = self.draft.temporary("volatile __auto_type", value, &near);
        // Where such a variable has one store, PoCL 7 may make it at the address that is stored.
        let again = self.draft.assign(name, name, &near);
        let setup = vec![declaration, self.draft.evaluate(again, &near)];
        self.draft.after(setup, name, &near)
    }
}
