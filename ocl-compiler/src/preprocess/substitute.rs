//! Putting a macro's arguments into its body, with `#` and `##`.

use std::borrow::Cow;

use super::Preprocessor;
use super::expand::escape;
use super::macros::{Macro, is};
use super::position::Mode;
use crate::limits;
use crate::text::{Kind, Problem, Symbol, Token, lexer};

impl Preprocessor<'_> {
    pub(super) fn substitute(
        &mut self,
        name: &Token,
        definition: &Macro,
        arguments: &[Vec<Token>],
        depth: usize,
    ) -> Vec<Token> {
        let rest = definition
            .arity
            .and_then(|arity| arguments.get(arity.checked_sub(1)?));
        let body = &*resolve_va_opt(definition, || {
            rest.is_some_and(|rest| !self.argument(name, rest, depth).is_empty())
        });
        let mut expanded: Vec<Option<Vec<Token>>> = vec![None; arguments.len()];
        let mut out: Vec<Token> = Vec::with_capacity(body.len());
        // `operand` is where the left side of a `##` would start in `out`.
        let (mut index, mut operand, mut pasting) = (0, 0, false);
        // The space before an argument that is empty falls to the next token.
        let mut space = 0;
        let mut operator = *name;
        while index < body.len() {
            let mut token = body[index];
            token.origin = name.origin;
            index += 1;
            if is(&token, Symbol::PASTE) {
                (pasting, operator) = (true, token);
                continue;
            }
            let start = out.len();
            // The space around `##` is no space in the result.
            token.flags = if pasting {
                token.flags & !Token::SPACE
            } else {
                token.flags
            } | std::mem::take(&mut space);
            if matches!(token.kind, Kind::Param) {
                let number = token.sym.0 as usize;
                let written = arguments.get(number).map_or(&[][..], Vec::as_slice);
                // GNU C's `, ## __VA_ARGS__` drops the comma before nothing, and pastes nothing.
                if pasting
                    && definition.variadic
                    && Some(number + 1) == definition.arity
                    && index >= 3
                    && is(&body[index - 3], Symbol::COMMA)
                {
                    pasting = false;
                    if number == arguments.len() {
                        out.pop();
                        operand = out.len();
                        continue;
                    }
                }
                if written.is_empty()
                    || pasting
                    || (index < body.len() && is(&body[index], Symbol::PASTE))
                {
                    out.extend_from_slice(written);
                } else {
                    out.extend_from_slice(
                        expanded[number].get_or_insert_with(|| self.argument(name, written, depth)),
                    );
                }
                if let Some(first) = out.get_mut(start) {
                    first.flags = first.flags & !Token::SPACE | token.flags & Token::SPACE;
                } else if !pasting {
                    space = token.flags & Token::SPACE;
                }
            } else if is(&token, Symbol::HASH) && definition.arity.is_some() && index < body.len() {
                let written = arguments
                    .get(body[index].sym.0 as usize)
                    .map_or(&[][..], Vec::as_slice);
                self.spend(name, written);
                out.push(self.stringify(&token, written));
                index += 1;
            } else {
                out.push(token);
            }
            if !self.spend(name, &out[start..]) {
                return Vec::new();
            }
            if !pasting {
                operand = start;
            } else if operand < start
                && start < out.len()
                && let Some(joined) = self.paste(&out[start - 1], &operator, &out[start])
            {
                self.spend(name, &[joined]);
                out[start - 1] = Token {
                    origin: name.origin,
                    ..joined
                };
                out.remove(start);
            }
            pasting = false;
        }
        out
    }

    /// An argument with its own macros expanded.
    pub(super) fn argument(&mut self, name: &Token, written: &[Token], depth: usize) -> Vec<Token> {
        if depth == limits::NESTING {
            let message = format!("macro arguments nest deeper than the limit of {depth}");
            self.stop(Problem::at(name, message));
            return Vec::new();
        }
        if written
            .iter()
            .all(|token| self.macros.slots.get(token.sym).definition.is_none())
        {
            return written.to_vec();
        }
        self.scan(
            written.iter().rev().copied().collect(),
            Mode::List,
            depth + 1,
        )
    }

    /// A token with a new spelling, in the place of another.
    pub(super) fn make(&mut self, place: &Token, kind: Kind, text: &str) -> Token {
        if text.len() > limits::TOKEN_BYTES {
            self.stop(lexer::too_long(place));
            return Token {
                kind: Kind::Number,
                sym: Symbol::ZERO,
                ..*place
            };
        }
        let flags = place.flags & !Token::PAINTED | Token::MADE;
        Token {
            sym: self.symbols.intern(text),
            len: text.len() as u16,
            kind,
            flags,
            ..*place
        }
    }

    fn paste(&mut self, left: &Token, operator: &Token, right: &Token) -> Option<Token> {
        let (a, b) = (self.symbols.text(left.sym), self.symbols.text(right.sym));
        let text = [a, b].concat();
        let Some(kind) = lexer::single(&text) else {
            self.report(Problem::at(
                operator,
                format!("`##` joins `{a}` and `{b}`, which do not make one token"),
            ));
            return None;
        };
        Some(self.make(
            &Token {
                flags: left.flags | right.flags & Token::DEVICE,
                ..*left
            },
            kind,
            &text,
        ))
    }

    fn stringify(&mut self, hash: &Token, tokens: &[Token]) -> Token {
        let mut text = String::from('"');
        for (index, token) in tokens.iter().enumerate() {
            if text.len() > limits::TOKEN_BYTES {
                break;
            }
            if index > 0 && token.has(Token::SPACE) {
                text.push(' ');
            }
            match (token.kind, self.symbols.text(token.sym)) {
                (Kind::Str | Kind::Char, spelling) => text += &escape(spelling),
                (_, spelling) => text += spelling,
            }
        }
        self.make(hash, Kind::Str, &(text + "\""))
    }
}

/// The body with each `__VA_OPT__(…)` replaced by its contents, or by a parameter with no argument.
fn resolve_va_opt(definition: &Macro, has_rest: impl FnOnce() -> bool) -> Cow<'_, [Token]> {
    if !definition.variadic
        || !definition
            .body
            .iter()
            .any(|token| is(token, Symbol::VA_OPT))
    {
        return Cow::Borrowed(&definition.body);
    }
    let keep = has_rest();
    let (mut body, mut tokens) = (Vec::new(), definition.body.iter().peekable());
    while let Some(token) = tokens.next() {
        if !is(token, Symbol::VA_OPT)
            || tokens
                .next_if(|next| is(next, Symbol::OPEN_PAREN))
                .is_none()
        {
            body.push(*token);
            continue;
        }
        let (start, mut nesting) = (body.len(), 1);
        for inner in tokens.by_ref() {
            nesting += i32::from(is(inner, Symbol::OPEN_PAREN))
                - i32::from(is(inner, Symbol::CLOSE_PAREN));
            if nesting == 0 {
                break;
            }
            body.push(if keep {
                *inner
            } else {
                Token {
                    kind: Kind::Param,
                    sym: Symbol(u32::MAX),
                    ..*inner
                }
            });
        }
        if let Some(first) = body.get_mut(start) {
            first.flags |= token.flags & Token::SPACE;
        }
    }
    Cow::Owned(body)
}
