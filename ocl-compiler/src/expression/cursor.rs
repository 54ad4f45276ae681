//! A position in a run of tokens.

use crate::limits;
use crate::text::{Kind, Problem, Symbol, Symbols, Token};

/// Tokens, and how far they have been read.
#[derive(Clone)]
pub(crate) struct Cursor<'a> {
    pub(crate) tokens: &'a [Token],
    pub(crate) symbols: &'a Symbols,
    /// The index of the next token.
    pub(crate) at: usize,
    /// What is found past the last token.
    end: Token,
    depth: usize,
}

impl<'a> Cursor<'a> {
    pub(crate) fn new(tokens: &'a [Token], symbols: &'a Symbols, end: Token) -> Self {
        Self {
            tokens,
            symbols,
            at: 0,
            end: Token {
                kind: Kind::End,
                sym: Symbol::EMPTY,
                ..end
            },
            depth: 0,
        }
    }

    pub(crate) fn ahead(&self, count: usize) -> Token {
        if self.at + count < self.tokens.len() {
            self.tokens[self.at + count]
        } else {
            self.end
        }
    }

    pub(crate) fn peek(&self) -> Token {
        self.ahead(0)
    }

    /// The spelling of the next token.
    pub(crate) fn text(&self) -> &'a str {
        self.symbols.text(self.peek().sym)
    }

    pub(crate) fn is_at_end(&self) -> bool {
        self.at >= self.tokens.len()
    }

    pub(crate) fn take(&mut self) -> Token {
        let token = self.peek();
        self.at += usize::from(!self.is_at_end());
        token
    }

    pub(crate) fn is_at(&self, symbol: Symbol) -> bool {
        self.peek().sym.0 == symbol.0
    }

    pub(crate) fn eat(&mut self, symbol: Symbol) -> bool {
        let found = self.is_at(symbol);
        self.at += usize::from(found);
        found
    }

    pub(crate) fn expect(&mut self, symbol: Symbol) -> Result<(), Problem> {
        match self.eat(symbol) {
            true => Ok(()),
            false => Err(self.expected(&format!("`{}`", self.symbols.text(symbol)))),
        }
    }

    pub(crate) fn expect_name(&mut self, what: &str) -> Result<Token, Problem> {
        if self.peek().is_name() {
            Ok(self.take())
        } else {
            Err(self.expected(what))
        }
    }

    pub(crate) fn expect_end(&self, otherwise: &str) -> Result<(), Problem> {
        if self.is_at_end() {
            Ok(())
        } else {
            Err(self.expected(otherwise))
        }
    }

    pub(crate) fn expected(&self, what: &str) -> Problem {
        let problem =
            |found: &str| Problem::at(&self.peek(), format!("expected {what}, but {found}"));
        match self.text() {
            "" => problem("nothing follows"),
            "\u{fffd}" => problem("found a byte that is not UTF-8"),
            text => problem(&format!("found `{text}`")),
        }
    }

    /// Moves past the bracket that closes the one at hand.
    pub(crate) fn skip_group(&mut self) {
        let mut nesting = 0;
        while !self.is_at_end() {
            match self.take().sym {
                Symbol::OPEN_PAREN | Symbol::OPEN_BRACKET | Symbol::OPEN_BRACE => nesting += 1,
                Symbol::CLOSE_PAREN | Symbol::CLOSE_BRACKET | Symbol::CLOSE_BRACE => nesting -= 1,
                _ => {}
            }
            if nesting <= 0 {
                break;
            }
        }
    }
}

/// Something that parses from a cursor.
pub(crate) trait Reader<'a>: Sized {
    fn cursor(&mut self) -> &mut Cursor<'a>;

    /// Runs a rule that may recur, unless the stack would grow past the limit.
    fn nested<T>(
        &mut self,
        rule: impl FnOnce(&mut Self) -> Result<T, Problem>,
    ) -> Result<T, Problem> {
        let cursor = self.cursor();
        if cursor.depth == limits::NESTING {
            return Err(Problem::at(
                &cursor.peek(),
                format!("this nests deeper than the limit of {}", limits::NESTING),
            ));
        }
        cursor.depth += 1;
        let result = rule(self);
        self.cursor().depth -= 1;
        result
    }
}

impl<'a> Reader<'a> for Cursor<'a> {
    fn cursor(&mut self) -> &mut Self {
        self
    }
}
