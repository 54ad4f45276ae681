//! Text in which each token stands where the user wrote it.

use crate::preprocess::escape_file_name;
use crate::text::{Kind, Sources, Symbols, Token};
use crate::tree::{PragmaId, PragmaKind, Tree};

/// A token further to the right than this does not keep its column.
const MAX_COLUMN: usize = 256;

/// More empty lines than this give way to a `#line`.
const MAX_GAP: usize = 4;

pub(super) struct Writer<'a> {
    pub(super) tree: &'a Tree,
    pub(super) symbols: &'a Symbols,
    sources: &'a Sources,
    pub(super) text: String,
    /// The file and the number that the driver takes the line at hand to have.
    line: Option<(&'a str, usize)>,
    line_start: usize,
    /// The positions of the source line that was last looked up, which spares most tokens a search.
    source_line: std::ops::Range<u32>,
    /// A word whose place the tree does not have. It goes into the gap before the next token.
    loose: &'static str,
    is_after_number: bool,
    /// The first pragma that has been neither printed nor passed.
    pub(super) next_pragma: usize,
}

impl<'a> Writer<'a> {
    pub(super) fn new(tree: &'a Tree, symbols: &'a Symbols, sources: &'a Sources) -> Self {
        let (text, line, line_start, source_line, loose, is_after_number, next_pragma) =
            Default::default();
        Self {
            tree,
            symbols,
            sources,
            text,
            line,
            line_start,
            source_line,
            loose,
            is_after_number,
            next_pragma,
        }
    }

    pub(super) fn spelling(&self, token: &Token) -> &'a str {
        self.symbols.text(token.sym)
    }

    /// Writes a token at its place.
    pub(super) fn token(&mut self, token: &Token) {
        self.move_to(token);
        match token.kind {
            Kind::Str => self.word(&without_trigraphs(self.spelling(token))),
            _ => self.word(self.spelling(token)),
        }
    }

    pub(super) fn tokens(&mut self, tokens: &[Token]) {
        tokens.iter().for_each(|token| self.token(token));
    }

    /// Writes a token straight after the last, with a space only if the two would be read as one.
    pub(super) fn word(&mut self, text: &str) {
        self.settle();
        if let ([.., last], [first, rest @ ..]) = (self.text.as_bytes(), text.as_bytes()) {
            let is_number =
                first.is_ascii_digit() || (*first == b'.' && matches!(rest, [b'0'..=b'9', ..]));
            let continues_number = self.is_after_number
                && !matches!(last, b' ' | b'\n')
                && matches!(first, b'.' | b'+' | b'-');
            if (is_in_word(*last) && (is_in_word(*first) || is_number))
                || (is_in_operator(*last) && is_in_operator(*first))
                || (*last == b'.' && is_number)
                || (continues_number
                    && (*first == b'.' || matches!(last, b'e' | b'E' | b'p' | b'P')))
            {
                self.text.push(' ');
            }
            self.is_after_number = is_number;
        }
        self.text.push_str(text);
    }

    /// Writes a word with a space before it, if the next token leaves room for one.
    pub(super) fn loose(&mut self, text: &'static str) {
        self.settle();
        self.loose = text;
    }

    fn settle(&mut self) {
        if !self.loose.is_empty() {
            let loose = std::mem::take(&mut self.loose);
            self.word(loose);
        }
    }

    pub(super) fn end_line(&mut self) {
        self.settle();
        self.text.push('\n');
        (self.line_start, self.source_line) = (self.text.len(), 0..0);
        self.line = self.line.map(|(file, number)| (file, number + 1));
    }

    fn directive(&mut self, words: &str) {
        self.settle();
        if self.text.len() > self.line_start {
            self.end_line();
        }
        self.text.extend(["#", words]);
        self.end_line();
    }

    /// Writes a pragma, unless it is one whose effect is not known.
    pub(super) fn pragma(&mut self, id: PragmaId) {
        if !matches!(self.tree[id].kind, PragmaKind::Unknown | PragmaKind::Potent) {
            self.pragma_as_written(id);
        }
    }

    pub(super) fn pragma_as_written(&mut self, id: PragmaId) {
        let pragma = &self.tree[id];
        if !matches!(pragma.kind, PragmaKind::Pack(_)) {
            self.move_to_line(&pragma.at);
        }
        self.directive(&format!("pragma {}", pragma.text));
        self.next_pragma = id.0 + 1;
    }

    fn move_to_line(&mut self, token: &Token) {
        let (inclusion, offset) = self.sources.find(token.origin);
        let index = inclusion.line_index(offset);
        let (file, number) = inclusion.presumed(index);
        if !self.loose.is_empty() && self.line != Some((file, number)) {
            self.text.push(' ');
        }
        match self.line {
            Some((ours, at)) if ours == &**file && (at..=at + MAX_GAP).contains(&number) => {
                (at..number).for_each(|_| self.end_line());
            }
            _ => {
                let name = without_trigraphs(&escape_file_name(file));
                self.directive(&format!("line {number} \"{name}\""));
                self.line = Some((file, number));
            }
        }
        let starts = inclusion.line_starts();
        let end = starts
            .get(index + 1)
            .copied()
            .unwrap_or(inclusion.text.len());
        self.source_line = inclusion.base + starts[index] as u32..inclusion.base + end as u32;
    }

    pub(super) fn move_to(&mut self, token: &Token) {
        if token.origin < self.source_line.start || token.origin >= self.source_line.end {
            self.move_to_line(token);
        }
        let column = ((token.origin - self.source_line.start) as usize).min(MAX_COLUMN);
        // The tokens that a macro made share one column, and keep the spaces of its definition.
        let is_spaced = token.at != token.origin && token.has(Token::SPACE);
        if !self.loose.is_empty()
            && (is_spaced || self.text.len() + self.loose.len() + 2 <= self.line_start + column)
        {
            self.text.push(' ');
        }
        self.settle();
        let is_crowded = self.text.len() >= self.line_start + column;
        if is_crowded && (is_spaced || column == MAX_COLUMN) {
            self.text.push(' ');
        }
        while self.text.len() < self.line_start + column {
            self.text.push(' ');
        }
    }
}

/// The same string for a driver, where joined lines or a macro have put two `?` together. Its `??/` could hide the closing quote.
fn without_trigraphs(string: &str) -> String {
    string.replace("??", "?\\?").replace("??", "?\\?")
}

fn is_in_word(byte: u8) -> bool {
    matches!(byte, b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'$' | b'"' | b'\'' | b'\\' | 0x80..)
}

fn is_in_operator(byte: u8) -> bool {
    matches!(
        byte,
        b'+' | b'-'
            | b'*'
            | b'/'
            | b'%'
            | b'<'
            | b'>'
            | b'='
            | b'!'
            | b'&'
            | b'|'
            | b'^'
            | b'.'
            | b':'
            | b'#'
            | b'?'
    )
}
