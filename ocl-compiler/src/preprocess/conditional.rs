//! `#if` and its kin: which branch this device takes, and which ones another device could.

use super::Preprocessor;
use super::condition::Outcome;
use super::position::{Group, Line, State};
use crate::device::is_reserved;
use crate::text::{Kind, Problem, Symbol};

impl Preprocessor<'_> {
    pub(super) fn depends_on_device(&self) -> bool {
        self.groups.last().is_some_and(|group| group.device)
    }

    fn set_state(&mut self, state: State) {
        (self.state, self.quiet) = (state, state != State::Active);
    }

    pub(super) fn open_group(&mut self, line: &Line<'_>, starts_file: bool) {
        let guard = if self.state == State::Dead {
            None
        } else {
            self.guard(line, starts_file)
        };
        let mut group = Group {
            opener: *line.name,
            outer: self.state,
            taken: false,
            settled: self.state == State::Dead,
            device: self.depends_on_device(),
            had_else: false,
            macros: 0,
            before: (
                self.tokens.len(),
                self.traces.comments.len(),
                self.driver.body.len(),
            ),
            guard: guard.filter(|_| starts_file),
            skipped_a_body: false,
        };
        self.enter_branch(&mut group, line, guard);
        self.groups.push(group);
    }

    /// The `X` of `#ifndef X`, `#define X`, unless that gives a default to a value or to a standard name.
    fn guard(&self, line: &Line<'_>, starts_file: bool) -> Option<Symbol> {
        let name = match (line.name.sym, line.rest) {
            (Symbol::IFNDEF, [name]) => name.sym,
            (Symbol::IF, [not, defined, name] | [not, defined, _, name, _])
                if not.sym == Symbol::BANG && defined.sym == Symbol::DEFINED =>
            {
                name.sym
            }
            _ => return None,
        };
        let [hash, define, defined, after, ..] = &self.frame.tokens[self.frame.next..] else {
            return None;
        };
        let is_plain = after.kind == Kind::End || (starts_file && after.sym == Symbol::ONE);
        let follows =
            hash.kind == Kind::Directive && define.sym == Symbol::DEFINE && defined.sym == name;
        (follows && is_plain && !self.compiler.is_standard(self.symbols.text(name))).then_some(name)
    }

    fn enter_branch(&mut self, group: &mut Group, line: &Line<'_>, guard: Option<Symbol>) {
        if group.settled {
            return self.set_state(State::Dead);
        }
        self.quiet = group.outer != State::Active || group.taken;
        let Outcome { holds, device } = match (line.name.sym, guard) {
            (Symbol::ELSE, _) => Outcome {
                holds: true,
                device: false,
            },
            (_, Some(name)) => {
                let (slot, text) = (self.macros.slots.get(name), self.symbols.text(name));
                let ask = !slot.decided && !self.quiet && is_reserved(text);
                let defined = slot.definition.is_some()
                    || (ask && self.inquiry.ask(&format!("defined({text})"), false));
                Outcome {
                    holds: !defined,
                    device: false,
                }
            }
            _ => self.condition(line),
        };
        self.set_state(match (holds, device) {
            (true, _) if !group.taken => group.outer,
            (false, false) => State::Dead,
            _ => State::Elsewhere,
        });
        group.taken |= holds;
        group.settled = holds && !device;
        group.device |= device;
        group.macros = self.macros.mark();
    }

    fn leave_branch(&mut self, group: &Group) {
        if self.state == State::Elsewhere && group.outer == State::Active {
            self.macros.forget_since(group.macros);
        }
        self.set_state(group.outer);
    }

    pub(super) fn continue_group(&mut self, line: &Line<'_>) {
        let name = self.symbols.text(line.name.sym);
        let is_own = self.groups.len() > self.frame.outer_groups;
        let Some(mut group) = self.groups.pop_if(|_| is_own) else {
            return self.report(Problem::at(
                line.name,
                format!("this `#{name}` has no `#if`"),
            ));
        };
        let misplaced = (group.had_else && line.name.sym != Symbol::ENDIF)
            .then(|| Problem::at(line.name, format!("`#{name}` cannot follow `#else`")));
        self.leave_branch(&group);
        misplaced
            .into_iter()
            .for_each(|problem| self.report(problem));
        let (tokens, comments, text) = group.before;
        let spliced = self.driver.body.len() > text;
        if line.name.sym != Symbol::ENDIF {
            group.had_else |= line.name.sym == Symbol::ELSE;
            group.guard = None;
            self.enter_branch(&mut group, line, None);
            self.groups.push(group);
        } else {
            if let Some(outer) = self.groups.last_mut() {
                outer.skipped_a_body |= group.skipped_a_body;
            }
            // Comments above a kernel that was skipped must not fall to the next one.
            if group.skipped_a_body && self.tokens.len() == tokens {
                let comments = comments.min(self.traces.comments.len());
                let above = self
                    .traces
                    .comments
                    .partition_point(|(index, _)| *index < tokens);
                self.traces.comments.drain(above.min(comments)..comments);
            }
            if let Some(file) = self.frame.file
                && self.frame.tokens[self.frame.next].kind == Kind::End
            {
                self.library.file_mut(file).guard = group.guard;
            }
        }
        // A driver that skipped the branch has also skipped the `#line` after its includes.
        if spliced {
            self.restate_line(line.end);
        }
    }

    /// Closes the groups that the file at hand left open.
    pub(super) fn close_groups(&mut self) {
        while self.groups.len() > self.frame.outer_groups
            && let Some(group) = self.groups.pop()
        {
            self.leave_branch(&group);
            let name = self.symbols.text(group.opener.sym);
            self.incomplete(Problem::at(
                &group.opener,
                format!("this `#{name}` has no `#endif`"),
            ));
        }
    }
}
