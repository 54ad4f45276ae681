//! The value of one condition, and the question that it leaves for the device.

use super::Preprocessor;
use super::position::{Line, Mode};
use crate::Scalar;
use crate::device::{Builtin, is_reserved};
use crate::expression::{self, Cursor};
use crate::number::Integer;
use crate::text::{Kind, Problem, Symbol, Token, spell};

#[derive(Clone, Copy)]
pub(super) struct Outcome {
    pub(super) holds: bool,
    /// Whether it rests on a name that is the compiler's, directly or through the user's macros.
    pub(super) device: bool,
}

/// A condition in which every name has given way to a number.
#[derive(Default)]
struct Closed {
    tokens: Vec<Token>,
    /// The same as text, with the names that only the driver knows left in.
    text: String,
    /// Whether it asks for a file, which the driver does not have.
    needs_files: bool,
}

impl Preprocessor<'_> {
    pub(super) fn condition(&mut self, line: &Line<'_>) -> Outcome {
        self.try_condition(line).unwrap_or_else(|problem| {
            self.incomplete(problem);
            Outcome {
                holds: false,
                device: self.quiet,
            }
        })
    }

    fn try_condition(&mut self, line: &Line<'_>) -> Result<Outcome, Problem> {
        let tokens = match line.name.sym {
            Symbol::IF | Symbol::ELIF => self.expand(line.rest, Mode::Condition),
            _ => vec![
                Token {
                    sym: Symbol::DEFINED,
                    ..*line.name
                },
                *line.rest.first().unwrap_or(line.end),
            ],
        };
        let closed = self.close(&tokens, line.end)?;
        let mut cursor = Cursor::new(&closed.tokens, &self.symbols, *line.end);
        let steps = expression::parse(&mut cursor)?;
        cursor.expect_end("an operator")?;
        let value = expression::evaluate_condition(&steps, &self.symbols)?;
        let mut holds = value.integer.value != 0;
        if value.marks & Token::OPEN != 0 && !self.quiet {
            holds = self.inquiry.ask(&closed.text, holds);
        }
        if closed.needs_files && !self.quiet {
            let directive = format!("#{} {}", self.symbols.text(line.name.sym), closed.text);
            self.rewrite(line, &directive);
        }
        let device = value.marks & Token::DEVICE != 0;
        Ok(Outcome {
            holds: holds != (line.name.sym == Symbol::IFNDEF),
            device,
        })
    }

    fn close(&mut self, mut rest: &[Token], end: &Token) -> Result<Closed, Problem> {
        let mut closed = Closed::default();
        while let [token, after @ ..] = rest {
            rest = after;
            if !matches!(closed.text.as_bytes().last(), None | Some(b'(' | b'!'))
                && token.sym != Symbol::CLOSE_PAREN
            {
                closed.text.push(' ');
            }
            if !token.is_name() {
                closed.text += self.symbols.text(token.sym);
                closed.tokens.push(*token);
                continue;
            }
            let mut name = token;
            let (value, question) = if token.sym == Symbol::DEFINED {
                (name, rest) = match rest {
                    [name, rest @ ..] if name.is_name() => (name, rest),
                    [open, name, close, rest @ ..]
                        if open.sym == Symbol::OPEN_PAREN
                            && name.is_name()
                            && close.sym == Symbol::CLOSE_PAREN =>
                    {
                        (name, rest)
                    }
                    _ => {
                        return Err(Problem::at(
                            rest.first().unwrap_or(end),
                            "expected the name of a macro",
                        ));
                    }
                };
                self.is_defined(name)
            } else if rest
                .first()
                .is_some_and(|next| next.sym == Symbol::OPEN_PAREN)
            {
                let Some(close) = closing_paren(rest) else {
                    return Err(Problem::at(&rest[0], "this `(` is never closed"));
                };
                closed.needs_files |= token.sym == Symbol::HAS_INCLUDE;
                let operand = &rest[1..close];
                rest = &rest[close + 1..];
                self.feature_test(token, operand)?
            } else {
                self.value_of(token)?
            };
            let text = self.symbols.text(name.sym);
            let mut flags = (token.flags | name.flags) & Token::DEVICE;
            if self.macros.slots.get(name.sym).varies
                || (question.is_some() && (is_reserved(text) || self.compiler.is_standard(text)))
            {
                flags |= Token::DEVICE;
            }
            let literal = format!(
                "{}{}",
                value.value,
                if value.widened().ty == Scalar::Ulong {
                    "u"
                } else {
                    ""
                }
            );
            closed.text += question.as_deref().unwrap_or(&literal);
            flags |= if question.is_some() { Token::OPEN } else { 0 };
            closed
                .tokens
                .push(self.make(&Token { flags, ..*token }, Kind::Number, &literal));
        }
        Ok(closed)
    }

    /// This and the next two give a value, and how to ask for it unless the user's text decides it.
    fn is_defined(&self, name: &Token) -> (Integer, Option<String>) {
        let (slot, text) = (self.macros.slots.get(name.sym), self.symbols.text(name.sym));
        match slot.decided {
            true => (Integer::truth(slot.definition.is_some()), None),
            false => (
                Integer::truth(self.compiler.lookup(text).is_some()),
                Some(format!("defined({text})")),
            ),
        }
    }

    fn value_of(&self, name: &Token) -> Result<(Integer, Option<String>), Problem> {
        if self.macros.slots.get(name.sym).decided
            || matches!(name.sym, Symbol::TRUE | Symbol::FALSE)
        {
            return Ok((Integer::truth(name.sym == Symbol::TRUE), None));
        }
        let text = self.symbols.text(name.sym);
        match self.compiler.lookup(text) {
            Some(Builtin::Fixed(value) | Builtin::Assumed(value)) => Ok((value, Some(text.into()))),
            Some(Builtin::Opaque) => Err(Problem::at(
                name,
                format!("`{text}` is no integer, so `#if` cannot use it"),
            )),
            None => Ok((Integer::truth(false), Some(text.into()))),
        }
    }

    fn feature_test(
        &mut self,
        name: &Token,
        operand: &[Token],
    ) -> Result<(Integer, Option<String>), Problem> {
        if name.sym == Symbol::HAS_INCLUDE {
            return Ok((Integer::truth(self.has_include(name, operand)?), None));
        }
        let (test, operand) = (self.symbols.text(name.sym), spell(operand, &self.symbols));
        if self.macros.slots.get(name.sym).decided
            || !(is_reserved(test) || self.compiler.is_standard(test))
        {
            return Err(Problem::at(
                name,
                format!("`{test}` is not a function-like macro, so `#if` cannot call it"),
            ));
        }
        Ok((
            Integer::truth(self.compiler.has(test, &operand)),
            Some(format!("{test}({operand})")),
        ))
    }
}

/// The index of the `)` for the `(` that starts `tokens`.
fn closing_paren(tokens: &[Token]) -> Option<usize> {
    let mut nesting = 0;
    tokens.iter().position(|token| {
        nesting += i32::from(token.sym == Symbol::OPEN_PAREN)
            - i32::from(token.sym == Symbol::CLOSE_PAREN);
        nesting == 0
    })
}
