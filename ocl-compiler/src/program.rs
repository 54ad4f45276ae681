//! A program after preprocessing and parsing, as the later stages see it.

use crate::parse::Declarations;
use crate::preprocess::{Macros, Traces};
use crate::text::{Sources, Symbol, Symbols, Token};

/// What no later stage changes. The names in force are in a [`Scope`](crate::parse::Scope) beside it.
pub(crate) struct Program {
    pub(crate) sources: Sources,
    pub(crate) symbols: Symbols,
    /// Every range of tokens is a range of these.
    pub(crate) tokens: Vec<Token>,
    pub(crate) declarations: Declarations,
    pub(crate) traces: Traces,
    /// As they are at the end of the program.
    pub(crate) macros: Macros,
}

impl Program {
    pub(crate) fn text(&self, token: &Token) -> &str {
        self.symbols.text(token.sym)
    }

    /// Whether the token at `index` follows `.` or `->`.
    pub(crate) fn is_member(&self, index: usize) -> bool {
        index > 0 && matches!(self.tokens[index - 1].sym, Symbol::DOT | Symbol::ARROW)
    }

    /// The index of the `(` of the call, if the name at `index` is called as `f(…)` or `(f)(…)`.
    pub(crate) fn call_at(&self, index: usize) -> Option<usize> {
        let tokens = self.tokens.as_slice();
        let mut parens = 0;
        while index + parens + 1 < tokens.len() {
            match tokens[index + parens + 1].sym {
                Symbol::OPEN_PAREN => return Some(index + parens + 1),
                Symbol::CLOSE_PAREN
                    if parens < index
                        && matches!(tokens[index - parens - 1].sym, Symbol::OPEN_PAREN) =>
                {
                    parens += 1
                }
                _ => break,
            }
        }
        None
    }
}
