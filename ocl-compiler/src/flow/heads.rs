//! What the head of a loop says of its counter.

use super::places::root_variable;
use super::uses::Uses;
use crate::contract::Binary;
use crate::program::Program;
use crate::tree::{
    Code, Constant, DeclaratorId, ExprId, ExprKind, Initializer, Loop, LoopForm, Meaning,
    StatementKind,
};

/// A loop with a test such as `counter < limit`, where the counter is a whole variable that holds one number.
pub(super) struct Head<'a> {
    program: &'a Program,
    looped: &'a Loop,
    /// Its name in the test.
    name: ExprId,
    counter: DeclaratorId,
    pub(super) comparison: Binary,
    pub(super) limit: ExprId,
}

impl<'a> Head<'a> {
    /// `test` is that of the loop, or a part of it.
    pub(super) fn new(program: &'a Program, looped: &'a Loop, test: ExprId) -> Option<Self> {
        let (tree, typing) = (&program.tree, &program.typing);
        let ExprKind::Binary(comparison, name, limit) = tree[tree.without_parens(test)].kind else {
            return None;
        };
        let name = tree.without_parens(name);
        match (&typing[name].meaning, typing[name].ty.as_number()) {
            (&Meaning::Variable(counter), Some((_, 1))) => Some(Self {
                program,
                looped,
                name,
                counter,
                comparison,
                limit,
            }),
            _ => None,
        }
    }

    /// That of a loop whose counter has 32 bits, and goes by ones towards a limit that it must reach.
    pub(super) fn sure_to_end(program: &'a Program, uses: &Uses, looped: &'a Loop) -> Option<Self> {
        let (head, typing) = (Self::new(program, looped, looped.test?)?, &program.typing);
        let ((own, _), (other, 1)) = (
            typing[head.name].ty.as_number()?,
            typing[head.limit].ty.as_number()?,
        ) else {
            return None;
        };
        let is_modest = own.is_signed()
            && other.is_signed()
            && (typing[head.limit].as_integer())
                .is_some_and(|(limit, _)| limit.value.abs() < i32::MAX.into());
        let approaches = match (head.unit_step()?, head.comparison) {
            (Binary::Add, Binary::Lt) | (Binary::Sub, Binary::Gt) => true,
            (Binary::Add, Binary::Le) | (Binary::Sub, Binary::Ge) => is_modest,
            _ => false,
        };
        let ends = approaches
            && (own.size(), own.is_float(), other.is_float()) == (4, false, false)
            && other.size() <= 4
            && !uses.addressed.contains(&head.counter)
            && head.only_step_counts();
        ends.then_some(head)
    }

    /// The value that the first clause of a `for` gives the counter, if it does nothing else to that.
    pub(super) fn start(&self) -> Option<ExprId> {
        let (tree, LoopForm::For(first)) = (&self.program.tree, self.looped.form) else {
            return None;
        };
        let (start, changes) = match tree[first].kind {
            StatementKind::Declare(own) if tree[own].declarators.contains(&self.counter) => {
                match tree[self.counter].initializer {
                    Some(Initializer::Single(value)) => (value, 0),
                    _ => return None,
                }
            }
            StatementKind::Evaluate(own) => match tree[own].kind {
                ExprKind::Assign(None, target, value) if self.is_counter(target) => (value, 1),
                _ => return None,
            },
            _ => return None,
        };
        (self.changes(Code::Statement(first)).count() == changes).then_some(start)
    }

    /// `Add` for a step that is just `counter++`, and `Sub` for `counter--`.
    pub(super) fn unit_step(&self) -> Option<Binary> {
        let tree = &self.program.tree;
        match tree[tree.without_parens(self.looped.step?)].kind {
            ExprKind::Step { op, target, .. } if self.is_counter(target) => Some(op),
            _ => None,
        }
    }

    /// Whether the limit and the body leave the counter alone.
    pub(super) fn only_step_counts(&self) -> bool {
        [Code::Expr(self.limit), Code::Statement(self.looped.body)]
            .into_iter()
            .all(|part| self.changes(part).next().is_none())
    }

    /// Whether it goes from a constant to a constant, by a constant.
    pub(super) fn is_fixed(&self) -> bool {
        let is_constant = |id: ExprId| self.program.typing[id].constant != Constant::No;
        let mut steps = (self.looped.step.into_iter()).flat_map(|id| self.changes(Code::Expr(id)));
        is_constant(self.limit)
            && self.start().is_some_and(is_constant)
            && steps.any(|id| match self.program.tree[id].kind {
                ExprKind::Assign(Some(_), _, by) => is_constant(by),
                ref kind => matches!(kind, ExprKind::Step { .. }),
            })
    }

    /// The expressions that change the counter, or take its address.
    fn changes(&self, code: Code) -> impl Iterator<Item = ExprId> {
        let tree = &self.program.tree;
        tree.exprs_within(code).filter(|&id| match tree[id].kind {
            ExprKind::Assign(_, target, _)
            | ExprKind::Step { target, .. }
            | ExprKind::AddressOf(target) => self.is_counter(target),
            _ => false,
        })
    }

    fn is_counter(&self, place: ExprId) -> bool {
        root_variable(&self.program.tree, &self.program.typing, place) == Some(self.counter)
    }
}
