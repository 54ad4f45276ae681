//! The ends of the arms of branches. NVIDIA's optimiser merges like accesses at the ends of two arms, and keeps the alignment
//! that it knows of one. Even `p[i] = …; p[i + 1] = …;` then becomes a misaligned store. It merges nothing past assembly.

use std::collections::HashSet;

use super::definer::Definer;
use crate::contract::Binary;
use crate::rounding::IS_NVIDIA;
use crate::text::Token;
use crate::tree::{
    Builtin, Code, Constant, ExprId, ExprKind, Meaning, StatementId, StatementKind, Ty, Type,
};

/// What some code does with memory.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Touch {
    Nothing,
    /// One aligned scalar, which alone needs no more alignment than it has.
    Scalar,
    More,
}

impl Definer<'_, '_> {
    /// What one expression does with memory, apart from its operands.
    fn own_touch(&self, id: ExprId) -> Touch {
        let (kind, typed) = (&self.draft.tree[id].kind, self.draft.typed(id));
        let Some(typed) = typed else {
            // The check pass makes one for the lanes of what a pointer leads to.
            return if matches!(kind, ExprKind::Deref(_)) {
                Touch::More
            } else {
                Touch::Nothing
            };
        };
        let is_pointer = |&id: &ExprId| self.ty(id).is_none_or(|ty| ty.pointee().is_some());
        match (kind, &typed.meaning, &typed.ty) {
            (_, Meaning::Builtin(Builtin::Atomic | Builtin::AtomicObject, _), _) => Touch::Nothing,
            (ExprKind::Call(_, arguments), Meaning::Builtin(..), _)
                if arguments.iter().any(is_pointer) =>
            {
                Touch::More
            }
            (_, Meaning::Function(_), _)
            | (ExprKind::Member { is_arrow: true, .. }, Meaning::Lanes(_), _)
            | (.., Ty::Record(_)) => Touch::More,
            (.., ty) if ty.pointee().is_some_and(is_loose) => Touch::More,
            (ExprKind::Name | ExprKind::Paren(_), ..) | (_, Meaning::Lanes(_), _) => Touch::Nothing,
            (.., ty) if typed.place.is_none() || ty.is_array() => Touch::Nothing,
            (.., ty) if ty.is_vector() => Touch::More,
            _ => Touch::Scalar,
        }
    }

    /// That of code which has not been rewritten yet.
    fn touch(&self, code: Code) -> Touch {
        let all = self
            .draft
            .tree
            .exprs_within(code)
            .map(|id| self.own_touch(id));
        all.fold(Touch::Nothing, |sum, own| match sum.min(own) {
            Touch::Nothing => sum.max(own),
            _ => Touch::More,
        })
    }

    fn fence(&mut self, near: &Token) -> ExprId {
        let name = self.support.fence("OCL_EXT_END_OF_ARM", IS_NVIDIA);
        self.draft.name(name, near)
    }

    /// What stands for a value that ends an arm. A variable would forget a lower alignment of what a pointer leads to.
    fn end_value(&mut self, value: ExprId) -> ExprId {
        let is_held =
            |ty: &Ty| ty.is_scalar() || matches!(ty, Ty::Number(..) | Ty::Record(_) | Ty::Void);
        if !self.ty(value).is_some_and(is_held) || self.points_loosely(value) {
            return value;
        }
        let tree = &self.draft.tree;
        // A chain of choices would nest too deeply, and the last has ends of its own.
        if matches!(tree[tree.without_parens(value)].kind, ExprKind::Select(..)) {
            return value;
        }
        let near = self.draft.tree[value].at;
        let fence = self.fence(&near);
        self.followed_by(value, value, fence)
    }

    /// Ends the arms of a function's branches that may have a like one beside them. A branch with one arm gets another where
    /// the optimiser joins it to the next, which only the function's last cannot have.
    pub(super) fn end_arms(&mut self, block: StatementId) {
        let tree = &self.draft.tree;
        let last = |&id: &StatementId| match &tree[id].kind {
            StatementKind::Block(all, _) => all.last().copied(),
            StatementKind::If(branches, None) if branches.len() == 1 => Some(branches[0].body),
            _ => None,
        };
        let tails: HashSet<_> = std::iter::successors(Some(block), last).collect();
        for code in Vec::from_iter(tree.within(Code::Statement(block))) {
            match code {
                Code::Statement(id) => self.end_branches(id, tails.contains(&id)),
                Code::Expr(id) => self.end_operands(id),
                Code::Variable(_) => {}
            }
        }
    }

    fn end_operands(&mut self, id: ExprId) {
        let is_constant = self
            .draft
            .typed(id)
            .is_none_or(|own| own.constant != Constant::No);
        let touch = |id| self.touch(Code::Expr(id));
        self.draft.tree[id].kind = match self.draft.tree[id].kind {
            _ if is_constant => return,
            ExprKind::Select(test, Some(yes), no) if !self.ty(test).is_some_and(Ty::is_vector) => {
                let ends = match [yes, no].map(touch) {
                    [Touch::Scalar, Touch::Scalar] => [true, false],
                    touches => touches.map(|own| own == Touch::More),
                };
                let [yes, no] = [(yes, ends[0]), (no, ends[1])]
                    .map(|(arm, ends)| if ends { self.end_value(arm) } else { arm });
                ExprKind::Select(test, Some(yes), no)
            }
            ExprKind::Binary(op @ (Binary::And | Binary::Or), left, right)
                if touch(right) == Touch::More =>
            {
                ExprKind::Binary(op, left, self.end_value(right))
            }
            _ => return,
        };
    }

    fn end_branches(&mut self, id: StatementId, is_tail: bool) {
        let mut kind = self.draft.tree[id].kind.clone();
        let (arms, has_other) = match &mut kind {
            StatementKind::If(branches, last) => {
                let has_other = last.is_some() || branches.len() > 1;
                let arms = branches.iter_mut().map(|each| &mut each.body).chain(last);
                (Vec::from_iter(arms), has_other)
            }
            StatementKind::Switch(_, body) => (vec![body], true),
            _ => return,
        };
        for arm in arms {
            let is_needed = match self.touch(Code::Statement(*arm)) {
                Touch::Nothing => false,
                touch => has_other || self.jumps(*arm) || (touch == Touch::More && !is_tail),
            };
            if is_needed {
                let near = self.draft.tree[*arm].at;
                *arm = self.end_jumps(*arm);
                if !matches!(self.draft.tree[*arm].kind, StatementKind::Block(..)) {
                    *arm = self.draft.block(vec![*arm], &near);
                }
                let end = self.end_statement(&near);
                self.draft.edit_block(*arm, |_, all| all.push(end));
            }
        }
        self.draft.tree[id].kind = kind;
    }

    fn jumps(&self, arm: StatementId) -> bool {
        let tree = &self.draft.tree;
        (tree.within(Code::Statement(arm)))
            .any(|code| matches!(code, Code::Statement(id) if is_jump(&tree[id].kind)))
    }

    fn end_statement(&mut self, near: &Token) -> StatementId {
        let fence = self.fence(near);
        self.draft.evaluate(fence, near)
    }

    /// What stands for a statement of an arm, with an end before each of its jumps that no further branch or loop holds.
    fn end_jumps(&mut self, id: StatementId) -> StatementId {
        let (mut kind, near) = (self.draft.tree[id].kind.clone(), self.draft.tree[id].at);
        match &mut kind {
            StatementKind::Block(all, _) => all
                .iter_mut()
                .for_each(|each| *each = self.end_jumps(*each)),
            StatementKind::Prefixed(_, inner) => *inner = self.end_jumps(*inner),
            StatementKind::Return(Some(value))
                if self.touch(Code::Expr(*value)) > Touch::Nothing =>
            {
                *value = self.end_value(*value);
            }
            kind if is_jump(kind) => {
                let all = vec![self.end_statement(&near), id];
                return self.draft.block(all, &near);
            }
            _ => {}
        }
        self.draft.tree[id].kind = kind;
        id
    }
}

fn is_jump(kind: &StatementKind) -> bool {
    matches!(
        kind,
        StatementKind::Return(_)
            | StatementKind::Break
            | StatementKind::Continue
            | StatementKind::Goto(_)
    )
}

fn is_loose(pointee: &Type) -> bool {
    pointee.align.is_some() || pointee.contents().has_unaligned
}
