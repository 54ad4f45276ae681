//! Going on after a declaration that was not understood.

use std::ops::Range;
use std::rc::Rc;

use super::attributes::Attributes;
use super::file::{Unparsed, is_kernel};
use super::{CType, Declarations, Function, Meaning, Parser, Signature, Variable};
use crate::expression::Cursor;
use crate::text::{Kind, Problem, Symbol, Symbols, Token};

impl Declarations {
    /// A definition whose head was not understood, as far as its brackets tell. That is enough to
    /// follow calls through it, and to copy it.
    fn guess_function(
        &self,
        cursor: &Cursor<'_>,
        range: Range<usize>,
        problem: &Problem,
    ) -> Option<Function> {
        let (tokens, mut index, mut found) = (cursor.tokens, range.start, None);
        while index + 1 < range.end && self.closer(index) != Some(range.end - 1) {
            let is_attribute = cursor
                .symbols
                .text(tokens[index].sym)
                .starts_with("__attribute");
            if tokens[index].is_name()
                && !is_attribute
                && tokens[index + 1].sym == Symbol::OPEN_PAREN
            {
                found = Some(index);
            }
            index = self.closer(index).unwrap_or(index) + 1;
        }
        let name_at =
            found.filter(|_| index + 1 < range.end && tokens[index].sym == Symbol::OPEN_BRACE)?;
        let (list, ty) = (
            name_at + 2..self.closer(name_at + 1)?,
            CType::unknown(problem.clone()),
        );
        let params = match tokens[list.clone()] {
            []
            | [
                Token {
                    sym: Symbol::VOID, ..
                },
            ] => Vec::new(),
            _ => vec![Variable {
                aligned: None,
                name: None,
                ty: ty.clone(),
                name_at: list.end,
                type_at: list.start,
                tokens: list.clone(),
            }],
        };
        Some(Function {
            name: tokens[name_at],
            signature: Rc::new(Signature {
                result: ty,
                params,
                list,
            }),
            is_kernel: false,
            attributes: Attributes::default(),
            specifiers: range.start..name_at,
            declarator: name_at..index,
            name_at,
            type_at: range.start,
            body: Some(index..range.end),
        })
    }

    /// Records the declaration at `start` as not understood, and returns where the next one starts.
    pub(super) fn recover(
        &mut self,
        parser: &mut Parser<'_>,
        start: usize,
        mut problem: Problem,
    ) -> usize {
        let (tokens, symbols) = (parser.cursor.tokens, parser.cursor.symbols);
        let (mut index, mut function, mut has_kernel, mut lost) = (start, None, false, false);
        let (mut names, mut is_malformed, mut stray) = (Vec::new(), false, None);
        while let Some(token) = tokens.get(index) {
            if is_kernel(token) && index > start && (has_kernel || index >= parser.cursor.at) {
                // Whatever lacks its end before a kernel, no compiler reads past it.
                is_malformed = true;
                break;
            }
            has_kernel |= is_kernel(token);
            stray = stray.or((token.kind == Kind::Other && !lost).then_some(token));
            let is_attribute = symbols.text(token.sym).starts_with("__attribute");
            let next = tokens.get(index + 1).map(|next| next.sym);
            if token.is_name() && !is_attribute && !lost {
                names.push(*token);
                function = function.or((next == Some(Symbol::OPEN_PAREN)).then_some(*token));
            }
            // After a brace that is never closed, only the next kernel is a safe place to go on.
            lost |= token.sym == Symbol::OPEN_BRACE && self.closer(index).is_none();
            index = self.closer(index).unwrap_or(index) + 1;
            let ends = token.sym == Symbol::SEMICOLON
                || token.sym == Symbol::CLOSE_BRACE
                || (token.sym == Symbol::OPEN_BRACE && (function.is_some() || has_kernel));
            if ends && !lost {
                break;
            }
        }
        if let Some(stray) = stray {
            problem = stray_character(stray, symbols);
            is_malformed = true;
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
            problem = Problem::at(stray, format!("this `{}` {fault}", symbols.text(stray.sym)));
            is_malformed = true;
        }
        // A signature that uses what this may have declared gets this fault, and no other.
        let is_typedef = tokens[start..index]
            .iter()
            .take(4)
            .any(|token| symbols.text(token.sym) == "typedef");
        if is_typedef || (is_malformed && function.is_none()) {
            let unknown = CType::unknown(problem.clone());
            for name in names {
                if !parser.starts_type(&name) && parser.scope.lookup(name.sym).is_none() {
                    parser
                        .scope
                        .declare(name.sym, Meaning::Typedef(unknown.clone()));
                }
            }
        }
        if !has_kernel
            && let Some(helper) = self.guess_function(&parser.cursor, start..index, &problem)
        {
            self.add_function(helper);
        }
        self.unparsed.push(Unparsed {
            tokens: start..index,
            function,
            is_kernel: has_kernel,
            is_malformed,
            problem,
        });
        index
    }
}

fn stray_character(token: &Token, symbols: &Symbols) -> Problem {
    let message = match symbols.text(token.sym).chars().next().unwrap_or_default() {
        '"' | '\'' => "this quote is never closed".into(),
        char::REPLACEMENT_CHARACTER => "outside comments there is a byte that is not UTF-8".into(),
        c if c.is_control() => format!("there is a stray `{}`", c.escape_default()),
        c => format!("there is a stray `{c}`"),
    };
    Problem::at(token, message)
}
