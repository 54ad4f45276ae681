//! Doc comments, without their markers.

use std::ops::RangeInclusive;

use crate::text::Sources;
use crate::text::lexer::Comment;

/// The comments that precede the tokens with these indices.
pub(super) fn comments_before(
    comments: &[(usize, Comment)],
    tokens: RangeInclusive<usize>,
) -> std::ops::Range<usize> {
    comments.partition_point(|(index, _)| index < tokens.start())
        ..comments.partition_point(|(index, _)| index <= tokens.end())
}

/// The text of the last block comment, or of the `///` lines after it.
pub(super) fn doc(comments: &[(usize, Comment)], sources: &Sources) -> String {
    let docs = comments
        .iter()
        .filter(|(_, comment)| !comment.is_annotation);
    let docs: Vec<&str> = docs
        .map(|(_, comment)| sources.between(comment.start, comment.end))
        .collect();
    let mut lines: Vec<&str> = docs
        .iter()
        .rev()
        .map_while(|text| text.strip_prefix("///"))
        .collect();
    lines.reverse();
    if let (true, Some(block)) = (lines.is_empty(), docs.last()) {
        let inner = block
            .get(3..)
            .unwrap_or_default()
            .trim_end_matches('/')
            .trim_end_matches('*');
        let undecorated = |line| {
            str::trim_start(line)
                .strip_prefix('*')
                .unwrap_or(str::trim_start(line))
        };
        lines = inner.lines().map(undecorated).collect();
    }
    let lines: Vec<&str> = lines
        .iter()
        .map(|line| line.strip_prefix([' ', '\t']).unwrap_or(line).trim_end())
        .collect();
    lines.join("\n").trim().into()
}
