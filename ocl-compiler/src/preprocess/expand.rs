//! Macro expansion: finding uses and their arguments, and rescanning.

use super::Preprocessor;
use super::macros::Macro;
use super::position::Mode;
use crate::limits;
use crate::text::{Kind, Problem, Symbol, Token};

/// The tokens still to scan, last first.
type Pending = Vec<Token>;

impl Preprocessor<'_> {
    /// Expands one use of a macro in a file.
    pub(super) fn expand_in_file(&mut self, name: Token) {
        let start = self.tokens.len();
        self.scan(vec![name], Mode::File, 0);
        if self.tokens.len() > start + 1 {
            self.traces.uses.push(start..self.tokens.len());
        }
    }

    pub(super) fn expand(&mut self, tokens: &[Token], mode: Mode) -> Vec<Token> {
        self.scan(tokens.iter().rev().copied().collect(), mode, 0)
    }

    pub(super) fn scan(&mut self, mut pending: Pending, mode: Mode, depth: usize) -> Vec<Token> {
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
                    let mentions = self.traces.mentions.len();
                    if self.replace(&token, &definition, &mut pending, mode, depth) {
                        // Another device's text has no indices, so its mentions stay in it by name.
                        if self.quiet && depth == 0 {
                            let names = self.traces.mentions.drain(mentions..);
                            out.extend(names.map(|(_, sym)| Token { sym, ..token }));
                        }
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
        if varies {
            self.mention(arguments.iter().flatten().chain([name]));
        }
        let mut replacement = self.substitute(name, definition, &arguments, depth);
        if let Some(first) = replacement.first_mut() {
            first.flags = first.flags & !Token::SPACE | name.flags & Token::SPACE;
        } else if let Some(next) = pending.last_mut() {
            next.flags |= name.flags & Token::SPACE;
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

    /// Records names that the expansion may lose, and that another device may see here.
    fn mention<'t>(&mut self, tokens: impl Iterator<Item = &'t Token>) {
        if !self.in_directive {
            let names = tokens.filter(|token| token.is_name());
            self.traces
                .mentions
                .extend(names.map(|token| (self.tokens.len(), token.sym)));
        }
    }

    /// Counts tokens against the limits, and says whether to go on.
    pub(super) fn spend(&mut self, name: &Token, tokens: &[Token]) -> bool {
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
                self.mention(arguments.iter().flatten().chain(&current));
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
        if arguments.len() != arity && !(definition.variadic && arguments.len() + 1 == arity) {
            self.mention(arguments.iter().flatten());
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
pub(crate) fn escape(text: &str) -> String {
    text.replace('\\', "\\\\")
        .replace('"', "\\\"")
        .replace('\n', "\\n")
}

/// A name as it stands between the quotes of `#line`, where Intel's compiler takes even `\"` for the end.
pub(crate) fn escape_file_name(name: &str) -> String {
    Vec::from_iter(name.split('"').map(escape)).join("\\042")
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
