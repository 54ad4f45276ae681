//! `#pragma` and `_Pragma`.

use super::Preprocessor;
use super::position::{Line, Mode};
use super::traces::Pragma;
use crate::number::Integer;
use crate::text::{Kind, Problem, Symbol, Token, lexer, spell};

impl Preprocessor<'_> {
    pub(super) fn pragma(&mut self, line: &Line<'_>) {
        if self.obey(line.rest) {
            // Drivers warn of `#pragma once` in what is now their main file.
            self.rewrite(line, "");
        }
    }

    pub(super) fn pragma_operator(&mut self, name: &Token, operand: &[Token]) {
        let [
            string @ Token {
                kind: Kind::Str, ..
            },
        ] = operand
        else {
            return self.report(Problem::at(name, "`_Pragma` takes one string literal"));
        };
        let mut tokens = lexer::tokenize(&self.unquote(string), 0, &mut self.symbols).tokens;
        tokens.retain(|token| !matches!(token.kind, Kind::End | Kind::Directive));
        for token in &mut tokens {
            (token.at, token.origin, token.flags) =
                (name.at, name.origin, token.flags | Token::MADE);
        }
        self.obey(&tokens);
    }

    /// Returns whether it is `#pragma once`.
    fn obey(&mut self, tokens: &[Token]) -> bool {
        let Some((name, rest)) = tokens.split_first() else {
            return false;
        };
        let tokens = match self.symbols.text(name.sym) {
            "once" => {
                if let Some(file) = self.frame.file {
                    self.library.file_mut(file).once = true;
                }
                return true;
            }
            word @ ("push_macro" | "pop_macro") => {
                self.move_macro(word == "push_macro", rest);
                return false;
            }
            "pack" => {
                let operands = self.expand(rest, Mode::List);
                self.pack(name, &operands);
                return false;
            }
            "message" | "GCC" => return false,
            "OPENCL" | "STDC" => tokens.to_vec(),
            _ => [vec![*name], self.expand(rest, Mode::List)].concat(),
        };
        self.traces.pragmas.push(Pragma {
            index: self.tokens.len(),
            tokens,
        });
        false
    }

    fn move_macro(&mut self, push: bool, operands: &[Token]) {
        let [
            _,
            string @ Token {
                kind: Kind::Str, ..
            },
            _,
        ] = operands
        else {
            return;
        };
        let name = self.symbols.intern(&self.unquote(string));
        let stack = self.pushed_macros.entry(name).or_default();
        if push {
            stack.push(self.macros.slots.get(name).clone());
        } else if let Some(slot) = stack.pop() {
            self.macros
                .set(name, slot.definition, slot.decided, self.tokens.len());
        }
    }

    /// `pack(N)`, `pack()`, and `pack(push …)` or `pack(pop …)` with a label or a number or both.
    fn pack(&mut self, name: &Token, operands: &[Token]) {
        let mut limit = self.traces.packs.last().and_then(|&(_, limit)| limit);
        let words: Vec<&Token> = operands
            .iter()
            .filter(|token| token.kind != Kind::Punct)
            .collect();
        let label = words
            .iter()
            .skip(1)
            .find(|word| word.is_name())
            .map(|word| word.sym);
        let number = words.iter().find(|word| word.kind == Kind::Number);
        let number = number
            .map(|word| Integer::parse(self.symbols.text(word.sym)).map(|integer| integer.value));
        let action = words
            .first()
            .filter(|word| word.is_name())
            .map(|word| self.symbols.text(word.sym));
        let in_parens = operands
            .first()
            .is_some_and(|open| open.sym == Symbol::OPEN_PAREN);
        if !in_parens
            || !matches!(action, None | Some("push" | "pop" | "show"))
            || !matches!(number, None | Some(Some(0 | 1 | 2 | 4 | 8 | 16)))
        {
            let message = format!(
                "`#pragma pack{}` is not understood",
                spell(operands, &self.symbols)
            );
            return self.report(
                Problem::at(name, message).note("it takes 1, 2, 4, 8 or 16, `push` or `pop`"),
            );
        }
        match action {
            Some("push") => self.pack_stack.push((label, limit)),
            Some("pop") => {
                if let Some(found) = self
                    .pack_stack
                    .iter()
                    .rposition(|(pushed, _)| label.is_none() || *pushed == label)
                {
                    limit = self.pack_stack[found].1;
                    self.pack_stack.truncate(found);
                }
            }
            Some(_) => {}
            None => limit = None,
        }
        if let Some(Some(number)) = number {
            limit = (number != 0).then_some(number as usize);
        }
        self.traces.packs.push((self.tokens.len(), limit));
    }
}
