//! Macro expansion: arguments, `#`, `##` and rescanning.

use std::borrow::Cow;

use super::Preprocessor;
use super::macros::{Macro, is};
use crate::limits;
use crate::text::{Kind, Problem, Symbol, Token, lexer};

/// Where an expansion reads and writes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mode {
    /// Arguments may go on in the file, and the result joins the program.
    File,
    /// The tokens are all there is.
    List,
    /// As `List`, but the operands of `defined` and `__has_include` stay as they are.
    Condition,
}

/// The tokens still to scan, last first.
type Pending = Vec<Token>;

impl Preprocessor<'_> {
    /// Expands one use of a macro in a file.
    pub(super) fn expand_in_file(&mut self, name: Token) {
        self.scan(vec![name], Mode::File, 0);
    }

    pub(super) fn expand(&mut self, tokens: &[Token], mode: Mode) -> Vec<Token> {
        self.scan(tokens.iter().rev().copied().collect(), mode, 0)
    }

    fn scan(&mut self, mut pending: Pending, mode: Mode, depth: usize) -> Vec<Token> {
        if depth == 0 {
            self.work_before_use = self.work;
        }
        let mut out = Vec::new();
        while let Some(mut token) = self.pop(&mut pending) {
            if token.is_name() && !token.has(Token::PAINTED) && !self.stopped {
                let slot = self.macros.slots.get(token.sym);
                if slot.busy {
                    token.flags |= Token::PAINTED;
                } else if let Some(definition) = slot.definition.clone() {
                    if self.replace(&token, &definition, &mut pending, mode, depth) {
                        continue;
                    }
                } else if mode == Mode::Condition {
                    protect_operand(&token, &mut pending);
                }
            }
            match mode {
                Mode::File => self.tokens.push(token),
                _ => out.push(token),
            }
        }
        out
    }

    fn pop(&mut self, pending: &mut Pending) -> Option<Token> {
        loop {
            let token = pending.pop()?;
            if !matches!(token.kind, Kind::MacroEnd) {
                return Some(token);
            }
            self.macros.slots.get_mut(token.sym).busy = false;
        }
    }

    fn next_is_paren(&mut self, pending: &mut Pending, mode: Mode) -> bool {
        match self.pop(pending) {
            Some(next) => {
                pending.push(next);
                next.sym == Symbol::OPEN_PAREN
            }
            None => {
                mode == Mode::File && self.frame.tokens[self.frame.next].sym == Symbol::OPEN_PAREN
            }
        }
    }

    /// Puts a macro's replacement back to be scanned. Returns false if this is no use of it.
    fn replace(
        &mut self,
        name: &Token,
        definition: &Macro,
        pending: &mut Pending,
        mode: Mode,
        depth: usize,
    ) -> bool {
        let mut arguments = Vec::new();
        if name.sym == Symbol::PRAGMA_OPERATOR && mode != Mode::File {
            return false;
        }
        if definition.arity.is_some() {
            if !self.next_is_paren(pending, mode) {
                return false;
            }
            match self.arguments(name, definition, pending, mode) {
                Some(found) => arguments = found,
                None => return true,
            }
        }
        if definition.computed {
            pending.extend(self.compute(name, &arguments));
            return true;
        }
        let varies = self.macros.slots.get(name.sym).varies;
        if varies && !self.in_directive {
            let names = arguments
                .iter()
                .flatten()
                .chain([name])
                .filter(|token| token.is_name());
            self.traces
                .mentions
                .extend(names.map(|token| (self.tokens.len(), token.sym)));
        }
        let mut replacement = self.substitute(name, definition, &arguments, depth);
        if let Some(first) = replacement.first_mut() {
            first.flags = first.flags & !Token::SPACE | name.flags & Token::SPACE;
        }
        let device = if varies {
            Token::DEVICE
        } else {
            name.flags & Token::DEVICE
        };
        self.macros.slots.get_mut(name.sym).busy = true;
        pending.push(Token {
            kind: Kind::MacroEnd,
            ..*name
        });
        while let Some(mut token) = replacement.pop() {
            token.flags |= device;
            pending.push(token);
        }
        true
    }

    /// Counts tokens against the limits, and says whether to go on.
    fn spend(&mut self, name: &Token, tokens: &[Token]) -> bool {
        let mut index = 0;
        while index < tokens.len() {
            self.work += 1 + tokens[index].len as usize / 16;
            index += 1;
        }
        self.work += tokens.is_empty() as usize;
        let (what, limit) = if self.work - self.work_before_use > limits::TOKENS_PER_USE {
            ("this macro expands", limits::TOKENS_PER_USE)
        } else if self.work > limits::EXPANDED_TOKENS {
            ("the macros of this program expand", limits::EXPANDED_TOKENS)
        } else {
            return !self.stopped;
        };
        let used = Token {
            at: name.origin,
            flags: Token::MADE,
            ..*name
        };
        self.stop(Problem::at(
            &used,
            format!("{what} to more than the limit of {limit} tokens"),
        ));
        false
    }

    fn arguments(
        &mut self,
        name: &Token,
        definition: &Macro,
        pending: &mut Pending,
        mode: Mode,
    ) -> Option<Vec<Vec<Token>>> {
        let arity = definition.arity?;
        let (mut arguments, mut current, mut nesting) = (Vec::new(), Vec::new(), 0);
        loop {
            let next = match self.pop(pending) {
                None if mode == Mode::File => self.next_token(),
                next => next,
            };
            let Some(mut token) = next else {
                let message = format!(
                    "the arguments of `{}` lack their `)`",
                    self.symbols.text(name.sym)
                );
                self.incomplete(Problem::at(name, message));
                return None;
            };
            match token.sym {
                Symbol::OPEN_PAREN if nesting == 0 => {
                    nesting = 1;
                    continue;
                }
                Symbol::OPEN_PAREN => nesting += 1,
                Symbol::CLOSE_PAREN if nesting == 1 => break,
                Symbol::CLOSE_PAREN => nesting -= 1,
                Symbol::COMMA
                    if nesting == 1 && !(definition.variadic && arguments.len() + 1 == arity) =>
                {
                    arguments.push(std::mem::take(&mut current));
                    continue;
                }
                sym if self.macros.slots.get(sym).busy => token.flags |= Token::PAINTED,
                _ => {}
            }
            current.push(token);
        }
        if arity > 0 || !current.is_empty() || !arguments.is_empty() {
            arguments.push(current);
        }
        if definition.variadic && arguments.len() + 1 == arity {
            arguments.push(Vec::new());
        }
        if arguments.len() != arity {
            let (text, given) = (self.symbols.text(name.sym), arguments.len());
            let (least, wanted) = if definition.variadic {
                ("at least ", arity - 1)
            } else {
                ("", arity)
            };
            let plural = if wanted == 1 { "" } else { "s" };
            let message = format!(
                "the macro `{text}` takes {least}{wanted} argument{plural}, but is given {given}"
            );
            self.incomplete(Problem::at(name, message));
            return None;
        }
        arguments
            .iter()
            .all(|argument| self.spend(name, argument))
            .then_some(arguments)
    }

    fn substitute(
        &mut self,
        name: &Token,
        definition: &Macro,
        arguments: &[Vec<Token>],
        depth: usize,
    ) -> Vec<Token> {
        let body = &*resolve_va_opt(definition, arguments);
        let mut expanded: Vec<Option<Vec<Token>>> = vec![None; arguments.len()];
        let mut out: Vec<Token> = Vec::with_capacity(body.len());
        // `operand` is where the left side of a `##` would start in `out`.
        let (mut index, mut operand, mut pasting) = (0, 0, false);
        while index < body.len() {
            let mut token = body[index];
            token.origin = name.origin;
            index += 1;
            if is(&token, Symbol::PASTE) {
                pasting = true;
                continue;
            }
            let start = out.len();
            if matches!(token.kind, Kind::Param) {
                let number = token.sym.0 as usize;
                let written = arguments.get(number).map_or(&[][..], Vec::as_slice);
                // GNU C's `, ## __VA_ARGS__` drops the comma before nothing, and pastes nothing.
                if pasting
                    && definition.variadic
                    && number + 1 == arguments.len()
                    && index >= 3
                    && is(&body[index - 3], Symbol::COMMA)
                {
                    pasting = false;
                    if written.is_empty() && arguments.len() > 1 {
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
                && let Some(joined) = self.paste(&out[start - 1], &out[start])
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
    fn argument(&mut self, name: &Token, written: &[Token], depth: usize) -> Vec<Token> {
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

    fn paste(&mut self, left: &Token, right: &Token) -> Option<Token> {
        let (a, b) = (self.symbols.text(left.sym), self.symbols.text(right.sym));
        let text = [a, b].concat();
        let Some(kind) = lexer::single(&text) else {
            self.report(Problem::at(
                left,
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

    /// The value of a macro that has no body to give it.
    fn compute(&mut self, name: &Token, arguments: &[Vec<Token>]) -> Option<Token> {
        // Within a macro, compilers give the line on which its use ends.
        let last_read = self
            .frame
            .next
            .checked_sub(1)
            .map(|last| self.frame.tokens[last].at);
        let (file, line) = self.sources.line(
            last_read
                .filter(|_| name.at != name.origin)
                .unwrap_or(name.origin),
        );
        let (kind, text) = match name.sym {
            Symbol::LINE_MACRO => (Kind::Number, line.to_string()),
            Symbol::FILE_MACRO => (Kind::Str, format!("\"{}\"", escape(file))),
            Symbol::COUNTER_MACRO => {
                let value = self.counter;
                self.counter += usize::from(!self.quiet);
                (Kind::Number, value.to_string())
            }
            _ => {
                let operand = self.argument(name, arguments.first()?, 0);
                self.pragma_operator(name, &operand);
                return None;
            }
        };
        Some(self.make(name, kind, &text))
    }
}

/// Text as it stands between the quotes of a string literal.
pub(super) fn escape(text: &str) -> String {
    text.replace('\\', "\\\\")
        .replace('"', "\\\"")
        .replace('\n', "\\n")
}

fn protect_operand(operator: &Token, pending: &mut Pending) {
    let mut following = pending
        .iter_mut()
        .rev()
        .filter(|token| token.kind != Kind::MacroEnd);
    if operator.sym == Symbol::DEFINED {
        if let Some(name) = following.find(|token| token.sym != Symbol::OPEN_PAREN) {
            name.flags |= Token::PAINTED;
        }
    } else if operator.sym == Symbol::HAS_INCLUDE
        && following
            .nth(1)
            .is_some_and(|token| token.sym == Symbol::LT)
    {
        following
            .take_while(|token| token.sym != Symbol::GT)
            .for_each(|token| token.flags |= Token::PAINTED);
    }
}

/// The body with each `__VA_OPT__(…)` replaced by its contents, or by a parameter with no argument.
fn resolve_va_opt<'a>(definition: &'a Macro, arguments: &[Vec<Token>]) -> Cow<'a, [Token]> {
    if !definition.variadic
        || !definition
            .body
            .iter()
            .any(|token| is(token, Symbol::VA_OPT))
    {
        return Cow::Borrowed(&definition.body);
    }
    let keep = arguments.last().is_some_and(|rest| !rest.is_empty());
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
