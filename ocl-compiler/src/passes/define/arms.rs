//! The ends of the arms of branches. Where two ways meet, NVIDIA's optimiser merges the like accesses with which they end, and
//! keeps the alignment that it knows of one. Even `p[i] = …; p[i + 1] = …;` then becomes a misaligned store.
//!
//! It merges nothing past assembly, but joins branches that the source has apart. So wherever two ways part and either accesses
//! memory, one of them ends in a fence. Two that meet then end in the same access, or one has a fence after its last.
//! The fence goes on the way that is likely to be idle, since it also keeps loads from being shared.

use super::definer::Definer;
use crate::contract::Binary;
use crate::rounding::IS_NVIDIA;
use crate::text::Token;
use crate::tree::{
    Branch, Builtin, Code, Constant, ExprId, ExprKind, Loop, LoopForm, Meaning, StatementId,
    StatementKind, Ty,
};

impl Definer<'_, '_> {
    /// Whether an expression may load or store, apart from its operands.
    fn is_access(&self, id: ExprId) -> bool {
        let kind = &self.draft.tree[id].kind;
        let Some(typed) = self.draft.typed(id) else {
            // The check pass makes one for the lanes of what a pointer leads to.
            return matches!(kind, ExprKind::Deref(_));
        };
        let is_pointer = |&id: &ExprId| self.ty(id).is_none_or(|ty| ty.pointee().is_some());
        match (kind, &typed.meaning, &typed.ty) {
            (_, Meaning::Builtin(Builtin::Atomic | Builtin::AtomicObject, _), _) => false,
            (ExprKind::Call(_, arguments), Meaning::Builtin(..), _) => {
                arguments.iter().any(is_pointer)
            }
            (_, Meaning::Function(_), _)
            | (ExprKind::Member { is_arrow: true, .. }, Meaning::Lanes(_), _)
            | (.., Ty::Record(_)) => true,
            (ExprKind::Name | ExprKind::Paren(_), ..) | (_, Meaning::Lanes(_), _) => false,
            (.., ty) => typed.place.is_some() && !ty.is_array(),
        }
    }

    /// Whether any of some code may, which has not been rewritten yet.
    fn accesses(&self, code: Code) -> bool {
        (self.draft.tree.exprs_within(code)).any(|id| self.is_access(id))
    }

    fn is_variable(&self, id: ExprId) -> bool {
        (self.draft.typed(id)).is_none_or(|own| own.constant == Constant::No)
    }

    fn fence(&mut self) -> String {
        self.support.fence("OCL_EXT_END_OF_ARM", IS_NVIDIA)
    }

    fn fence_statement(&mut self, near: &Token) -> StatementId {
        let fence = self.fence();
        self.draft.line(&fence, near)
    }

    /// Ends the arms of a function's branches.
    pub(super) fn end_arms(&mut self, block: StatementId) {
        if !self.accesses(Code::Statement(block)) {
            return;
        }
        // The last statement of a function skips nothing.
        let last = match &self.draft.tree[block].kind {
            StatementKind::Block(all, _) => all.last().copied(),
            _ => None,
        };
        for code in Vec::from_iter(self.draft.tree.within(Code::Statement(block))) {
            match code {
                Code::Statement(id) => self.end_statement(id, last),
                Code::Expr(id) => self.end_operands(id),
                Code::Variable(_) => {}
            }
        }
    }

    /// What stands for a value that ends an arm.
    fn end_value(&mut self, value: ExprId) -> ExprId {
        let ty = self.ty(value).filter(|_| self.accesses(Code::Expr(value)));
        let Some(ty) = ty else {
            return value;
        };
        let is_held = ty.is_scalar() || matches!(ty, Ty::Number(..) | Ty::Record(_) | Ty::Void);
        let (is_array, near, fence) = (ty.is_array(), self.draft.tree[value].at, self.fence());
        if !self.is_copy && (is_array || self.points_loosely(value)) {
            // A variable would forget a lower alignment of what it leads to. Clang evaluates a sum from the left.
            let zero = self.draft.name(format!("({fence}, 0)"), &near);
            self.draft.binary(Binary::Add, value, zero, &near)
        } else if is_held || is_array {
            let fence = self.draft.name(fence, &near);
            self.followed_by(value, value, fence)
        } else {
            value
        }
    }

    /// The same for the last operand of a choice. A chain of them would nest too deeply, and each link ends its own arms.
    fn end_alternative(&mut self, value: ExprId) -> ExprId {
        let link = self.draft.tree.without_parens(value);
        match self.draft.tree[link].kind {
            ExprKind::Select(test, yes, no) if !self.ty(test).is_some_and(Ty::is_vector) => {
                self.draft.tree[link].kind = ExprKind::Select(self.end_value(test), yes, no);
                value
            }
            _ => self.end_value(value),
        }
    }

    fn end_operands(&mut self, id: ExprId) {
        let is_scalar = |id| !self.ty(id).is_some_and(Ty::is_vector);
        self.draft.tree[id].kind = match self.draft.tree[id].kind {
            _ if self.draft.typed(id).is_none() || !self.is_variable(id) => return,
            ExprKind::Select(test, yes, no) if is_scalar(test) => {
                let yes = yes.map(|own| self.end_value(own));
                ExprKind::Select(test, yes, self.end_alternative(no))
            }
            ExprKind::Binary(op @ (Binary::And | Binary::Or), left, right) if is_scalar(id) => {
                ExprKind::Binary(op, left, self.end_value(right))
            }
            _ => return,
        };
    }

    /// Ends the arms of one statement, and those that the jumps right inside it end.
    fn end_statement(&mut self, id: StatementId, last: Option<StatementId>) {
        let (mut kind, near) = (self.draft.tree[id].kind.clone(), self.draft.tree[id].at);
        let is_loop = matches!(kind, StatementKind::Loop(_));
        for inner in kind.parts_mut().1 {
            match self.draft.tree[*inner].kind {
                _ if Some(*inner) == last => {}
                // What is known of a loop is known by its body.
                StatementKind::Continue if is_loop => {}
                StatementKind::Return(Some(value)) if self.accesses(Code::Expr(value)) => {
                    self.draft.tree[*inner].kind =
                        StatementKind::Return(Some(self.end_value(value)));
                }
                ref own if is_jump(own) => {
                    let near = self.draft.tree[*inner].at;
                    let both = vec![self.fence_statement(&near), *inner];
                    *inner = self.draft.block(both, &near);
                }
                _ => {}
            }
        }
        let accesses = |definer: &Self| definer.accesses(Code::Statement(id));
        match &mut kind {
            StatementKind::If(branches, otherwise) => self.end_branches(branches, otherwise),
            StatementKind::Switch(_, body) if accesses(self) => self.end_block(body),
            StatementKind::Loop(looped) if accesses(self) => self.end_loop(looped, &near),
            _ => {}
        }
        self.draft.tree[id].kind = kind;
    }

    /// Ends all arms of an `if` but the first, and gives it an `else` for that.
    fn end_branches(&mut self, branches: &mut [Branch], otherwise: &mut Option<StatementId>) {
        let bodies = branches.iter().map(|each| each.body).chain(*otherwise);
        let tests = branches.iter().skip(1).map(|each| Code::Expr(each.test));
        let mut arms = bodies.map(Code::Statement).chain(tests);
        if !arms.any(|code| self.accesses(code)) {
            return;
        }
        if let ([only], None) = (&*branches, &otherwise)
            && self.ends_in_jump(only.body)
        {
            return;
        }
        let near = branches[0].at;
        // The `else` must not fall to an inner `if`.
        branches[0].body = self.draft.block(vec![branches[0].body], &near);
        let otherwise = otherwise.get_or_insert_with(|| self.draft.block(Vec::new(), &near));
        for arm in (branches.iter_mut().skip(1).map(|each| &mut each.body)).chain([otherwise]) {
            self.end_block(arm);
        }
    }

    fn ends_in_jump(&self, arm: StatementId) -> bool {
        match &self.draft.tree[arm].kind {
            StatementKind::Block(all, _) => all.last().is_some_and(|&own| self.ends_in_jump(own)),
            kind => is_jump(kind),
        }
    }

    fn end_block(&mut self, arm: &mut StatementId) {
        let near = self.draft.tree[*arm].at;
        if !matches!(self.draft.tree[*arm].kind, StatementKind::Block(..)) {
            *arm = self.draft.block(vec![*arm], &near);
        }
        let end = self.fence_statement(&near);
        self.draft.edit_block(*arm, |_, all| all.push(end));
    }

    /// Ends the way on which the test of a loop fails, if the loop may have no round.
    fn end_loop(&mut self, looped: &mut Loop, near: &Token) {
        let is_certain =
            looped.form == LoopForm::Do || self.hazards.exits.fixed.contains(&looped.body);
        if let Some(test) = (looped.test).filter(|&test| !is_certain && self.is_variable(test)) {
            let fence = self.fence();
            let name = self.support.need("OCL_EXT_END_OF_LOOP", |_| {
                format!(
                    "#if {IS_NVIDIA}\n#define $(test) ((test) || ({fence}, 0))\n\
                     #else\n#define $(test) test\n#endif"
                )
            });
            looped.test = Some(self.draft.call(&name, vec![test], near));
        }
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
