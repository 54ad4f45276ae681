//! Tokens, and their way back to text.

use super::{Pos, Symbol, Symbols};

/// What kind of token it is. Only the first six leave the preprocessor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    /// An identifier or a keyword.
    Name,
    Number,
    Char,
    Str,
    Punct,
    /// A character that C has no use for, or a quote that is not closed.
    Other,
    /// The `#` that starts a directive.
    Directive,
    /// The end of a directive, of a file, or of what a parser was given.
    End,
    /// In a macro's body, the parameter whose number is in `sym`.
    Param,
    /// The end of the expansion of the macro in `sym`.
    MacroEnd,
}

/// A token and where it came from.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Token {
    pub(crate) sym: Symbol,
    /// Where it was written.
    pub(crate) at: Pos,
    /// Where the outermost macro that made it was used, or else `at`.
    pub(crate) origin: Pos,
    /// The length of its spelling.
    pub(crate) len: u16,
    pub(crate) kind: Kind,
    pub(crate) flags: u8,
}

impl Token {
    /// White space precedes it.
    pub(crate) const SPACE: u8 = 1;
    /// It is never expanded again.
    pub(crate) const PAINTED: u8 = 2;
    /// Its spelling is not the text at `at`.
    pub(crate) const MADE: u8 = 4;
    /// It may differ from one device to another, for all that its name tells.
    pub(crate) const DEVICE: u8 = 8;
    /// In a condition, it stands for something that only the driver can confirm.
    pub(crate) const OPEN: u8 = 16;

    /// The end of some text.
    pub(crate) const fn end(at: Pos) -> Self {
        Self {
            sym: Symbol::EMPTY,
            at,
            origin: at,
            len: 0,
            kind: Kind::End,
            flags: 0,
        }
    }

    pub(crate) const fn has(&self, flag: u8) -> bool {
        self.flags & flag != 0
    }

    pub(crate) const fn is_name(&self) -> bool {
        matches!(self.kind, Kind::Name)
    }
}

/// Tokens as one line of text, spaced as they were written but for the insides of brackets.
pub(crate) fn spell(tokens: &[Token], symbols: &Symbols) -> String {
    let mut text = String::new();
    let mut previous: Option<&Token> = None;
    for token in tokens {
        let is_word = |token: &Token| matches!(token.kind, Kind::Name | Kind::Number);
        let spaced = previous.is_some_and(|previous| match (previous.sym, token.sym) {
            (Symbol::OPEN_PAREN | Symbol::OPEN_BRACKET, _)
            | (_, Symbol::CLOSE_PAREN | Symbol::CLOSE_BRACKET | Symbol::COMMA) => false,
            (Symbol::COMMA, _) => true,
            _ => token.has(Token::SPACE) || (is_word(previous) && is_word(token)),
        });
        if spaced {
            text.push(' ');
        }
        text.push_str(symbols.text(token.sym));
        previous = Some(token);
    }
    text
}
