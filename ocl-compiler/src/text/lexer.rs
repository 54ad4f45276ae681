//! Text to preprocessing tokens, with the comments that document or annotate kept beside them.

use std::borrow::Cow;
use std::rc::Rc;

use super::{Kind, Pos, Problem, Symbol, Symbols, Token};
use crate::limits;

/// A comment that means something.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Comment {
    pub(crate) start: Pos,
    pub(crate) end: Pos,
    /// Whether it is a `//@` line, and no doc comment.
    pub(crate) is_annotation: bool,
}

/// One text, as tokens.
#[derive(Default)]
pub(crate) struct Lexed {
    /// Each directive ends in a [`Kind::End`], and so does the whole.
    pub(crate) tokens: Vec<Token>,
    pub(crate) comments: Vec<Comment>,
    /// Where the spaces between tokens are that not every compiler takes for spaces.
    odd_spaces: Vec<Pos>,
    /// What cut the text short.
    pub(crate) problem: Option<Problem>,
    /// Whether that is the limit on tokens.
    pub(crate) is_refused: bool,
}

/// Splits a text whose first byte has the position `base`.
pub(crate) fn tokenize(original: &str, base: Pos, symbols: &mut Symbols) -> Lexed {
    let (text, joints) = join_lines(original);
    let (text, bytes) = (&*text, text.as_bytes());
    let mut places = Places {
        joints: &joints,
        base,
    };
    let mut lexed = Lexed::default();
    lexed.tokens.reserve(bytes.len() / 4);
    let (mut index, mut flags) = (0, 0);
    let (mut line_start, mut in_directive) = (true, false);
    while index < bytes.len() {
        let start = index;
        index += 1;
        match bytes[start] {
            b' ' | b'\t' | 0x0b | 0x0c => flags = Token::SPACE,
            b'\n' => {
                if in_directive {
                    lexed.tokens.push(Token::end(places.of(start)));
                }
                (line_start, in_directive, flags) = (true, false, Token::SPACE);
            }
            b'/' if matches!(peek(bytes, index), b'/' | b'*') => {
                let Some(end) = comment_end(text, start) else {
                    let slash = Token {
                        len: 2,
                        ..Token::end(places.of(start))
                    };
                    lexed.problem = Some(Problem::at(&slash, "this comment is never closed"));
                    break;
                };
                let is_banner = lexed.tokens.is_empty() && starts_with_blank_line(&text[end..]);
                if line_start && let Some(is_annotation) = meaning(&text[start..end], is_banner) {
                    let (start, end) = (places.of(start), places.of(end));
                    lexed.comments.push(Comment {
                        start,
                        end,
                        is_annotation,
                    });
                }
                (index, flags) = (end, Token::SPACE);
            }
            0x1a | 0x80.. if text[start..].starts_with(is_odd_space) => {
                lexed.odd_spaces.push(places.of(start));
                (index, flags) = (char_end(text, start), Token::SPACE);
            }
            _ => {
                let (mut kind, end, known) = scan(text, start);
                let at = places.of(start);
                if end - start > limits::TOKEN_BYTES {
                    lexed.problem = Some(too_long(&Token::end(at)));
                    break;
                }
                if lexed.tokens.len() >= limits::TOKENS {
                    lexed.problem = Some(too_many(&Token::end(at)));
                    lexed.is_refused = true;
                    break;
                }
                let sym = match known {
                    Symbol::EMPTY => symbols.intern(&text[start..end]),
                    known => known,
                };
                if line_start && matches!(sym, Symbol::HASH) {
                    (kind, in_directive) = (Kind::Directive, true);
                }
                let len = (end - start) as u16;
                lexed.tokens.push(Token {
                    sym,
                    at,
                    origin: at,
                    len,
                    kind,
                    flags,
                });
                (index, flags, line_start) = (end, 0, false);
            }
        }
    }
    let end = Token::end(base + original.len() as Pos);
    lexed
        .tokens
        .extend(std::iter::repeat_n(end, 1 + usize::from(in_directive)));
    lexed
}

/// The text with a plain space for each odd one, but for those in comments and literals.
pub(crate) fn with_plain_spaces(text: Rc<str>) -> Rc<str> {
    if (text.is_ascii() && !text.contains('\u{1a}')) || !text.contains(is_odd_space) {
        return text;
    }
    let (mut plain, mut copied) = (String::new(), 0);
    for start in tokenize(&text, 0, &mut Symbols::new()).odd_spaces {
        plain.extend([&text[copied..start as usize], " "]);
        copied = char_end(&text, start as usize);
    }
    (plain + &text[copied..]).into()
}

/// The refusal of a token past the limit.
pub(crate) fn too_long(token: &Token) -> Problem {
    let limit = limits::TOKEN_BYTES;
    Problem::at(
        token,
        format!("this token is longer than the limit of {limit} bytes"),
    )
}

/// The refusal of the token that is one too many.
pub(crate) fn too_many(token: &Token) -> Problem {
    let limit = limits::TOKENS;
    Problem::at(
        token,
        format!("the program has more tokens than the limit of {limit}"),
    )
}

/// The kind of the one token that `text` is, if it is one.
pub(crate) fn single(text: &str) -> Option<Kind> {
    let (kind, end, _) = scan(text, 0);
    (end == text.len()).then_some(kind)
}

/// Removes each backslash that ends a line, and lists `(offset after, bytes removed)`.
fn join_lines(text: &str) -> (Cow<'_, str>, Vec<(usize, Pos)>) {
    let (mut joined, mut joints, mut copied) = (String::new(), Vec::new(), 0);
    for (offset, _) in text.match_indices('\\') {
        if let Some(rest) = text[offset + 1..]
            .trim_start_matches([' ', '\t'])
            .strip_prefix('\n')
        {
            joined.push_str(&text[copied..offset]);
            copied = text.len() - rest.len();
            joints.push((joined.len(), (copied - offset) as Pos));
        }
    }
    if joints.is_empty() {
        return (text.into(), joints);
    }
    joined.push_str(&text[copied..]);
    (joined.into(), joints)
}

/// Maps rising offsets in the joined text to positions.
struct Places<'a> {
    joints: &'a [(usize, Pos)],
    base: Pos,
}

impl Places<'_> {
    fn of(&mut self, offset: usize) -> Pos {
        while let [(joint, removed), rest @ ..] = self.joints
            && *joint <= offset
        {
            self.base += *removed;
            self.joints = rest;
        }
        self.base + offset as Pos
    }
}

fn comment_end(text: &str, start: usize) -> Option<usize> {
    let rest = &text[start + 2..];
    if text.as_bytes()[start + 1] == b'/' {
        return Some(start + 2 + rest.find('\n').unwrap_or(rest.len()));
    }
    let mut slashes = rest.match_indices('/');
    slashes
        .find(|(at, _)| rest[..*at].ends_with('*'))
        .map(|(at, _)| start + 3 + at)
}

fn starts_with_blank_line(text: &str) -> bool {
    let mut space = text
        .bytes()
        .take_while(u8::is_ascii_whitespace)
        .filter(|&byte| byte == b'\n');
    space.nth(1).is_some()
}

/// `Some(true)` for an annotation and `Some(false)` for a doc comment. A block that stands alone
/// at the top of a file is about the file.
fn meaning(comment: &str, is_banner: bool) -> Option<bool> {
    match comment.as_bytes() {
        [b'/', b'/', b'@', b' ' | b'\t', ..] => {
            // Doxygen's groups are sometimes written with a space.
            (!matches!(comment[3..].trim(), "" | "{" | "}")).then_some(true)
        }
        [b'/', b'/', b'/', b'/' | b'<', ..] | [b'/', b'*', b'*', b'*' | b'/' | b'<', ..] => None,
        [b'/', b'/', b'/', ..] => Some(false),
        [b'/', b'*', b'*' | b'!', ..] if !is_banner => Some(false),
        _ => None,
    }
}

/// No-break spaces and their kin, and the Ctrl-Z with which DOS ends a file.
fn is_odd_space(c: char) -> bool {
    matches!(c, '\u{1a}' | '\u{feff}') || (!c.is_ascii() && c.is_whitespace())
}

fn char_end(text: &str, start: usize) -> usize {
    start + text[start..].chars().next().map_or(1, char::len_utf8)
}

fn peek(bytes: &[u8], index: usize) -> u8 {
    if index < bytes.len() { bytes[index] } else { 0 }
}

/// The kind and the end of the token at `start`, and its symbol if that needs no lookup.
fn scan(text: &str, start: usize) -> (Kind, usize, Symbol) {
    let bytes = text.as_bytes();
    let (first, second) = (bytes[start], peek(bytes, start + 1));
    let (len, known) = match (first, second) {
        (b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'$' | 0x80.., _) => {
            let end = name_end(text, start);
            return match end == start {
                true => (Kind::Other, char_end(text, start), Symbol::EMPTY),
                false => (Kind::Name, end, Symbol::EMPTY),
            };
        }
        (b'0'..=b'9', _) | (b'.', b'0'..=b'9') => {
            return (Kind::Number, number_end(bytes, start), Symbol::EMPTY);
        }
        (b'"' | b'\'', _) => {
            let (kind, end) = quoted(bytes, start);
            return (kind, end, Symbol::EMPTY);
        }
        (b'(', _) => (1, Symbol::OPEN_PAREN),
        (b')', _) => (1, Symbol::CLOSE_PAREN),
        (b'[', _) => (1, Symbol::OPEN_BRACKET),
        (b']', _) => (1, Symbol::CLOSE_BRACKET),
        (b'{', _) => (1, Symbol::OPEN_BRACE),
        (b'}', _) => (1, Symbol::CLOSE_BRACE),
        (b',', _) => (1, Symbol::COMMA),
        (b';', _) => (1, Symbol::SEMICOLON),
        (b'<', b':') => (2, Symbol::OPEN_BRACKET),
        (b':', b'>') => (2, Symbol::CLOSE_BRACKET),
        (b'<', b'%') => (2, Symbol::OPEN_BRACE),
        (b'%', b'>') => (2, Symbol::CLOSE_BRACE),
        (b'%', b':') if bytes[start..].starts_with(b"%:%:") => (4, Symbol::PASTE),
        (b'%', b':') => (2, Symbol::HASH),
        (b'.', b'.') if peek(bytes, start + 2) == b'.' => (3, Symbol::ELLIPSIS),
        (b'<', b'<') | (b'>', b'>') if peek(bytes, start + 2) == b'=' => (3, Symbol::EMPTY),
        (b'<' | b'>' | b'+' | b'-' | b'&' | b'|' | b'#', _) if first == second => {
            (2, Symbol::EMPTY)
        }
        (
            b'<' | b'>' | b'+' | b'-' | b'&' | b'|' | b'*' | b'/' | b'%' | b'^' | b'=' | b'!',
            b'=',
        )
        | (b'-', b'>') => (2, Symbol::EMPTY),
        (b'=', _) => (1, Symbol::ASSIGN),
        (b'@' | b'`' | b'\\' | ..=b' ' | 0x7f, _) => {
            return (Kind::Other, start + 1, Symbol::EMPTY);
        }
        _ => (1, Symbol::EMPTY),
    };
    (Kind::Punct, start + len, known)
}

fn name_end(text: &str, mut index: usize) -> usize {
    let bytes = text.as_bytes();
    while index < bytes.len() {
        match bytes[index] {
            b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'$' => index += 1,
            0x80.. if text[index..].starts_with(char::is_alphanumeric) => {
                index = char_end(text, index)
            }
            _ => break,
        }
    }
    index
}

fn number_end(bytes: &[u8], start: usize) -> usize {
    let mut index = start + 1;
    while index < bytes.len() {
        match bytes[index] {
            b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'.' => {}
            b'+' | b'-' if matches!(bytes[index - 1], b'e' | b'E' | b'p' | b'P') => {}
            _ => break,
        }
        index += 1;
    }
    index
}

/// A quote that is not closed takes the rest of its line, as in prose under `#if 0`.
fn quoted(bytes: &[u8], start: usize) -> (Kind, usize) {
    let (quote, mut index) = (bytes[start], start + 1);
    while index < bytes.len() && bytes[index] != b'\n' {
        if bytes[index] == quote {
            return (
                if quote == b'"' { Kind::Str } else { Kind::Char },
                index + 1,
            );
        }
        let escapes =
            bytes[index] == b'\\' && matches!(peek(bytes, index + 1), b'\\' | b'"' | b'\'');
        index += 1 + usize::from(escapes);
    }
    (Kind::Other, index)
}
