//! Going on after a declaration or a statement that was not understood.

use std::ops::Range;
use std::rc::Rc;

use super::names::{Class, Keyword};
use super::outline::{Function, Outline, Unparsed};
use super::parser::Parser;
use crate::text::{Kind, Problem, Symbol, Token};
use crate::tree::{ItemId, ItemKind, StatementId, StatementKind};

pub(super) fn is_kernel(token: &Token) -> bool {
    matches!(token.sym, Symbol::KERNEL | Symbol::KERNEL_RESERVED)
}

impl Parser<'_> {
    /// The index after the token at `index`, or after the brackets that it opens.
    fn after(&self, index: usize) -> usize {
        self.brackets.closer(index).unwrap_or(index) + 1
    }

    /// Moves past the statement at `start`, in a block that ends at `close`.
    pub(super) fn skip_statement(
        &mut self,
        start: usize,
        close: usize,
        mut problem: Rc<Problem>,
    ) -> StatementId {
        let (tokens, fault) = (self.cursor.tokens, self.cursor.at);
        if self.cursor.peek().kind == Kind::Other {
            problem = self.stray_character(&self.cursor.peek());
        }
        let mut index = self.resume_at.take().unwrap_or(start);
        let mut has_ended = index > start && tokens[index].sym != Symbol::ELSE;
        while !has_ended && index < close {
            let passed = tokens[index].sym;
            index = self.after(index);
            has_ended = index > fault
                && match (passed, tokens[index].sym) {
                    (_, Symbol::ELSE) => false,
                    (Symbol::OPEN_BRACE, next) => {
                        !matches!(next, Symbol::SEMICOLON | Symbol::COMMA)
                    }
                    _ => passed == Symbol::SEMICOLON,
                };
        }
        self.cursor.at = index.min(close);
        self.pass_pragmas(self.cursor.at);
        let names = tokens[start..self.cursor.at]
            .iter()
            .filter(|token| self.is_identifier(token));
        self.put(
            tokens[start],
            StatementKind::Unparsed(problem, names.copied().collect()),
        )
    }

    /// Moves past the declaration at `start`, and lists it as not understood.
    pub(super) fn skip_item(
        &mut self,
        start: usize,
        mut problem: Rc<Problem>,
        outline: &mut Outline,
    ) -> ItemKind {
        let tokens = self.cursor.tokens;
        let (mut index, mut function, mut has_kernel, mut lost) = (start, None, false, false);
        let (mut names, mut is_malformed, mut stray) = (Vec::new(), false, None);
        while let Some(token) = tokens.get(index) {
            if is_kernel(token) && index > start && (has_kernel || index >= self.cursor.at) {
                // Whatever lacks its end before a kernel, no compiler reads past it.
                is_malformed = true;
                break;
            }
            has_kernel |= is_kernel(token);
            stray = stray.or((token.kind == Kind::Other && !lost).then_some(token));
            let next = tokens.get(index + 1).map(|next| next.sym);
            if token.is_name() && self.keyword(token) != Keyword::Attribute && !lost {
                names.push(*token);
                function = function.or((next == Some(Symbol::OPEN_PAREN)).then_some(*token));
            }
            // After a brace that is never closed, only the next kernel is a safe place to go on.
            lost |= token.sym == Symbol::OPEN_BRACE && self.brackets.closer(index).is_none();
            index = self.after(index);
            let ends = token.sym == Symbol::SEMICOLON
                || token.sym == Symbol::CLOSE_BRACE
                || (token.sym == Symbol::OPEN_BRACE && (function.is_some() || has_kernel));
            if ends && !lost {
                break;
            }
        }
        if let Some(stray) = stray {
            (problem, is_malformed) = (self.stray_character(stray), true);
        } else if let Some(stray) = self
            .brackets
            .first_stray(start..index)
            .map(|stray| &tokens[stray])
        {
            let opens = matches!(
                stray.sym,
                Symbol::OPEN_PAREN | Symbol::OPEN_BRACKET | Symbol::OPEN_BRACE
            );
            let fault = if opens {
                "is never closed"
            } else {
                "closes nothing"
            };
            problem = Problem::at(stray, format!("this `{}` {fault}", self.text(stray))).into();
            is_malformed = true;
        }
        // A signature that uses what this may have declared gets this fault, and no other.
        let is_typedef = tokens[start..index]
            .iter()
            .take(4)
            .any(|token| self.text(token) == "typedef");
        let may_be_types = is_typedef || (is_malformed && function.is_none());
        let is_own =
            |name: &Token| self.is_identifier(name) && self.names.class(name.sym, start).is_none();
        names.retain(is_own);
        let (types, mut others) = if may_be_types {
            (names, Vec::new())
        } else {
            (Vec::new(), names)
        };
        others.extend(function.filter(|name| !is_typedef && self.is_identifier(name)));
        for name in &types {
            self.names
                .declare(name.sym, Class::Type { is_vector: false }, start);
        }
        if !has_kernel && let Some(helper) = self.guess_function(start..index) {
            outline.add_function(helper);
        }
        outline.unparsed.push(Unparsed {
            tokens: start..index,
            function,
            is_kernel: has_kernel,
            is_malformed,
            problem: problem.clone(),
        });
        self.cursor.at = index;
        ItemKind::Unparsed {
            problem,
            types,
            others,
        }
    }

    /// A definition whose head was not understood, as far as its brackets tell. That is enough to
    /// follow calls through it, and to copy it.
    fn guess_function(&self, range: Range<usize>) -> Option<Function> {
        let (tokens, mut index, mut found) = (self.cursor.tokens, range.start, None);
        while index + 1 < range.end && self.brackets.closer(index) != Some(range.end - 1) {
            if self.is_identifier(&tokens[index]) && tokens[index + 1].sym == Symbol::OPEN_PAREN {
                found = Some(index);
            }
            index = self.after(index);
        }
        let name_at =
            found.filter(|_| index + 1 < range.end && tokens[index].sym == Symbol::OPEN_BRACE)?;
        Some(Function {
            name: tokens[name_at],
            item: ItemId(self.tree.items.len()),
            nodes: None,
            is_kernel: false,
            specifiers: range.start..name_at,
            declarator: name_at..index,
            name_at,
            list: name_at + 2..self.brackets.closer(name_at + 1)?,
            body: Some(index..range.end),
        })
    }

    fn stray_character(&self, token: &Token) -> Rc<Problem> {
        let message = match self.text(token).chars().next().unwrap_or_default() {
            '"' | '\'' => "this quote is never closed".into(),
            char::REPLACEMENT_CHARACTER => {
                "outside comments there is a byte that is not UTF-8".into()
            }
            c if c.is_control() => format!("there is a stray `{}`", c.escape_default()),
            c => format!("there is a stray `{c}`"),
        };
        Problem::at(token, message).into()
    }
}
