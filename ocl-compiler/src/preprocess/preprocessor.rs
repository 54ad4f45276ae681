//! The pass over a program: reading tokens, and obeying directives.

use std::collections::HashMap;
use std::rc::Rc;

use super::library::Library;
use super::macros::{Macro, Macros, Slot};
use super::position::{Frame, Group, Line, Mode, State};
use super::traces::Traces;
use crate::device::{Compiler, Inquiry};
use crate::options::Options;
use crate::text::{Kind, Problem, Problems, Sources, Symbol, Symbols, Token, lexer};
use crate::{DriverText, Files, Input, limits};

/// One pass over one program.
pub(crate) struct Preprocessor<'a> {
    pub(crate) sources: Sources,
    pub(crate) symbols: Symbols,
    pub(crate) tokens: Vec<Token>,
    pub(crate) traces: Traces,
    pub(crate) macros: Macros,
    pub(crate) compiler: Compiler,
    pub(crate) inquiry: Inquiry,
    pub(crate) library: Library<'a>,
    pub(crate) driver: DriverText,
    pub(crate) problems: Problems,
    /// Whether a fault has left text out, so that names may be unknown for that reason alone.
    pub(crate) is_incomplete: bool,
    /// The indices of the tokens before which that happened.
    pub(crate) gaps: Vec<usize>,
    /// Whether a limit was passed.
    pub(crate) stopped: bool,
    pub(super) frame: Frame,
    pub(super) includers: Vec<Frame>,
    pub(super) groups: Vec<Group>,
    pub(super) state: State,
    /// Whether the text at hand is not this device's, so that its faults are not either.
    pub(super) quiet: bool,
    pub(super) in_directive: bool,
    pub(super) bytes: usize,
    pub(super) work: usize,
    pub(super) work_before_use: usize,
    pub(super) counter: usize,
    pub(super) pack_stack: Vec<(Option<Symbol>, Option<usize>)>,
    pub(super) pushed_macros: HashMap<Symbol, Vec<Slot>>,
}

impl<'a> Preprocessor<'a> {
    pub(crate) fn run(input: &Input, files: &'a dyn Files) -> Self {
        let mut problems = Problems::default();
        let options = Options::new(&input.settings, &mut problems);
        let mut this = Self {
            sources: Sources::default(),
            symbols: Symbols::new(),
            tokens: Vec::new(),
            traces: Traces::default(),
            macros: Macros::default(),
            compiler: Compiler::new(&input.settings, &options.driver, &mut problems),
            inquiry: Inquiry::new(&input.settings.answers),
            library: Library::new(files, options.include),
            driver: DriverText {
                options: options.driver.join(" "),
                ..DriverText::default()
            },
            problems,
            is_incomplete: false,
            gaps: Vec::new(),
            stopped: false,
            frame: Frame::default(),
            includers: Vec::new(),
            groups: Vec::new(),
            state: State::Active,
            quiet: false,
            in_directive: false,
            bytes: 0,
            work: 0,
            work_before_use: 0,
            counter: 0,
            pack_stack: Vec::new(),
            pushed_macros: HashMap::new(),
        };
        for name in [
            Symbol::LINE_MACRO,
            Symbol::FILE_MACRO,
            Symbol::COUNTER_MACRO,
            Symbol::PRAGMA_OPERATOR,
        ] {
            let arity = (name == Symbol::PRAGMA_OPERATOR).then_some(1);
            let slot = this.macros.slots.get_mut(name);
            slot.definition = Some(Rc::new(Macro {
                arity,
                computed: true,
                ..Macro::default()
            }));
            slot.decided = true;
        }
        if !options.prelude.is_empty() && this.enter_prelude(&options.prelude) {
            this.read_to_end();
            this.driver.prelude = lexer::with_plain_spaces(options.prelude.into()).to_string();
        }
        for part in &input.parts {
            if !this.stopped && this.enter_part(part) {
                this.read_to_end();
            }
        }
        this.frame = Frame::default();
        this.list_skipped_includes();
        this
    }

    /// Expands tokens from outside the program with the macros in force at the token at `index`.
    pub(crate) fn expand_at(&mut self, index: usize, tokens: &[Token]) -> Vec<Token> {
        self.macros.seek(index);
        self.in_directive = true;
        self.expand(tokens, Mode::List)
    }

    pub(super) fn read_to_end(&mut self) {
        while let Some(token) = self.next_token() {
            match self.macros.slots.get(token.sym).definition {
                Some(_) => self.expand_in_file(token),
                None => self.tokens.push(token),
            }
            if self.tokens.len() > limits::TOKENS {
                self.stop(lexer::too_many(&token));
            }
        }
    }

    /// The next token that this device compiles, once the directives before it are obeyed.
    pub(super) fn next_token(&mut self) -> Option<Token> {
        while !self.stopped {
            let token = self.frame.tokens[self.frame.next];
            if token.at >= self.frame.next_comment_at {
                self.take_comments(&token);
            }
            match (token.kind, self.state) {
                (Kind::Directive, _) => self.directive(),
                (Kind::End, _) if self.leave() => {}
                (Kind::End, _) => break,
                (_, State::Active) => {
                    self.frame.next += 1;
                    return Some(token);
                }
                _ => self.skip_text(),
            }
        }
        None
    }

    pub(super) fn take_comments(&mut self, token: &Token) {
        // A doc comment above a `#define` or an `#include` is about that.
        let takes_docs = token.kind == Kind::End
            || token.kind == Kind::Directive
                && matches!(
                    self.frame.tokens[self.frame.next + 1].sym,
                    Symbol::DEFINE | Symbol::INCLUDE
                );
        while let Some(comment) = self.frame.take_comment_before(token.at) {
            if self.state == State::Active && (comment.is_annotation || !takes_docs) {
                self.traces.comments.push((self.tokens.len(), comment));
            }
        }
    }

    /// The index of the next directive, or of the end of this one or of the file.
    pub(super) fn end_of_run(&self, mut index: usize) -> usize {
        let tokens = &*self.frame.tokens;
        while !matches!(tokens[index].kind, Kind::Directive | Kind::End) {
            index += 1;
        }
        index
    }

    pub(super) fn skip_text(&mut self) {
        let (tokens, start) = (self.frame.tokens.clone(), self.frame.next);
        self.frame.next = self.end_of_run(start);
        let text = &tokens[start..self.frame.next];
        if let Some(group) = self.groups.last_mut() {
            group.skipped_a_body |= text
                .iter()
                .any(|token| matches!(token.sym, Symbol::CLOSE_BRACE));
        }
        if self.state == State::Elsewhere {
            let text = self.expand(text, Mode::List);
            match self.traces.elsewhere.last_mut() {
                Some((index, earlier)) if *index == self.tokens.len() => earlier.extend(text),
                _ => self.traces.elsewhere.push((self.tokens.len(), text)),
            }
        }
    }

    pub(super) fn directive(&mut self) {
        let (tokens, start) = (self.frame.tokens.clone(), self.frame.next);
        let end = self.end_of_run(start + 1);
        self.frame.next = end + 1;
        let [hash, name, rest @ ..] = &tokens[start..end] else {
            return;
        };
        let line = Line {
            hash,
            name,
            rest,
            end: &tokens[end],
        };
        self.in_directive = true;
        match name.sym {
            Symbol::IF | Symbol::IFDEF | Symbol::IFNDEF => self.open_group(&line, start == 0),
            Symbol::ELIF | Symbol::ELSE | Symbol::ENDIF => self.continue_group(&line),
            Symbol::INCLUDE => self.include(&line),
            _ if self.state == State::Dead => {}
            Symbol::DEFINE | Symbol::UNDEF => self.define(&line),
            _ if self.state == State::Elsewhere => {}
            Symbol::PRAGMA => self.pragma(&line),
            Symbol::LINE => self.renumber(&line, rest),
            Symbol::ERROR => self.error_directive(&line),
            _ if name.kind == Kind::Number => self.renumber(&line, &tokens[start + 1..end]),
            _ => self.unknown_directive(name),
        }
        self.in_directive = false;
    }

    pub(super) fn define(&mut self, line: &Line<'_>) {
        let Some((name, rest)) = line
            .rest
            .split_first()
            .filter(|(name, _)| name.is_name() && name.sym != Symbol::DEFINED)
        else {
            return self.incomplete(Problem::at(line.operand(), "expected the name of a macro"));
        };
        let definition = match line.name.sym {
            Symbol::UNDEF => None,
            _ => match Macro::parse(name, rest, &self.symbols) {
                Ok(definition) => Some(Rc::new(definition)),
                Err(problem) => return self.incomplete(problem),
            },
        };
        self.macros
            .set(name.sym, definition, true, self.tokens.len());
        self.macros.slots.get_mut(name.sym).varies |= self.depends_on_device();
    }

    pub(super) fn renumber(&mut self, line: &Line<'_>, operands: &[Token]) {
        let operands = self.expand(operands, Mode::List);
        let number = operands
            .first()
            .and_then(|number| self.symbols.text(number.sym).parse::<u32>().ok());
        let name = operands
            .get(1)
            .map(|name| (name.kind == Kind::Str).then(|| self.unquote(name).into()));
        match (number, name) {
            (Some(number), name @ (None | Some(Some(_)))) => {
                self.sources
                    .renumber(line.end.at, number as usize, name.flatten())
            }
            _ => self.report(Problem::at(
                line.operand(),
                "`#line` takes a number, and may take a file name in quotes",
            )),
        }
    }

    /// The contents of a string literal, with `\"` and `\\` undone.
    pub(super) fn unquote(&self, string: &Token) -> String {
        let text = self.symbols.text(string.sym);
        text[1..text.len() - 1]
            .replace("\\\"", "\"")
            .replace("\\\\", "\\")
    }

    pub(super) fn error_directive(&mut self, line: &Line<'_>) {
        let text = crate::text::spell(line.rest, &self.symbols);
        let mut problem = Problem::at(line.name, format!("#error {text}").trim_end());
        if self.depends_on_device() {
            problem = problem.note(
                "this branch depends on the device; `assume(…)` says what its compiler defines",
            );
        }
        self.incomplete(problem);
    }

    pub(super) fn unknown_directive(&mut self, name: &Token) {
        const KNOWN: [&str; 14] = [
            "if", "ifdef", "ifndef", "elif", "else", "endif", "define", "undef", "include",
            "pragma", "line", "error", "warning", "ident",
        ];
        let text = self.symbols.text(name.sym);
        if !KNOWN.contains(&text) {
            let problem = Problem::at(name, format!("unknown directive `#{text}`"));
            self.incomplete(problem.suggest(text, KNOWN, || {
                "a line that starts with `#` is a directive".into()
            }));
        }
    }

    pub(super) fn report(&mut self, problem: Problem) {
        if !self.quiet && !self.stopped {
            self.problems.push(problem);
        }
    }

    /// Reports a fault that leaves text out.
    pub(super) fn incomplete(&mut self, problem: Problem) {
        if !self.quiet {
            self.is_incomplete = true;
            self.gaps.push(self.tokens.len());
        }
        self.report(problem);
    }

    /// Reports a limit that was passed, which ends the reading. Other faults could bury it, so they go.
    pub(crate) fn stop(&mut self, problem: Problem) {
        if !std::mem::replace(&mut self.stopped, true) {
            self.problems = Problems::default();
            self.problems.push(problem);
        }
    }
}
