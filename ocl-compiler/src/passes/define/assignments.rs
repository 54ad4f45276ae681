//! Assignments that compute, such as `x /= y` and `x++`.

use super::arithmetic::{Number, is_signed_integer, name, unsigned};
use super::definer::Definer;
use crate::contract::Binary;
use crate::passes::draft::spelling;
use crate::text::Token;
use crate::tree::{Builtin, Code, ExprId, ExprKind, Meaning, StatementId, Ty};

impl Definer<'_, '_> {
    pub(super) fn assignment(
        &mut self,
        id: ExprId,
        op: Option<Binary>,
        target: ExprId,
        source: ExprId,
    ) -> ExprId {
        let (place, mut value) = (self.place(target), self.value(source));
        let types = self.ty(id).zip(self.ty(source));
        if let Some((op, (own, ty))) =
            op.zip(types.and_then(|(own, other)| Some((own, own.common(other)?))))
        {
            let is_ring = matches!(op, Binary::Add | Binary::Sub | Binary::Mul);
            let wraps = is_ring && is_signed_integer(ty) && !self.plain.contains(&id);
            let truncates = ty.0.is_float() && own.has_integer_lanes();
            let negates = self.negations.stores.contains(&id);
            if truncates
                || negates
                || self.uses.hidden.values.contains(&id)
                || (wraps && ty.1 > 1)
                || self.may_trap(id, op, source, ty)
                || self.is_bool_in_memory(self.draft.tree.without_parens(place))
            {
                let (mut setup, near) = (self.settle(place), self.draft.tree[id].at);
                value = self.as_lane(value, source, Some(ty));
                // Compilers read the target after the right side, which may change it.
                if self.has_effect(value) {
                    let (declaration, name) = self.draft.temporary("__auto_type", value, &near);
                    setup.insert(0, declaration);
                    value = name;
                }
                let is_vector = self.ty(source).is_some_and(Ty::is_vector);
                let mut old = self.loaded(self.draft.tree.without_parens(place));
                if self.uses.is_hidden(id) {
                    old = self.through_volatile(old, Some(own));
                }
                let mut new = self.computed((op, wraps), (old, own), (value, is_vector), ty, &near);
                if negates {
                    new = self.with_zero(new, ty);
                }
                let store = self.draft.assign(place, new, &near);
                return if setup.is_empty() {
                    store
                } else {
                    self.draft.after(setup, store, &near)
                };
            }
            if wraps {
                value = self.recast(value, false, unsigned(ty));
            }
        }
        self.draft.tree[id].kind = ExprKind::Assign(op, place, value);
        id
    }

    pub(super) fn step(
        &mut self,
        id: ExprId,
        op: Binary,
        target: ExprId,
        is_postfix: bool,
    ) -> ExprId {
        let (place, near) = (self.place(target), self.draft.tree[id].at);
        self.draft.tree[id].kind = ExprKind::Step {
            op,
            target: place,
            is_postfix,
        };
        let Some((own, ty)) = self
            .ty(id)
            .and_then(|own| Some((own, own.common(&Ty::INT)?)))
        else {
            return id;
        };
        let wraps =
            is_signed_integer(ty) && *own == Ty::Number(ty.0, ty.1) && !self.plain.contains(&id);
        let is_hidden = self.uses.hidden.values.contains(&id);
        if wraps && ty.1 == 1 && !is_hidden {
            let one = self
                .draft
                .name(if ty.0.size() == 8 { "1UL" } else { "1U" }, &near);
            let new = self.draft.expr(
                &[spelling(op), "="].concat(),
                &near,
                ExprKind::Assign(Some(op), place, one),
            );
            if !is_postfix {
                return new;
            }
            let back = if op == Binary::Add {
                Binary::Sub
            } else {
                Binary::Add
            };
            let old = self.draft.binary(back, new, one, &near);
            return self.draft.cast(&name(ty), old, &near);
        }
        let place = self.draft.tree.without_parens(place);
        if !wraps && !is_hidden && !self.is_bool_in_memory(place) {
            return id;
        }
        let (mut setup, mut old) = (self.settle(place), self.loaded(place));
        if is_hidden {
            old = self.through_volatile(old, Some(own));
        }
        let (declaration, old) = self.draft.temporary(&own.to_string(), old, &near);
        let one = self.draft.name(format!("({})1", ty.0.name()), &near);
        let new = self.computed(
            (op, is_signed_integer(ty)),
            (old, own),
            (one, false),
            ty,
            &near,
        );
        let store = self.draft.assign(place, new, &near);
        setup.push(declaration);
        if is_postfix {
            setup.push(self.draft.evaluate(store, &near));
        }
        self.draft
            .after(setup, if is_postfix { old } else { store }, &near)
    }

    /// `old op other`, worked out in `ty`, for a target of the type `own`.
    fn computed(
        &mut self,
        (op, wraps): (Binary, bool),
        (old, own): (ExprId, &Ty),
        (other, is_vector): (ExprId, bool),
        ty: Number,
        near: &Token,
    ) -> ExprId {
        let result = match op {
            Binary::Div | Binary::Rem if !ty.0.is_float() => self.divided(op, [old, other], ty),
            _ if wraps => {
                let (a, b) = (
                    self.recast(old, ty.1 > 1, unsigned(ty)),
                    self.recast(other, is_vector, unsigned(ty)),
                );
                let result = self.draft.binary(op, a, b, near);
                self.recast(result, ty.1 > 1, ty)
            }
            _ => self.draft.binary(op, old, other, near),
        };
        match *own {
            Ty::Number(to, _) if ty.0.is_float() && !to.is_float() => {
                let result = self.truncated(result, ty, to);
                self.hide_truncation(result, (to, ty.1))
            }
            _ => result,
        }
    }

    fn has_effect(&self, whole: ExprId) -> bool {
        let has_effect = |id: ExprId| match (
            &self.draft.tree[id].kind,
            self.draft.typed(id).map(|typed| &typed.meaning),
        ) {
            (_, Some(Meaning::Builtin(Builtin::Id(_) | Builtin::Size(_), _))) => false,
            (kind, _) => matches!(
                kind,
                ExprKind::Assign(..)
                    | ExprKind::Step { .. }
                    | ExprKind::Call(..)
                    | ExprKind::Block(_)
                    | ExprKind::Compound(_)
            ),
        };
        self.draft
            .tree
            .exprs_within(Code::Expr(whole))
            .any(has_effect)
    }

    /// Lets a place be named twice: gives each index and pointer in it a variable, if any of them has an effect.
    fn settle(&mut self, place: ExprId) -> Vec<StatementId> {
        let (mut setup, mut next) = (Vec::new(), Some(place));
        if !self.has_effect(place) {
            return setup;
        }
        // The widest part that is a number, and whether a typedef lowers the alignment of what holds it.
        let (mut number, mut is_loose) = (None, false);
        while let Some(id) = next.take() {
            let is_lanes =
                (self.draft.typed(id)).is_some_and(|own| matches!(own.meaning, Meaning::Lanes(_)));
            if matches!(self.ty(id), Some(Ty::Number(..))) && !is_lanes {
                number = Some(id);
            }
            let (mut kind, near) = (self.draft.tree[id].kind.clone(), self.draft.tree[id].at);
            let goes_on = match kind {
                ExprKind::Paren(_)
                | ExprKind::Member {
                    is_arrow: false, ..
                } => true,
                ExprKind::Index(base, _) => self
                    .ty(base)
                    .is_some_and(|ty| ty.is_array() || ty.is_vector()),
                _ => false,
            };
            for (position, operand) in kind.operands_mut().into_iter().enumerate() {
                if position == 0 && goes_on {
                    next = Some(*operand);
                } else {
                    let pointee = self.ty(*operand).and_then(Ty::pointee);
                    let pointee = pointee.filter(|_| self.points_loosely(*operand));
                    is_loose |= pointee.is_some();
                    *operand = self.settled(*operand, &mut setup, &near);
                    // Lanes have no address.
                    if let Some(vector) = pointee.filter(|_| is_lanes) {
                        *operand = self.any_pointer(*operand, (&vector.ty, vector.qualifiers), 1);
                    }
                }
            }
            self.draft.tree[id].kind = kind;
        }
        if let Some(number) = number.filter(|_| is_loose) {
            self.as_any_type(number, 1);
        }
        setup
    }

    /// Gives a value a variable. A cast stays outside it, since it may be to a typedef with a lower alignment.
    fn settled(&mut self, value: ExprId, setup: &mut Vec<StatementId>, near: &Token) -> ExprId {
        if let ExprKind::Cast(ty, inner) =
            self.draft.tree[self.draft.tree.without_parens(value)].kind
        {
            let inner = self.settled(inner, setup, near);
            return self.draft.expr("(", near, ExprKind::Cast(ty, inner));
        }
        let (declaration, name) = self.draft.temporary("__auto_type", value, near);
        setup.push(declaration);
        name
    }
}
