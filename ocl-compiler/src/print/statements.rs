//! Statements.

use super::expressions::{COMMA, CONDITIONAL};
use super::writer::Writer;
use crate::tree::{Assertion, ExprId, Loop, LoopForm, Prefix, StatementId, StatementKind};

impl Writer<'_> {
    pub(super) fn statement(&mut self, id: StatementId) {
        let statement = &self.tree[id];
        let at = &statement.at;
        match &statement.kind {
            StatementKind::Empty => self.move_to(at),
            StatementKind::Declare(declaration) => self.declaration(*declaration),
            StatementKind::Evaluate(value) => self.expression(*value, COMMA),
            StatementKind::Block(statements, end) => {
                self.token(at);
                statements.iter().for_each(|&each| self.statement(each));
                return self.token(end);
            }
            StatementKind::If(branches, otherwise) => {
                for (index, branch) in branches.iter().enumerate() {
                    if index > 0 {
                        self.loose("else");
                    }
                    self.token(&branch.at);
                    self.head(branch.test);
                    self.statement(branch.body);
                }
                if let Some(body) = otherwise {
                    self.loose("else");
                    self.statement(*body);
                }
                return;
            }
            StatementKind::Loop(looped) => {
                self.token(at);
                return self.looped(looped);
            }
            StatementKind::Switch(value, body) => {
                self.token(at);
                self.head(*value);
                return self.statement(*body);
            }
            StatementKind::Prefixed(prefixes, body) => {
                prefixes.iter().for_each(|prefix| self.prefix(prefix));
                return self.statement(*body);
            }
            StatementKind::Goto(label) => self.tokens(&[*at, *label]),
            StatementKind::Break | StatementKind::Continue => self.token(at),
            StatementKind::Return(value) => {
                self.token(at);
                self.optional(*value);
            }
            StatementKind::Pragma(pragma) => return self.pragma(*pragma),
            StatementKind::Assertion(assertion) => return self.assertion(assertion),
            StatementKind::Assembly(tokens) => self.tokens(tokens),
            // Nothing that holds one is printed from its nodes.
            StatementKind::Unparsed(..) => {}
        }
        self.word(";");
    }

    pub(super) fn assertion(&mut self, assertion: &Assertion) {
        self.token(&assertion.at);
        self.arguments(&assertion.arguments);
        self.word(";");
    }

    fn optional(&mut self, value: Option<ExprId>) {
        value
            .into_iter()
            .for_each(|value| self.expression(value, COMMA));
    }

    fn head(&mut self, test: ExprId) {
        self.loose("(");
        self.expression(test, COMMA);
        self.word(")");
    }

    fn looped(&mut self, looped: &Loop) {
        match looped.form {
            LoopForm::For(first) => {
                self.loose("(");
                self.statement(first);
                self.optional(looped.test);
                self.word(";");
                self.optional(looped.step);
                self.word(")");
                self.statement(looped.body);
            }
            LoopForm::While => {
                looped.test.into_iter().for_each(|test| self.head(test));
                self.statement(looped.body);
            }
            LoopForm::Do => {
                self.statement(looped.body);
                self.word(" while");
                looped.test.into_iter().for_each(|test| self.head(test));
                self.word(";");
            }
        }
    }

    /// A constant, or the two ends of GNU C's range.
    pub(super) fn range(&mut self, first: ExprId, last: Option<ExprId>) {
        self.expression(first, CONDITIONAL);
        if let Some(last) = last {
            self.word(" ... ");
            self.expression(last, CONDITIONAL);
        }
    }

    fn prefix(&mut self, prefix: &Prefix) {
        match prefix {
            Prefix::Label(word) | Prefix::Default(word) => self.token(word),
            Prefix::Case(at, first, last) => {
                self.token(at);
                self.range(*first, *last);
            }
            Prefix::Attributes(attributes) => return self.attributes([attributes]),
            Prefix::Pragma(pragma) => return self.pragma(*pragma),
            Prefix::Macro(name) => return self.token(name),
        }
        self.word(":");
    }
}
