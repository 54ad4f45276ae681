//! The grammar of statements.

use std::rc::Rc;

use super::names::Keyword;
use super::parser::{Parsed, Parser};
use crate::text::{Problem, Symbol, Token, Verdict};
use crate::tree::{
    Branch, ExprId, Loop, LoopForm, Node, Prefix, Statement, StatementId, StatementKind,
};

impl Parser<'_> {
    pub(super) fn put(&mut self, at: Token, kind: StatementKind) -> StatementId {
        Statement { at, kind }.add_to(&mut self.tree)
    }

    /// Reads from a `{` on. A statement that cannot be read spoils no other.
    pub(super) fn block(&mut self) -> Parsed<StatementId> {
        let Some(close) = self.brackets.closer(self.cursor.at) else {
            return Err(self.expected("a whole block"));
        };
        let (at, outer, mut statements) = (self.cursor.take(), self.names.enter(), Vec::new());
        loop {
            while let Some(pragma) = self.pragma() {
                statements.push(self.put(self.tree[pragma].at, StatementKind::Pragma(pragma)));
            }
            let start = self.cursor.at;
            if start >= close {
                break;
            }
            statements.push(match self.block_item() {
                Ok(statement) => statement,
                Err(problem) => {
                    self.names.leave(outer + 1);
                    self.skip_statement(start, close, problem)
                }
            });
        }
        self.names.leave(outer);
        self.cursor.at = close;
        let end = self.cursor.take();
        Ok(self.put(at, StatementKind::Block(statements, end)))
    }

    fn block_item(&mut self) -> Parsed<StatementId> {
        let at = self.cursor.peek();
        let kind = if self.is_at_assertion() {
            StatementKind::Assertion(self.assertion()?)
        } else if self.is_at_declaration() {
            self.local_declaration()?
        } else {
            return self.statement();
        };
        Ok(self.put(at, kind))
    }

    fn is_at_declaration(&mut self) -> bool {
        let start = self.cursor.at;
        while self.is_at_attributes() || self.cursor.is_at(Symbol::EXTENSION) {
            if self.cursor.take().sym != Symbol::EXTENSION {
                self.skip_group();
            }
        }
        let (first, second) = (self.cursor.peek(), self.cursor.ahead(1));
        // An unknown name counts where only a type could stand.
        let only_a_type = match second.sym {
            Symbol::STAR => {
                self.is_undeclared(&self.cursor.ahead(2))
                    && matches!(
                        self.cursor.ahead(3).sym,
                        Symbol::ASSIGN | Symbol::SEMICOLON | Symbol::COMMA
                    )
            }
            _ => second.is_name() && self.keyword(&second) != Keyword::Reserved,
        };
        let found = second.sym != Symbol::COLON
            && (self.starts_type(&first)
                || (only_a_type && self.is_undeclared(&first) && !self.is_at_assembly()));
        self.cursor.at = start;
        found
    }

    fn local_declaration(&mut self) -> Parsed<StatementKind> {
        let mut declaration = self.specifiers()?;
        let mut is_due = !self.cursor.is_at(Symbol::SEMICOLON);
        while is_due {
            let id = self.named_declarator(&declaration)?;
            if self.cursor.eat(Symbol::ASSIGN) {
                self.tree[id].initializer = Some(self.initializer()?);
            }
            declaration.declarators.push(id);
            is_due = self.cursor.eat(Symbol::COMMA);
        }
        self.semicolon()?;
        Ok(StatementKind::Declare(declaration.add_to(&mut self.tree)))
    }

    /// If it is missing and a statement could start here, reading goes on from here.
    fn semicolon(&mut self) -> Parsed<()> {
        if self.cursor.eat(Symbol::SEMICOLON) {
            return Ok(());
        }
        let (next, problem) = (self.cursor.peek(), self.expected("`;`"));
        if problem.verdict != Verdict::Invalid
            || !(next.is_name() || next.sym == Symbol::CLOSE_BRACE)
        {
            return Err(problem);
        }
        self.resume_at = Some(self.cursor.at);
        let message = format!("expected `;` after this, but found `{}`", self.text(&next));
        Err(Rc::new(Problem::at(
            &self.cursor.tokens[self.cursor.at - 1],
            message,
        )))
    }

    fn statement(&mut self) -> Parsed<StatementId> {
        let (at, prefixes) = (self.cursor.peek(), self.prefixes()?);
        let statement = match self.cursor.is_at(Symbol::CLOSE_BRACE) && !prefixes.is_empty() {
            true => self.put(self.cursor.peek(), StatementKind::Empty),
            false => self.nested(Self::bare_statement)?,
        };
        Ok(match prefixes.is_empty() {
            true => statement,
            false => self.put(at, StatementKind::Prefixed(prefixes, statement)),
        })
    }

    fn is_at_label(&self) -> bool {
        self.cursor.ahead(1).sym == Symbol::COLON && self.is_identifier(&self.cursor.peek())
    }

    pub(super) fn is_at_prefix(&self) -> bool {
        let is_case = matches!(self.cursor.peek().sym, Symbol::CASE | Symbol::DEFAULT);
        is_case || self.is_at_label() || self.is_at_attributes()
    }

    fn prefixes(&mut self) -> Parsed<Vec<Prefix>> {
        let mut prefixes = Vec::new();
        loop {
            prefixes.extend(std::iter::from_fn(|| self.pragma()).map(Prefix::Pragma));
            let at = self.cursor.peek();
            prefixes.push(match at.sym {
                Symbol::CASE => {
                    self.cursor.take();
                    let (first, last) = self.range()?;
                    Prefix::Case(at, first, last)
                }
                Symbol::DEFAULT => Prefix::Default(self.cursor.take()),
                _ if self.is_at_label() => Prefix::Label(self.cursor.take()),
                _ if self.is_at_attributes() => {
                    prefixes.push(Prefix::Attributes(self.attributes()?));
                    continue;
                }
                _ => return Ok(prefixes),
            });
            self.expect(Symbol::COLON)?;
        }
    }

    fn bare_statement(&mut self) -> Parsed<StatementId> {
        let at = self.cursor.peek();
        let kind = match at.sym {
            Symbol::OPEN_BRACE => return self.block(),
            Symbol::IF => self.choice(),
            Symbol::FOR | Symbol::WHILE | Symbol::DO => self.looped(),
            Symbol::SWITCH => self.switch(),
            _ => self.simple(),
        }?;
        Ok(self.put(at, kind))
    }

    fn simple(&mut self) -> Parsed<StatementKind> {
        let first = self.cursor.peek();
        if matches!(
            first.sym,
            Symbol::GOTO | Symbol::BREAK | Symbol::CONTINUE | Symbol::RETURN
        ) {
            self.cursor.take();
        }
        let kind = match first.sym {
            Symbol::SEMICOLON => StatementKind::Empty,
            Symbol::GOTO => StatementKind::Goto(self.identifier("a label")?),
            Symbol::BREAK => StatementKind::Break,
            Symbol::CONTINUE => StatementKind::Continue,
            Symbol::RETURN => StatementKind::Return(self.expression_before(Symbol::SEMICOLON)?),
            _ if self.is_at_assembly() => {
                let start = self.cursor.at;
                while self.cursor.peek().is_name() {
                    self.cursor.take();
                }
                StatementKind::Assembly(self.through_group(start)?)
            }
            _ if self.starts_type(&first) => {
                let problem = Problem::at(&first, "a declaration cannot stand here");
                return Err(problem
                    .note("put it in braces, with the statements that use it")
                    .into());
            }
            _ => StatementKind::Evaluate(self.expression()?),
        };
        self.semicolon().map(|()| kind)
    }

    fn is_at_assembly(&self) -> bool {
        matches!(self.cursor.text(), "asm" | "__asm" | "__asm__")
            && self.is_undeclared(&self.cursor.peek())
    }

    fn expression_before(&mut self, end: Symbol) -> Parsed<Option<ExprId>> {
        (!self.cursor.is_at(end))
            .then(|| self.expression())
            .transpose()
    }

    /// A keyword, and an expression in parentheses.
    fn head(&mut self) -> Parsed<ExprId> {
        self.cursor.take();
        self.expect(Symbol::OPEN_PAREN)?;
        let test = self.expression()?;
        self.expect(Symbol::CLOSE_PAREN).map(|()| test)
    }

    fn choice(&mut self) -> Parsed<StatementKind> {
        let mut branches = Vec::new();
        loop {
            branches.push(Branch {
                at: self.cursor.peek(),
                test: self.head()?,
                body: self.statement()?,
            });
            if !self.cursor.eat(Symbol::ELSE) {
                return Ok(StatementKind::If(branches, None));
            }
            if !self.cursor.is_at(Symbol::IF) {
                return Ok(StatementKind::If(branches, Some(self.statement()?)));
            }
        }
    }

    fn switch(&mut self) -> Parsed<StatementKind> {
        Ok(StatementKind::Switch(self.head()?, self.statement()?))
    }

    fn looped(&mut self) -> Parsed<StatementKind> {
        let outer = self.names.enter();
        let (form, test, step, body) = match self.cursor.peek().sym {
            Symbol::WHILE => (LoopForm::While, Some(self.head()?), None, self.statement()?),
            Symbol::DO => {
                self.cursor.take();
                let body = self.statement()?;
                if !self.cursor.is_at(Symbol::WHILE) {
                    return Err(self.expected("`while`"));
                }
                let test = self.head()?;
                self.semicolon()?;
                (LoopForm::Do, Some(test), None, body)
            }
            _ => {
                let first = self.first_clause()?;
                let test = self.expression_before(Symbol::SEMICOLON)?;
                self.expect(Symbol::SEMICOLON)?;
                let step = self.expression_before(Symbol::CLOSE_PAREN)?;
                self.expect(Symbol::CLOSE_PAREN)?;
                (LoopForm::For(first), test, step, self.statement()?)
            }
        };
        self.names.leave(outer);
        Ok(StatementKind::Loop(Loop {
            form,
            test,
            step,
            body,
        }))
    }

    fn first_clause(&mut self) -> Parsed<StatementId> {
        self.cursor.take();
        self.expect(Symbol::OPEN_PAREN)?;
        let at = self.cursor.peek();
        let kind = match self.is_at_declaration() {
            true => self.local_declaration(),
            false => self.expression_before(Symbol::SEMICOLON).and_then(|first| {
                self.semicolon()?;
                Ok(first.map_or(StatementKind::Empty, StatementKind::Evaluate))
            }),
        };
        // The rest of the parentheses is no statement.
        self.resume_at = None;
        Ok(self.put(at, kind?))
    }
}
