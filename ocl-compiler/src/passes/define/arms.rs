//! The ends of the arms of branches. Where two ways meet, NVIDIA's optimiser merges the like accesses with which they end, and
//! keeps the alignment that it knows of one. Even `p[i] = …; p[i + 1] = …;` then becomes a misaligned store.
//!
//! It merges nothing past assembly, but joins branches that the source has apart. So wherever two ways part and either accesses
//! memory, one of them ends in a fence, and so does the way into a loop. Two that meet then end in the same access, or one has a fence after its last.
//! The fence goes on the way that is likely to be idle, since it also keeps loads from being shared.

use super::definer::Definer;
use crate::contract::Binary;
use crate::rounding::IS_NVIDIA;
use crate::text::Token;
use crate::tree::{
    Branch, Builtin, Code, Constant, DeclaratorId, ExprId, ExprKind, Initializer, Loop, LoopForm,
    Meaning, Space, StatementId, StatementKind, Ty, is_case,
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
            (ExprKind::Name, Meaning::Variable(own), ty) if ty.is_vector() => {
                let space = typed.place.and_then(|place| place.space);
                space.is_some_and(|space| space != Space::Private)
                    || self.uses.addressed.contains(own)
            }
            (ExprKind::Name | ExprKind::Paren(_), ..) | (_, Meaning::Lanes(_), _) => false,
            (.., ty) => typed.place.is_some() && !ty.is_array(),
        }
    }

    /// Whether any of some code may, which has not been rewritten yet.
    fn accesses(&self, code: Code) -> bool {
        (self.draft.tree.exprs_within(code)).any(|id| self.is_access(id))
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

    /// A value with a fence after it. Only NVIDIA gets a variable for it, which would take room on the stack of a CPU.
    fn fenced(&mut self, value: ExprId) -> ExprId {
        let (near, fence) = (self.draft.tree[value].at, self.fence());
        let [before, after] = [
            ("OCL_EXT_HOLD", "({ __auto_type ocl_ext_held =".into()),
            ("OCL_EXT_HELD", format!("; {fence}; ocl_ext_held; }})")),
        ]
        .map(|(name, text): (_, String)| {
            self.support.need(name, |_| {
                format!("#if {IS_NVIDIA}\n#define $ {text}\n#else\n#define $\n#endif")
            })
        });
        let (before, after) = (
            self.draft.call(&before, vec![value], &near),
            self.draft.name(after, &near),
        );
        // No operator is printed between the two.
        let both = self
            .draft
            .expr("", &near, ExprKind::Binary(Binary::Add, before, after));
        self.draft.expr("(", &near, ExprKind::Paren(both))
    }

    /// What stands for a value that ends an arm.
    fn end_value(&mut self, value: ExprId) -> ExprId {
        let ty = self.ty(value).filter(|_| self.accesses(Code::Expr(value)));
        let Some(ty) = ty else {
            return value;
        };
        let (near, fence) = (self.draft.tree[value].at, self.fence());
        match ty {
            Ty::Void => {
                let fence = self.draft.name(fence, &near);
                self.then(Some(value), fence)
            }
            // A variable would forget a lower alignment of what it leads to. Clang evaluates a sum from the left.
            _ if !self.is_copy && (ty.is_array() || self.points_loosely(value)) => {
                let zero = self.draft.name(format!("({fence}, 0)"), &near);
                self.draft.binary(Binary::Add, value, zero, &near)
            }
            _ if ty.is_scalar() || ty.is_array() => self.fenced(value),
            Ty::Number(..) | Ty::Record(_) => self.fenced(value),
            _ => value,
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
            _ if (self.draft.typed(id)).is_none_or(|own| own.constant != Constant::No) => return,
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

    /// Ends the arms of one statement, and those that end at the jumps and the cases right inside it.
    fn end_statement(&mut self, id: StatementId, last: Option<StatementId>) {
        let mut kind = self.draft.tree[id].kind.clone();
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
                ref own if is_jump(own) || has_own_case(own) => {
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
            StatementKind::Loop(looped) if accesses(self) => self.end_loop(id, looped),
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

    /// Ends the way into a loop, which meets the way round it and the way past it. Failing a place for that, it ends each round.
    /// A fixed count has a step at the end of each round, which nothing before the loop is like.
    fn end_loop(&mut self, id: StatementId, looped: &mut Loop) {
        let is_once = looped
            .test
            .is_some_and(|test| self.integer(test) == Some(0));
        if is_once || self.hazards.exits.fixed.contains(&looped.body) {
            return;
        }
        let near = self.draft.tree[id].at;
        let fence = self.fence();
        let fence = self.draft.name(fence, &near);
        match looped.form {
            LoopForm::Do => looped.test = looped.test.map(|test| self.fenced(test)),
            LoopForm::While => {
                looped.form = LoopForm::For(self.draft.evaluate(fence, &near));
                self.draft.tree[id].at = self.draft.token("for", &near);
            }
            LoopForm::For(first) => match self.draft.tree[first].kind {
                StatementKind::Empty => {
                    self.draft.tree[first].kind = StatementKind::Evaluate(fence)
                }
                StatementKind::Evaluate(value) => {
                    self.draft.tree[first].kind =
                        StatementKind::Evaluate(self.then(Some(value), fence));
                }
                _ => match self.last_number(first) {
                    Some((variable, start)) => {
                        let start = self.fenced(start);
                        self.draft.tree[variable].initializer = Some(Initializer::Single(start));
                    }
                    None => looped.step = Some(self.then(looped.step, fence)),
                },
            },
        }
    }

    fn then(&mut self, effect: Option<ExprId>, fence: ExprId) -> ExprId {
        let near = self.draft.tree[fence].at;
        let both = effect.into_iter().chain([fence]).collect();
        self.draft.expr("", &near, ExprKind::Comma(both))
    }

    /// The last variable that a statement initialises and its value, if it is a number that nothing may take for a constant.
    fn last_number(&self, id: StatementId) -> Option<(DeclaratorId, ExprId)> {
        let tree = &self.draft.tree;
        let StatementKind::Declare(declaration) = tree[id].kind else {
            return None;
        };
        let all = tree[declaration].declarators.iter();
        let variable = *all.rev().find(|&&own| tree[own].initializer.is_some())?;
        let declared = self
            .draft
            .typing
            .declared(variable)
            .filter(|own| !own.ty.qualifiers.is_const)?;
        match (
            &declared.ty.ty,
            declared.space(),
            &tree[variable].initializer,
        ) {
            (Ty::Number(..), Space::Private, &Some(Initializer::Single(value))) => {
                Some((variable, value))
            }
            _ => None,
        }
    }
}

fn has_own_case(kind: &StatementKind) -> bool {
    matches!(kind, StatementKind::Prefixed(prefixes, _) if prefixes.iter().any(is_case))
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
