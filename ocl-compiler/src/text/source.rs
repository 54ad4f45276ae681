//! The texts of a program, and the one range of positions that covers them all.

use std::cell::OnceCell;
use std::rc::Rc;

/// A byte of one inclusion of one text.
pub(crate) type Pos = u32;

/// Turns a file's bytes into text whose lines end in `\n`.
pub fn decode(bytes: &[u8]) -> Rc<str> {
    let (mut text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    if text.contains('\r') {
        text = text
            .replace("\r\r\n", "\n")
            .replace("\r\n", "\n")
            .replace('\r', "\n")
            .into();
    }
    // Compilers differ on trigraphs, so the driver gets none.
    if text.contains("??") {
        for (third, meant) in "=/'()!<>-".chars().zip("#\\^[]|{}~".chars()) {
            text = text
                .replace(&format!("??{third}"), &meant.to_string())
                .into();
        }
    }
    if !malformed {
        return text.into();
    }
    // In Shift-JIS, GBK and Big5 the second byte of a character can be that of a backslash. At the
    // end of a comment it would swallow the next line.
    let mut repaired = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        match line.trim_end().strip_suffix('\\') {
            Some(start) if start.ends_with(|c: char| !c.is_ascii()) => {
                repaired.extend([start, "\n"])
            }
            _ => repaired.push_str(line),
        }
    }
    repaired.into()
}

/// One reading of one text.
pub(crate) struct Inclusion {
    pub(crate) name: Rc<str>,
    pub(crate) text: Rc<str>,
    /// The position of its first byte.
    pub(crate) base: Pos,
    /// The directive that included it.
    pub(crate) from: Option<Pos>,
    renumberings: Vec<Renumbering>,
    line_starts: OnceCell<Vec<usize>>,
}

/// What a `#line` says of the lines after it.
struct Renumbering {
    index: usize,
    number: usize,
    name: Rc<str>,
}

impl Inclusion {
    pub(crate) fn line_starts(&self) -> &[usize] {
        self.line_starts.get_or_init(|| {
            let later = self.text.match_indices('\n').map(|(offset, _)| offset + 1);
            std::iter::once(0).chain(later).collect()
        })
    }

    /// The line that holds a byte, counted from 0.
    pub(crate) fn line_index(&self, offset: usize) -> usize {
        self.line_starts().partition_point(|&start| start <= offset) - 1
    }

    /// The name and the number that a line goes by.
    pub(crate) fn presumed(&self, index: usize) -> (&Rc<str>, usize) {
        let before = self
            .renumberings
            .partition_point(|mark| mark.index <= index);
        match self.renumberings[..before].last() {
            Some(mark) => (&mark.name, mark.number + index - mark.index),
            None => (&self.name, index + 1),
        }
    }
}

/// Every inclusion, in the order of their positions.
#[derive(Default)]
pub(crate) struct Sources {
    inclusions: Vec<Inclusion>,
}

impl Sources {
    /// Gives a text its positions, and returns the first.
    pub(crate) fn add(&mut self, name: Rc<str>, text: Rc<str>, from: Option<Pos>) -> Pos {
        let base = self
            .inclusions
            .last()
            .map_or(0, |last| last.base + last.text.len() as Pos + 1);
        let (renumberings, line_starts) = Default::default();
        self.inclusions.push(Inclusion {
            name,
            text,
            base,
            from,
            renumberings,
            line_starts,
        });
        base
    }

    fn index(&self, at: Pos) -> usize {
        self.inclusions
            .partition_point(|inclusion| inclusion.base <= at)
            - 1
    }

    /// The inclusion that holds a position, and the offset in its text.
    pub(crate) fn find(&self, at: Pos) -> (&Inclusion, usize) {
        let inclusion = &self.inclusions[self.index(at)];
        (inclusion, (at - inclusion.base) as usize)
    }

    /// The text between two positions, or nothing if they do not enclose any.
    pub(crate) fn between(&self, start: Pos, end: Pos) -> &str {
        let (inclusion, offset) = self.find(start);
        let len = end.saturating_sub(start) as usize;
        inclusion.text.get(offset..offset + len).unwrap_or_default()
    }

    /// The file and line of a position, as `#line` leaves them.
    pub(crate) fn line(&self, at: Pos) -> (&Rc<str>, usize) {
        let (inclusion, offset) = self.find(at);
        inclusion.presumed(inclusion.line_index(offset))
    }

    /// `file:line`.
    pub(crate) fn location(&self, at: Pos) -> String {
        let (name, line) = self.line(at);
        format!("{name}:{line}")
    }

    /// Gives the line after that of `at` a number, and perhaps another file name.
    pub(crate) fn renumber(&mut self, at: Pos, number: usize, name: Option<Rc<str>>) {
        let name = name.unwrap_or_else(|| self.line(at).0.clone());
        let found = self.index(at);
        let inclusion = &mut self.inclusions[found];
        let index = inclusion.line_index((at - inclusion.base) as usize) + 1;
        inclusion.renumberings.push(Renumbering {
            index,
            number,
            name,
        });
    }

    /// The includes that lead to a position, innermost first.
    pub(crate) fn includers(&self, at: Pos) -> impl Iterator<Item = Pos> {
        std::iter::successors(self.find(at).0.from, |&at| self.find(at).0.from)
    }
}
