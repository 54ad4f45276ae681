//! What the preprocessor leaves beside the tokens.

use std::ops::Range;

use crate::text::lexer::Comment;
use crate::text::{Symbol, Token};

/// What the preprocessor leaves beside the tokens. Each entry has the index of the token that it
/// precedes, and each list is in that order.
#[derive(Default)]
pub(crate) struct Traces {
    pub(crate) comments: Vec<(usize, Comment)>,
    pub(crate) pragmas: Vec<Pragma>,
    /// The greatest alignment of a field, from each `#pragma pack` on.
    pub(crate) packs: Vec<(usize, Option<usize>)>,
    /// The text of the branches that another device would take.
    pub(crate) elsewhere: Vec<(usize, Vec<Token>)>,
    /// The macros used here that another device would define otherwise, and the names in their arguments.
    pub(crate) mentions: Vec<(usize, Symbol)>,
    /// The tokens that each use of a macro has made, if more than one.
    pub(crate) uses: Vec<Range<usize>>,
}

/// A pragma that a copy of the code after it needs too.
pub(crate) struct Pragma {
    /// The token that it precedes.
    pub(crate) index: usize,
    /// What follows `#pragma`, with macros expanded where the compiler would.
    pub(crate) tokens: Vec<Token>,
}
