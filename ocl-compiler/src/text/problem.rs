//! Faults as the stages find them, and their rendering with the source quoted.

use std::ops::Range;

use codespan_reporting::diagnostic::{Diagnostic as Report, Label};
use codespan_reporting::files::{Error, Files};
use codespan_reporting::term::{self, Config};

use super::{Pos, Sources, Symbol, Token};
use crate::{Diagnostic, limits};

/// Lines longer than this are named and not quoted.
const QUOTED_LINE_BYTES: usize = 1000;

/// A fault that is not yet rendered.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Problem {
    pub(crate) message: String,
    place: Option<Place>,
    notes: Vec<String>,
    /// The name, if the fault is that no type has it.
    pub(crate) unknown_type: Option<Symbol>,
    pub(crate) verdict: Verdict,
}

/// What a problem says of the code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    /// It is not OpenCL C.
    Invalid,
    /// It is not OpenCL C on most devices, but some build it, so a binding leaves it to the driver.
    Unportable,
    /// A compiler may well accept it, but we cannot tell what it does.
    Unmodelled,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Place {
    at: Pos,
    origin: Pos,
    /// 0 for the word that is there.
    len: u16,
}

impl Problem {
    /// A fault in the settings, which has no place in the source.
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            place: None,
            notes: Vec::new(),
            unknown_type: None,
            verdict: Verdict::Invalid,
        }
    }

    pub(crate) fn unmodelled(self) -> Self {
        Self {
            verdict: Verdict::Unmodelled,
            ..self
        }
    }

    pub(crate) fn unportable(self) -> Self {
        Self {
            verdict: Verdict::Unportable,
            ..self
        }
    }

    pub(crate) fn at(token: &Token, message: impl Into<String>) -> Self {
        let len = if token.has(Token::MADE) { 0 } else { token.len };
        Self {
            place: Some(Place {
                at: token.at,
                origin: token.origin,
                len,
            }),
            ..Self::new(message)
        }
    }

    pub(crate) fn note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    /// The message with its place and its first note, on one line.
    pub(crate) fn summary(&self, sources: &Sources) -> String {
        let place = self
            .place
            .map(|place| format!(" at {}", sources.location(place.origin)));
        let note = self.notes.first().map(|note| format!(": {note}"));
        [
            self.message.clone(),
            place.unwrap_or_default(),
            note.unwrap_or_default(),
        ]
        .concat()
    }

    /// Adds the candidate that `name` may be a slip for, or else `otherwise`.
    pub(crate) fn suggest<'a>(
        self,
        name: &str,
        candidates: impl IntoIterator<Item = &'a str>,
        otherwise: impl FnOnce() -> String,
    ) -> Self {
        match nearest(name, candidates) {
            Some(near) => self.note(format!("did you mean `{near}`?")),
            None => self.note(otherwise()),
        }
    }

    pub(crate) fn render(&self, sources: &Sources) -> Diagnostic {
        let mut report = Report::error().with_message(&self.message);
        if let Some(Place { at, origin, len }) = self.place {
            let mut show =
                |label: fn(Pos, Range<usize>) -> Label<Pos>, at, len, text: &str| match quotable(
                    sources, at, len,
                ) {
                    Some((file, range)) => {
                        report.labels.push(label(file, range).with_message(text))
                    }
                    None => report
                        .notes
                        .push(format!("{text} at {}", sources.location(at)).trim().into()),
                };
            show(Label::primary, at, len, "");
            if origin != at {
                show(Label::secondary, origin, 0, "in the macro used here");
            }
            let includers: Vec<Pos> = sources.includers(origin).collect();
            // Of a long chain, which is mostly a cycle, the two ends say enough.
            for (index, &from) in includers.iter().enumerate() {
                if index < 3 || index + 1 == includers.len() {
                    report
                        .notes
                        .push(format!("included from {}", sources.location(from)));
                }
            }
        }
        report.notes.extend(self.notes.iter().cloned());
        let text = term::emit_into_string(&Config::default(), &Quoted(sources), &report);
        let text = text.unwrap_or_else(|_| self.message.clone());
        let text = text.replace(|c: char| c.is_control() && c != '\n', "\u{fffd}");
        Diagnostic {
            rendered: text
                .strip_prefix("error: ")
                .unwrap_or(&text)
                .trim_end()
                .into(),
        }
    }
}

/// The file and the bytes to underline. A file is known by a position in it, so that lines under a
/// `#line` can go by another name.
fn quotable(sources: &Sources, at: Pos, len: u16) -> Option<(Pos, Range<usize>)> {
    let (inclusion, offset) = sources.find(at);
    let index = inclusion.line_index(offset);
    let rest = inclusion.text.get(offset..)?.split('\n').next()?;
    let (name, number) = inclusion.presumed(index);
    // The renderer panics on the line after a `#line 0`.
    if number == 0 || offset - inclusion.line_starts()[index] + rest.len() > QUOTED_LINE_BYTES {
        return None;
    }
    let word = || {
        rest.find(|c: char| !c.is_alphanumeric() && c != '_')
            .unwrap_or(rest.len())
    };
    let len = usize::from(len);
    let len = if len > 0 && rest.is_char_boundary(len) {
        len
    } else {
        word()
    };
    let renamed = **name != *inclusion.name;
    Some((
        if renamed { at } else { inclusion.base },
        offset..offset + len,
    ))
}

struct Quoted<'a>(&'a Sources);

impl<'a> Files<'a> for Quoted<'a> {
    type FileId = Pos;
    type Name = &'a str;
    type Source = &'a str;

    fn name(&'a self, file: Pos) -> Result<&'a str, Error> {
        Ok(self.0.line(file).0)
    }

    fn source(&'a self, file: Pos) -> Result<&'a str, Error> {
        Ok(&self.0.find(file).0.text)
    }

    fn line_index(&'a self, file: Pos, offset: usize) -> Result<usize, Error> {
        Ok(self.0.find(file).0.line_index(offset))
    }

    fn line_number(&'a self, file: Pos, index: usize) -> Result<usize, Error> {
        Ok(self.0.find(file).0.presumed(index).1)
    }

    fn line_range(&'a self, file: Pos, index: usize) -> Result<Range<usize>, Error> {
        let inclusion = self.0.find(file).0;
        let start = |index| {
            inclusion
                .line_starts()
                .get(index)
                .copied()
                .unwrap_or(inclusion.text.len())
        };
        Ok(start(index)..start(index + 1))
    }
}

/// The faults of one program, each once.
#[derive(Default)]
pub(crate) struct Problems {
    list: Vec<Problem>,
    overflowed: bool,
}

impl Problems {
    pub(crate) fn push(&mut self, problem: Problem) {
        // A fault in a macro is one fault however often the macro is used, and so is an unknown type.
        let written = |problem: &Problem| problem.place.map(|place| place.at);
        let repeats = |old: &Problem| {
            old.message == problem.message
                && (old.unknown_type.is_some() || written(old) == written(&problem))
        };
        if self.overflowed || self.list.iter().any(repeats) {
            return;
        }
        self.overflowed = self.list.len() == limits::ERRORS;
        if !self.overflowed {
            self.list.push(problem);
        }
    }

    /// Replaces each fault with what `revise` makes of it.
    pub(crate) fn revise(&mut self, revise: impl FnMut(Problem) -> Option<Problem>) {
        let overflowed = std::mem::take(&mut self.overflowed);
        for problem in std::mem::take(&mut self.list)
            .into_iter()
            .filter_map(revise)
        {
            self.push(problem);
        }
        self.overflowed = overflowed;
    }

    /// All of them, in the order in which a reader meets them.
    pub(crate) fn render(mut self, sources: &Sources) -> Vec<Diagnostic> {
        self.list.sort_by_cached_key(|problem| {
            let origin = problem.place.map(|place| place.origin);
            let includers = origin
                .into_iter()
                .flat_map(|origin| sources.includers(origin));
            let mut path: Vec<Pos> = origin.into_iter().chain(includers).collect();
            path.reverse();
            path
        });
        if self.overflowed {
            let limit = limits::ERRORS;
            self.list.push(Problem::new(format!(
                "there are more errors than these {limit}"
            )));
        }
        self.list
            .iter()
            .map(|problem| problem.render(sources))
            .collect()
    }
}

/// The candidate that `name` is most likely a slip for.
pub(crate) fn nearest<'a>(
    name: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    let allowed = (name.len() / 3).max(1);
    let name = name.to_lowercase();
    candidates
        .into_iter()
        .filter(|candidate| {
            candidate.len() <= 80 && candidate.len().abs_diff(name.len()) <= allowed
        })
        .map(|candidate| {
            (
                strsim::osa_distance(&name, &candidate.to_lowercase()),
                candidate,
            )
        })
        .filter(|&(distance, _)| distance <= allowed && distance < name.len())
        .min_by_key(|&(distance, _)| distance)
        .map(|(_, candidate)| candidate)
}
