//! Where code branches, for the drivers whose optimisers must not see through that.

use std::collections::{BTreeSet, HashSet};

use super::heads::Head;
use super::sharing::nodes;
use super::uses::Uses;
use crate::contract::{Binary, Unary};
use crate::program::Program;
use crate::tree::{Code, Constant, ExprId, ExprKind, ItemId, Loop, StatementId, StatementKind, Ty};

/// The branches of some items.
#[derive(Default)]
pub(crate) struct Branches {
    /// The numbers and pointers that are taken for a truth, below any `&&`, `||` and `!`.
    pub(crate) tests: HashSet<ExprId>,
    /// The numbers that decide by their value: that of a `switch`, a counter's limit, and `a` of `a ?: b`.
    pub(crate) selectors: HashSet<ExprId>,
    /// The bodies of the loops that no counter is sure to end.
    pub(crate) uncounted_loops: HashSet<StatementId>,
    /// Each `goto`, which may make a loop.
    pub(crate) jumps: HashSet<StatementId>,
}

impl Branches {
    pub(crate) fn new(program: &Program, uses: &Uses, items: &BTreeSet<ItemId>) -> Self {
        let mut this = Self::default();
        for code in nodes(program, items) {
            match code {
                Code::Statement(id) => this.statement(program, uses, id),
                _ => this.add_branch(program, code),
            }
        }
        this
    }

    /// Adds what an `if`, a `switch` or an operator rests on.
    pub(super) fn add_branch(&mut self, program: &Program, code: Code) {
        let id = match code {
            Code::Statement(id) => id,
            Code::Expr(id) => return self.operator(program, id),
            Code::Variable(_) => return,
        };
        match &program.tree[id].kind {
            StatementKind::If(branches, _) => {
                for branch in branches {
                    self.add_test(program, branch.test);
                }
            }
            &StatementKind::Switch(value, _) if varies(program, value) => {
                _ = self.selectors.insert(value)
            }
            _ => {}
        }
    }

    /// Adds a test, or the parts that it joins.
    pub(super) fn add_test(&mut self, program: &Program, test: ExprId) {
        let is_truth = |id| varies(program, id) || matches!(program.typing[id].ty, Ty::Pointer(_));
        let mut pending = vec![test];
        while let Some(test) = pending.pop() {
            match program.tree[test].kind {
                ExprKind::Paren(inner) => pending.push(inner),
                ExprKind::Unary(Unary::Not, inner) if is_truth(inner) => pending.push(inner),
                ExprKind::Binary(Binary::And | Binary::Or, a, b) => pending.extend([a, b]),
                _ => self.tests.extend(is_truth(test).then_some(test)),
            }
        }
    }

    fn statement(&mut self, program: &Program, uses: &Uses, id: StatementId) {
        match &program.tree[id].kind {
            StatementKind::Goto(_) => _ = self.jumps.insert(id),
            StatementKind::Loop(looped) => self.looped(program, uses, looped),
            _ => self.add_branch(program, Code::Statement(id)),
        }
    }

    fn looped(&mut self, program: &Program, uses: &Uses, looped: &Loop) {
        match Head::sure_to_end(program, uses, looped) {
            Some(head) => self
                .selectors
                .extend((!head.is_fixed()).then_some(head.limit)),
            None => {
                self.uncounted_loops.insert(looped.body);
                if let Some(test) = looped.test {
                    self.add_test(program, test);
                }
            }
        }
    }

    fn operator(&mut self, program: &Program, id: ExprId) {
        match program.tree[id].kind {
            ExprKind::Binary(Binary::And | Binary::Or, a, b)
                if !program.typing[id].ty.is_vector() =>
            {
                // The rest of a chain has its own turn.
                let is_last = |&side: &ExprId| {
                    !matches!(
                        program.tree[side].kind,
                        ExprKind::Binary(Binary::And | Binary::Or, ..)
                    )
                };
                for side in [a, b].into_iter().filter(is_last) {
                    self.add_test(program, side);
                }
            }
            ExprKind::Select(test, Some(_), _) => self.add_test(program, test),
            ExprKind::Select(value, None, _) if varies(program, value) => {
                self.selectors.insert(value);
            }
            _ => {}
        }
    }
}

/// Whether an expression is one number, and no constant.
fn varies(program: &Program, id: ExprId) -> bool {
    let typed = &program.typing[id];
    typed.constant == Constant::No && matches!(typed.ty.as_number(), Some((_, 1)))
}
