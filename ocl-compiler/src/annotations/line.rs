//! One annotation as tokens, with its macros expanded.

use crate::preprocess::Preprocessor;
use crate::text::lexer::{self, Comment};
use crate::text::{Kind, Pos, Symbol, Token};

/// The words that start an annotation.
pub(super) const KEYWORDS: [&str; 9] = [
    "dims", "global", "local", "requires", "in", "exact", "static", "optional", "matrix",
];

/// What follows one `//@`.
pub(crate) struct Line {
    pub(super) tokens: Vec<Token>,
    pub(super) end: Token,
}

impl Line {
    /// A comment above the kernel whose body starts at the token `body`.
    pub(crate) fn of_comment(
        text: &mut Preprocessor<'_>,
        comment: &Comment,
        body: usize,
    ) -> Option<Self> {
        let written = text
            .sources
            .between(comment.start + 3, comment.end)
            .to_owned();
        Self::new(text, &written, comment.start + 3, body)
    }

    /// The lines that `annotate` gives a kernel.
    pub(crate) fn of_setting(
        text: &mut Preprocessor<'_>,
        kernel: &str,
        lines: &str,
        body: usize,
    ) -> Vec<Self> {
        let mut start = text
            .sources
            .add(format!("annotate({kernel})").into(), lines.into(), None);
        let mut found = Vec::new();
        for line in lines.split('\n') {
            let written = line.trim_start().strip_prefix("//@").unwrap_or(line);
            found.extend(Self::new(
                text,
                written,
                start + (line.len() - written.len()) as Pos,
                body,
            ));
            start += line.len() as Pos + 1;
        }
        found
    }

    fn new(text: &mut Preprocessor<'_>, written: &str, start: Pos, body: usize) -> Option<Self> {
        let lexed = lexer::tokenize(&written.replace('\r', " "), start, &mut text.symbols);
        lexed
            .problem
            .into_iter()
            .for_each(|problem| text.problems.push(problem));
        let mut tokens = lexed.tokens;
        tokens.retain(|token| token.kind != Kind::End);
        let last = *tokens.last()?;
        // The words of annotations are no macros, whatever the source defines.
        for index in 0..tokens.len() {
            let is_called = tokens
                .get(index + 1)
                .is_some_and(|next| next.sym == Symbol::OPEN_PAREN);
            let is_own = match text.symbols.text(tokens[index].sym) {
                "len" | "width" | "height" | "depth" => is_called,
                word => word == "_" || (index == 0 && KEYWORDS.contains(&word)),
            };
            tokens[index].flags |= if is_own { Token::PAINTED } else { 0 };
        }
        Some(Self {
            tokens: text.expand_at(body, &tokens),
            end: Token::end(last.at + Pos::from(last.len)),
        })
    }
}
