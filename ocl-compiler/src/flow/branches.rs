//! Where code branches, for the drivers whose optimisers must not see through that.

use std::collections::{BTreeSet, HashSet};

use super::choices::is_branch;
use super::places::root_variable;
use super::rounds::is_counted;
use super::sharing::{bodies, nodes};
use super::uses::Uses;
use crate::contract::{Binary, Unary};
use crate::program::Program;
use crate::tree::{
    Code, Constant, ExprId, ExprKind, Initializer, ItemId, Loop, LoopForm, StatementId,
    StatementKind,
};

/// The branches of some items.
#[derive(Default)]
pub(crate) struct Branches {
    /// The numbers that are taken for a truth, below any `&&`, `||` and `!`.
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
        Self::among(program, uses, nodes(program, items))
    }

    /// Only those within a loop that may have several ways out, as each in a function with a `goto` may.
    pub(crate) fn of_loops_with_exits(
        program: &Program,
        uses: &Uses,
        items: &BTreeSet<ItemId>,
    ) -> Self {
        use StatementKind::{Break, Goto, Return};
        let tree = &program.tree;
        let kind = |code| match code {
            Code::Statement(id) => Some(&tree[id].kind),
            _ => None,
        };
        let has_exits = |looped: &Loop| {
            let mut test = looped
                .test
                .into_iter()
                .flat_map(|test| tree.within(Code::Expr(test)));
            let mut body = tree.within(Code::Statement(looped.body));
            test.any(|code| is_branch(program, code))
                || body.any(|code| matches!(kind(code), Some(Break | Return(_))))
        };
        let (mut found, mut pending) = (Vec::new(), Vec::new());
        for (_, body) in bodies(program, items) {
            let block = Code::Statement(body.block);
            match tree
                .within(block)
                .any(|code| matches!(kind(code), Some(Goto(_))))
            {
                true => found.push(block),
                false => pending.push(block),
            }
        }
        while let Some(code) = pending.pop() {
            match kind(code) {
                Some(StatementKind::Loop(looped)) if has_exits(looped) => found.push(code),
                _ => pending.extend(tree.children(code)),
            }
        }
        Self::among(
            program,
            uses,
            found.into_iter().flat_map(|code| tree.within(code)),
        )
    }

    fn among(program: &Program, uses: &Uses, all: impl Iterator<Item = Code>) -> Self {
        let mut this = Self::default();
        for code in all {
            match code {
                Code::Statement(id) => this.statement(program, uses, id),
                Code::Expr(id) => this.operator(program, id),
                Code::Variable(_) => {}
            }
        }
        this
    }

    fn statement(&mut self, program: &Program, uses: &Uses, id: StatementId) {
        match &program.tree[id].kind {
            StatementKind::If(branches, _) => {
                for branch in branches {
                    self.test(program, branch.test);
                }
            }
            &StatementKind::Switch(value, _) if varies(program, value) => {
                _ = self.selectors.insert(value)
            }
            StatementKind::Goto(_) => _ = self.jumps.insert(id),
            StatementKind::Loop(looped) => self.looped(program, uses, looped),
            _ => {}
        }
    }

    fn looped(&mut self, program: &Program, uses: &Uses, looped: &Loop) {
        let tree = &program.tree;
        match looped
            .test
            .map(|test| &tree[tree.without_parens(test)].kind)
        {
            Some(&ExprKind::Binary(_, counter, limit)) if is_counted(program, uses, looped) => {
                if varies(program, limit) || !starts_at_constant(program, looped, counter) {
                    self.selectors.insert(limit);
                }
            }
            _ => {
                self.uncounted_loops.insert(looped.body);
                if let Some(test) = looped.test {
                    self.test(program, test);
                }
            }
        }
    }

    fn operator(&mut self, program: &Program, id: ExprId) {
        match program.tree[id].kind {
            ExprKind::Binary(Binary::And | Binary::Or, a, b)
                if !program.typing[id].ty.is_vector() =>
            {
                self.test(program, a);
                self.test(program, b);
            }
            ExprKind::Select(test, Some(_), _) => self.test(program, test),
            ExprKind::Select(value, None, _) if varies(program, value) => {
                self.selectors.insert(value);
            }
            _ => {}
        }
    }

    fn test(&mut self, program: &Program, mut test: ExprId) {
        loop {
            match program.tree[test].kind {
                ExprKind::Paren(inner) => test = inner,
                ExprKind::Unary(Unary::Not, inner) if varies(program, inner) => test = inner,
                ExprKind::Binary(Binary::And | Binary::Or, ..) => return,
                _ => return self.tests.extend(varies(program, test).then_some(test)),
            }
        }
    }
}

/// Whether an expression is one number, and no constant.
fn varies(program: &Program, id: ExprId) -> bool {
    let typed = &program.typing[id];
    typed.constant == Constant::No && matches!(typed.ty.as_number(), Some((_, 1)))
}

/// Whether the first clause of a `for` gives its counter a constant.
fn starts_at_constant(program: &Program, looped: &Loop, counter: ExprId) -> bool {
    let (tree, typing) = (&program.tree, &program.typing);
    let (LoopForm::For(first), Some(counter)) = (looped.form, root_variable(tree, typing, counter))
    else {
        return false;
    };
    let start = match tree[first].kind {
        StatementKind::Declare(all) if tree[all].declarators.contains(&counter) => {
            match tree[counter].initializer {
                Some(Initializer::Single(value)) => value,
                _ => return false,
            }
        }
        StatementKind::Evaluate(id) => match tree[id].kind {
            ExprKind::Assign(None, target, value)
                if root_variable(tree, typing, target) == Some(counter) =>
            {
                value
            }
            _ => return false,
        },
        _ => return false,
    };
    !varies(program, start)
}
