//! Where the preprocessor is: in which file, which conditional group and which directive.

use std::rc::Rc;

use crate::text::lexer::Comment;
use crate::text::{Pos, Symbol, Token};

/// One file that is being read.
#[derive(Default)]
pub(super) struct Frame {
    pub(super) tokens: Rc<Vec<Token>>,
    pub(super) next: usize,
    /// Those not yet passed, last first.
    pub(super) comments: Vec<Comment>,
    pub(super) next_comment_at: Pos,
    /// Its place in the library, unless it came as text.
    pub(super) file: Option<usize>,
    pub(super) path: Rc<str>,
    /// How many groups were open when it was entered.
    pub(super) outer_groups: usize,
    /// How far the driver's text has it, if it belongs there.
    pub(super) copied: Option<Pos>,
}

impl Frame {
    pub(super) fn take_comment_before(&mut self, at: Pos) -> Option<Comment> {
        let comment = self.comments.pop_if(|comment| comment.start <= at);
        self.next_comment_at = self.comments.last().map_or(Pos::MAX, |next| next.start);
        comment
    }
}

/// Who compiles the text at hand.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum State {
    Active,
    /// Some other device. It is read for its names, and its macros last until its end.
    Elsewhere,
    Dead,
}

/// One `#if`, up to its `#endif`.
pub(super) struct Group {
    pub(super) opener: Token,
    pub(super) outer: State,
    /// Whether a branch so far holds here.
    pub(super) taken: bool,
    /// Whether a branch so far holds on every device.
    pub(super) settled: bool,
    /// Whether a condition so far, or one around the group, depends on the device.
    pub(super) device: bool,
    pub(super) had_else: bool,
    /// The macro table at the start of the branch.
    pub(super) macros: usize,
    /// How many tokens and comments there were, and how much of the driver's text, at the `#if`.
    pub(super) before: (usize, usize, usize),
    /// The macro that it tests, if it starts its file and is shaped like an include guard.
    pub(super) guard: Option<Symbol>,
    pub(super) skipped_a_body: bool,
}

/// A directive.
pub(super) struct Line<'a> {
    pub(super) hash: &'a Token,
    pub(super) name: &'a Token,
    pub(super) rest: &'a [Token],
    pub(super) end: &'a Token,
}

impl Line<'_> {
    /// What to point at when the operand is wrong or missing.
    pub(super) fn operand(&self) -> &Token {
        self.rest.first().unwrap_or(self.name)
    }
}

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
