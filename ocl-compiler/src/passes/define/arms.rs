//! The ends of the arms of branches. NVIDIA's optimiser merges like accesses at the ends of two arms, and keeps the alignment
//! that it knows of one. Even `p[i] = …; p[i + 1] = …;` then becomes a misaligned store. It merges nothing past assembly.

use std::collections::HashSet;

use super::definer::Definer;
use crate::rounding::IS_NVIDIA;
use crate::text::Token;
use crate::tree::{Builtin, Code, ExprId, ExprKind, Meaning, StatementId, StatementKind, Ty, Type};

/// What some code does with memory.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Touch {
    Nothing,
    /// They are aligned, and do no harm unless they are merged with their neighbours too.
    LoadsScalars,
    More,
}

impl Definer<'_, '_> {
    /// Whether an expression names what may lie in memory, and is no lane.
    fn is_memory(&self, id: ExprId) -> bool {
        let Some(typed) = self.draft.typed(id).filter(|own| own.place.is_some()) else {
            return false;
        };
        match self.draft.tree[id].kind {
            ExprKind::Name => false,
            ExprKind::Member { is_arrow, .. } => {
                is_arrow || !matches!(typed.meaning, Meaning::Lanes(_))
            }
            ExprKind::Paren(inner) => self.draft.typed(inner).is_none(),
            _ => true,
        }
    }

    /// That of code which has not been rewritten yet.
    pub(super) fn touch(&self, code: Code) -> Touch {
        let tree = &self.draft.tree;
        let each = |id: ExprId| match (&tree[id].kind, self.draft.typed(id).map(|own| &own.meaning))
        {
            (&(ExprKind::Assign(_, target, _) | ExprKind::Step { target, .. }), _)
                if tree
                    .exprs_within(Code::Expr(target))
                    .any(|part| self.is_memory(part)) =>
            {
                Touch::More
            }
            (
                _,
                Some(
                    Meaning::Function(_)
                    | Meaning::Builtin(Builtin::Load(_) | Builtin::Store(_), _),
                ),
            ) => Touch::More,
            (_, Some(Meaning::Lanes(_))) if self.is_memory(id) => Touch::More,
            // The check pass makes one for the lanes of what a pointer leads to.
            (ExprKind::Deref(_), None) => Touch::More,
            _ => match self.ty(id) {
                Some(ty) if ty.pointee().is_some_and(is_loose) => Touch::More,
                Some(Ty::Record(_)) => Touch::More,
                Some(Ty::Number(_, 2..)) if self.is_memory(id) => Touch::More,
                _ if self.is_memory(id) => Touch::LoadsScalars,
                _ => Touch::Nothing,
            },
        };
        tree.exprs_within(code)
            .map(each)
            .max()
            .unwrap_or(Touch::Nothing)
    }

    fn fence(&mut self, near: &Token) -> ExprId {
        let name = self.support.fence("OCL_EXT_END_OF_ARM", IS_NVIDIA);
        self.draft.name(name, near)
    }

    /// What stands for `value`, which was written as `id` and ends an arm.
    pub(super) fn end_value(&mut self, id: ExprId, value: ExprId) -> ExprId {
        if !matches!(self.ty(id), Some(Ty::Number(..) | Ty::Record(_) | Ty::Void))
            || self.is_constant
        {
            return value;
        }
        let near = self.draft.tree[value].at;
        let fence = self.fence(&near);
        self.followed_by(id, value, fence)
    }

    /// Ends the arms of a function's branches that may have a like one beside them. An `if` without an `else` gets one where
    /// the optimiser joins it to the next.
    pub(super) fn end_arms(&mut self, block: StatementId) {
        let tree = &self.draft.tree;
        let statements = tree
            .within(Code::Statement(block))
            .filter_map(|code| match code {
                Code::Statement(id) => Some(id),
                _ => None,
            });
        let (statements, mut followed) = (Vec::from_iter(statements), HashSet::new());
        for &id in &statements {
            if let StatementKind::Block(all, _) = &tree[id].kind {
                followed.extend(all.iter().rev().skip(1).copied());
            }
        }
        for id in statements {
            let mut kind = self.draft.tree[id].kind.clone();
            let (arms, has_other) = match &mut kind {
                StatementKind::If(branches, last) => {
                    let has_other = last.is_some() || branches.len() > 1;
                    let arms = branches.iter_mut().map(|each| &mut each.body).chain(last);
                    (Vec::from_iter(arms), has_other)
                }
                StatementKind::Switch(_, body) => (vec![body], true),
                StatementKind::Prefixed(_, inner) => {
                    followed.extend(followed.contains(&id).then_some(*inner));
                    continue;
                }
                _ => continue,
            };
            for arm in arms {
                let is_needed = match self.touch(Code::Statement(*arm)) {
                    Touch::Nothing => false,
                    _ if has_other || self.jumps(*arm) => true,
                    touch => touch == Touch::More && followed.contains(&id),
                };
                if is_needed {
                    let near = self.draft.tree[*arm].at;
                    let all = vec![self.end_jumps(*arm), self.end_statement(&near)];
                    *arm = self.draft.block(all, &near);
                }
            }
            self.draft.tree[id].kind = kind;
        }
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
                *value = self.end_value(*value, *value);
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
