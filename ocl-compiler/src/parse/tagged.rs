//! Structs, unions and enums.

use super::names::{Class, Keyword};
use super::parser::{Parsed, Parser};
use crate::text::{Problem, Symbol};
use crate::tree::{Assertion, Entry, Node, PragmaKind, TaggedBody, TaggedSpecifier};

impl Parser<'_> {
    /// Reads from `struct`, `union` or `enum` on. A fault in a body is kept with the body.
    pub(super) fn tagged(&mut self) -> Parsed<Box<TaggedSpecifier>> {
        let (keyword, before) = (self.cursor.take(), self.all_attributes()?);
        let tag = self
            .is_identifier(&self.cursor.peek())
            .then(|| self.cursor.take());
        let mut tagged = Box::new(TaggedSpecifier {
            keyword,
            before,
            tag,
            body: None,
            after: Vec::new(),
        });
        if !self.cursor.is_at(Symbol::OPEN_BRACE) {
            return if tag.is_some() {
                Ok(tagged)
            } else {
                Err(self.expected("a name or `{`"))
            };
        }
        let (open, mut entries) = (self.cursor.at, Vec::new());
        let pack = self.packs[..self.packs.partition_point(|&(from, _)| from <= open)].last();
        let mut unplaced = self.tree.pragmas[self.next_pragma..]
            .iter()
            .take_while(|pragma| pragma.index <= open);
        let has_stray_pack = unplaced.any(|pragma| matches!(pragma.kind, PragmaKind::Pack(_)));
        self.cursor.take();
        let outcome = match keyword.sym {
            Symbol::ENUM => self.enumerators(&mut entries),
            _ => self.members(&mut entries),
        };
        if outcome.is_err() {
            self.cursor.at = open;
            self.skip_group();
        }
        tagged.body = Some(TaggedBody {
            entries,
            pack: pack.and_then(|&(_, limit)| limit),
            has_stray_pack,
            problem: outcome.err(),
        });
        tagged.after = self.all_attributes()?;
        Ok(tagged)
    }

    fn members(&mut self, entries: &mut Vec<Entry>) -> Parsed<()> {
        loop {
            entries.extend(std::iter::from_fn(|| self.pragma()).map(Entry::Pragma));
            if self.cursor.eat(Symbol::CLOSE_BRACE) {
                return Ok(());
            } else if self.cursor.eat(Symbol::SEMICOLON) {
                continue;
            } else if self.is_at_assertion() {
                entries.push(Entry::Assertion(self.assertion()?));
                continue;
            }
            let mut declaration = self.specifiers()?;
            if declaration.specifiers.is_empty() {
                return Err(self.expected("a type"));
            }
            while declaration.declarators.is_empty() || self.cursor.eat(Symbol::COMMA) {
                declaration.declarators.push(self.declarator()?);
                if self.cursor.is_at(Symbol::COLON) {
                    return Err(
                        Problem::at(&self.cursor.peek(), "OpenCL C has no bit-fields").into(),
                    );
                }
            }
            entries.push(Entry::Members(declaration.add_to(&mut self.tree)));
            if !self.cursor.is_at(Symbol::CLOSE_BRACE) {
                self.expect(Symbol::SEMICOLON)?;
            }
        }
    }

    fn enumerators(&mut self, entries: &mut Vec<Entry>) -> Parsed<()> {
        while entries.is_empty() || !self.cursor.eat(Symbol::CLOSE_BRACE) {
            let (name, attributes) = (self.identifier("an enumerator")?, self.all_attributes()?);
            let value = self.cursor.eat(Symbol::ASSIGN).then(|| self.conditional());
            self.names.declare(name.sym, Class::Other, self.cursor.at);
            let known = value
                .clone()
                .map(|value| value.unwrap_or_else(|problem| self.unparsed(name, problem)));
            entries.push(Entry::Enumerator(name, attributes, known));
            value.transpose()?;
            if !self.cursor.is_at(Symbol::CLOSE_BRACE) && !self.cursor.eat(Symbol::COMMA) {
                return Err(self.expected("`,` or `}`"));
            }
        }
        Ok(())
    }

    pub(super) fn is_at_assertion(&self) -> bool {
        self.keyword(&self.cursor.peek()) == Keyword::Assertion
    }

    pub(super) fn assertion(&mut self) -> Parsed<Assertion> {
        let (at, arguments) = (self.cursor.take(), self.arguments()?);
        self.expect(Symbol::SEMICOLON)?;
        Ok(Assertion { at, arguments })
    }
}
