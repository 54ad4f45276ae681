//! Entering and leaving files, and splicing them into the driver's text.

use std::rc::Rc;

use super::Preprocessor;
use super::expand::escape_file_name;
use super::library::{Header, too_large};
use super::position::{Frame, Line, Mode, State};
use crate::text::lexer::{self};
use crate::text::{Kind, Pos, Problem, Symbol, Token, decode};
use crate::{Part, limits};

impl Preprocessor<'_> {
    pub(super) fn enter_prelude(&mut self, prelude: &str) -> bool {
        self.enter("<define>".into(), prelude.into(), None, None, false)
    }

    /// Starts on one of the program's own pieces, and says whether there is anything to read.
    pub(super) fn enter_part(&mut self, part: &Part) -> bool {
        match part {
            Part::Text { name, text } => self.enter(
                name.as_str().into(),
                decode(text.as_bytes()),
                None,
                None,
                true,
            ),
            Part::File(path) => match self.library.open(path) {
                Ok(file) => self.enter_file(file, None),
                Err(reason) => {
                    let reason = reason.unwrap_or_else(|| "there is no such file".into());
                    self.incomplete(Problem::new(format!("cannot read `{path}`: {reason}")));
                    false
                }
            },
        }
    }

    fn enter_file(&mut self, index: usize, from: Option<&Token>) -> bool {
        let (file, active) = (self.library.file_mut(index), self.state == State::Active);
        let guarded = file
            .guard
            .is_some_and(|guard| self.macros.slots.get(guard).definition.is_some());
        // Another device's reading of a file is needed for its names only, so once is enough.
        if file.once || guarded || (file.visited && !active) {
            return false;
        }
        file.visited = true;
        let (path, text) = (file.path.clone(), file.text.clone());
        self.enter(path, text, Some(index), from, active)
    }

    fn enter(
        &mut self,
        path: Rc<str>,
        text: Rc<str>,
        file: Option<usize>,
        from: Option<&Token>,
        for_driver: bool,
    ) -> bool {
        let problem = |reason: &str| {
            let message = format!("cannot read `{path}`: {reason}");
            from.map_or_else(
                || Problem::new(&message),
                |from| Problem::at(from, &message),
            )
        };
        // The surcharge bounds the number of inclusions, however short the files.
        self.bytes += text.len() + path.len() + 64;
        if self.bytes > limits::SOURCE_BYTES {
            self.stop(problem(&too_large()));
            return false;
        }
        if text.contains('\0') {
            self.incomplete(
                problem("it holds NUL bytes")
                    .note("save it as UTF-8, or as UTF-16 with a byte order mark"),
            );
            return false;
        }
        let text = lexer::with_plain_spaces(text);
        let base = self
            .sources
            .add(path.clone(), text.clone(), from.map(|from| from.origin));
        let mut lexed = lexer::tokenize(&text, base, &mut self.symbols);
        match lexed.problem {
            Some(problem) if lexed.is_refused => self.stop(problem),
            Some(problem) => self.incomplete(problem),
            None => {}
        }
        lexed.comments.reverse();
        if for_driver {
            self.tokens.reserve(lexed.tokens.len());
            self.line_marker(&path, 1);
        }
        let frame = Frame {
            tokens: Rc::new(lexed.tokens),
            next: 0,
            comments: lexed.comments,
            next_comment_at: 0,
            file,
            path,
            outer_groups: self.groups.len(),
            copied: for_driver.then_some(base),
        };
        let includer = std::mem::replace(&mut self.frame, frame);
        self.includers.extend(from.map(|_| includer));
        true
    }

    /// Ends the file at hand, and says whether an includer goes on.
    pub(super) fn leave(&mut self) -> bool {
        self.close_groups();
        self.copy_to(self.frame.tokens[self.frame.next].at);
        let was_spliced = self.frame.copied.take().is_some();
        if was_spliced {
            // A blank line, since the last one may lack its end or be continued.
            self.driver.body += if self.driver.body.ends_with('\n') {
                "\n"
            } else {
                "\n\n"
            };
        }
        let Some(includer) = self.includers.pop() else {
            return false;
        };
        self.frame = includer;
        if was_spliced {
            let end = self.frame.tokens[self.frame.next - 1];
            self.resume_after(&end);
        }
        true
    }

    pub(super) fn include(&mut self, line: &Line<'_>) {
        let header = match self.header(line.name, line.rest) {
            Ok(header) => header,
            Err(problem) => return self.incomplete(problem),
        };
        let file = match self.library.find(&header, &self.frame.path) {
            Ok(file) => file,
            Err(_) if self.quiet => return,
            Err(reason) => return self.incomplete(self.not_found(line.operand(), &header, reason)),
        };
        if self.state == State::Dead {
            return self.library.skipped.push(file);
        }
        if self.includers.len() == limits::INCLUDE_DEPTH {
            let mut problem = Problem::at(
                line.operand(),
                format!(
                    "includes nest deeper than the limit of {}",
                    limits::INCLUDE_DEPTH
                ),
            );
            if self
                .includers
                .iter()
                .any(|includer| includer.file == Some(file))
            {
                problem = problem.note(format!(
                    "`{}` includes itself; give it `#pragma once` or an include guard",
                    header.name
                ));
            }
            return self.stop(problem);
        }
        if self.state == State::Active {
            self.cut(line);
        }
        if !self.enter_file(file, Some(line.operand())) && self.state == State::Active {
            self.resume_after(line.end);
        }
    }

    fn not_found(&self, place: &Token, header: &Header, reason: Option<String>) -> Problem {
        let name = &header.name;
        if let Some(reason) = reason {
            return Problem::at(place, format!("cannot read `{name}`: {reason}"));
        }
        let folders = self
            .library
            .search_path(header, &self.frame.path)
            .join("`, `");
        Problem::at(place, format!("cannot find the included file `{name}`")).note(format!(
            "looked in `{folders}`; `include = [\"…\"]` or `-I` adds a folder"
        ))
    }

    pub(super) fn has_include(
        &mut self,
        operator: &Token,
        operand: &[Token],
    ) -> Result<bool, Problem> {
        let header = self.header(operator, operand)?;
        let file = self.library.find(&header, &self.frame.path).ok();
        self.library.skipped.extend(file);
        Ok(file.is_some())
    }

    fn header(&mut self, directive: &Token, written: &[Token]) -> Result<Header, Problem> {
        let is_computed = written.first().is_some_and(Token::is_name);
        let tokens = if is_computed {
            self.expand(written, Mode::List)
        } else {
            written.to_vec()
        };
        match &tokens[..] {
            [string, ..] if string.kind == Kind::Str => {
                let text = self.symbols.text(string.sym);
                Ok(Header {
                    name: text[1..text.len() - 1].into(),
                    quoted: true,
                })
            }
            [open, rest @ ..]
                if open.sym == Symbol::LT && rest.iter().any(|token| token.sym == Symbol::GT) =>
            {
                let mut name = String::new();
                for token in rest.iter().take_while(|token| token.sym != Symbol::GT) {
                    let space = if token.has(Token::SPACE) && !name.is_empty() {
                        " "
                    } else {
                        ""
                    };
                    name.extend([space, self.symbols.text(token.sym)]);
                }
                Ok(Header {
                    name,
                    quoted: false,
                })
            }
            _ => Err(Problem::at(
                tokens.first().unwrap_or(directive),
                "expected a file name, as `\"name\"` or `<name>`",
            )),
        }
    }

    /// Follows the includes of the files that only skipped branches name, so that a later reading
    /// with other macros finds them.
    pub(super) fn list_skipped_includes(&mut self) {
        (self.quiet, self.in_directive) = (true, true);
        while !self.stopped
            && let Some(index) = self.library.skipped.pop()
        {
            let file = self.library.file_mut(index);
            if std::mem::replace(&mut file.visited, true) || !file.text.contains("include") {
                continue;
            }
            let (path, text) = (file.path.clone(), file.text.clone());
            let base = self.sources.add(path.clone(), text.clone(), None);
            let tokens = lexer::tokenize(&text, base, &mut self.symbols).tokens;
            for run in tokens.split(|token| token.kind == Kind::End) {
                if let Some(hash) = run.iter().rposition(|token| token.kind == Kind::Directive)
                    && let [name, rest @ ..] = &run[hash + 1..]
                    && name.sym == Symbol::INCLUDE
                    && let Ok(header) = self.header(name, rest)
                    && let Ok(file) = self.library.find(&header, &path)
                {
                    self.library.skipped.push(file);
                }
            }
        }
        self.quiet = false;
    }

    fn copy_to(&mut self, end: Pos) {
        if let Some(copied) = &mut self.frame.copied {
            self.driver.body += self.sources.between(*copied, end);
            *copied = end.max(*copied);
        }
    }

    /// Leaves a directive out of the driver's text.
    fn cut(&mut self, line: &Line<'_>) {
        self.copy_to(line.hash.at);
        self.frame.copied = self.frame.copied.map(|_| line.end.at);
    }

    /// Gives the driver other text in the place of a directive.
    pub(super) fn rewrite(&mut self, line: &Line<'_>, text: &str) {
        if self.frame.copied.is_some() {
            self.cut(line);
            self.driver.body += text;
            self.resume_after(line.end);
        }
    }

    /// Tells the driver again which line follows a directive.
    pub(super) fn restate_line(&mut self, end: &Token) {
        if self.frame.copied.is_some_and(|copied| copied <= end.at) {
            self.copy_to(end.at);
            self.resume_after(end);
        }
    }

    fn resume_after(&mut self, end: &Token) {
        let (name, line) = self.sources.line(end.at);
        self.line_marker(&name.clone(), line + 1);
        self.frame.copied = Some(end.at + 1);
    }

    fn line_marker(&mut self, name: &str, line: usize) {
        let body = &mut self.driver.body;
        if !body.is_empty() && !body.ends_with('\n') {
            body.push('\n');
        }
        *body += &format!("#line {line} \"{}\"\n", escape_file_name(name));
    }
}
