//! Declaration specifiers: the type, qualifiers and storage that start a declaration, in any order.

use super::names::{Class, Keyword};
use super::parser::{Parsed, Parser};
use crate::text::{Problem, Symbol};
use crate::tree::{Declaration, Specifier, Word};

/// How much of a type has been named.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Named {
    Nothing,
    Integer,
    Known,
    /// An unknown word may as well be a mistyped qualifier, so a type can still follow it.
    Unknown,
}

impl Parser<'_> {
    /// Reads the specifiers that are next, as a declaration that has no declarator yet.
    pub(super) fn specifiers(&mut self) -> Parsed<Declaration> {
        let (start, mut at) = (self.cursor.at, self.cursor.peek());
        let (mut specifiers, mut named) = (Vec::new(), Named::Nothing);
        while self.cursor.peek().is_name() {
            let token = self.cursor.peek();
            let (specifier, names) = match self.keyword(&token) {
                Keyword::Word(Word::Integer) => (
                    Specifier::Word(Word::Integer, self.cursor.take()),
                    Named::Integer,
                ),
                Keyword::Word(word) => (Specifier::Word(word, self.cursor.take()), Named::Nothing),
                Keyword::Attribute => (Specifier::Attributes(self.attributes()?), Named::Nothing),
                Keyword::KernelMacro => {
                    self.cursor.take();
                    (
                        Specifier::KernelMacro(self.through_group(self.cursor.at - 1)?),
                        Named::Nothing,
                    )
                }
                Keyword::Tagged => (Specifier::Tagged(self.nested(Self::tagged)?), Named::Known),
                Keyword::Typeof => {
                    self.cursor.take();
                    (
                        Specifier::Typeof(token, self.nested(Self::operand)?),
                        Named::Known,
                    )
                }
                Keyword::Type => (Specifier::Named(self.cursor.take()), Named::Known),
                Keyword::Measure | Keyword::Assertion | Keyword::Reserved => break,
                _ if matches!(named, Named::Integer | Named::Known) => break,
                _ if self.starts_type(&token) => {
                    (Specifier::Named(self.cursor.take()), Named::Known)
                }
                _ if self.is_at_unknown_type(named) => {
                    (Specifier::Named(self.cursor.take()), Named::Unknown)
                }
                _ => break,
            };
            match (named, names) {
                (_, Named::Nothing) | (Named::Unknown, _) | (Named::Integer, Named::Integer) => {}
                (Named::Nothing, _) => (named, at) = (names, token),
                _ => {
                    let problem = Problem::at(&token, "a declaration cannot have two types");
                    return Err(problem
                        .note("is a `;` or a `,` missing before this?")
                        .into());
                }
            }
            specifiers.push(specifier);
        }
        Ok(Declaration {
            specifiers,
            declarators: Vec::new(),
            at,
            start,
        })
    }

    /// Whether the name at hand stands for a type, and is not the name of something that lacks one.
    fn is_at_unknown_type(&self, named: Named) -> bool {
        let next = self.cursor.ahead(1);
        match next.sym {
            _ if named == Named::Unknown => {
                next.is_name() && self.keyword(&next) != Keyword::Attribute
            }
            Symbol::OPEN_PAREN => self.cursor.ahead(2).sym == Symbol::STAR,
            Symbol::STAR => true,
            _ => next.is_name(),
        }
    }

    /// Reads what may follow a `*`, or start the brackets of a parameter that is an array.
    pub(super) fn qualifiers(&mut self) -> Parsed<Vec<Specifier>> {
        let mut qualifiers = Vec::new();
        loop {
            qualifiers.push(match self.keyword(&self.cursor.peek()) {
                Keyword::Attribute => Specifier::Attributes(self.attributes()?),
                Keyword::Word(Word::Integer | Word::Typedef | Word::Kernel) => break,
                Keyword::Word(word) => Specifier::Word(word, self.cursor.take()),
                _ => break,
            });
        }
        Ok(qualifiers)
    }

    /// Whether the specifiers name a vector.
    pub(super) fn names_vector(&self, declaration: &Declaration) -> bool {
        declaration
            .specifiers
            .iter()
            .any(|specifier| match specifier {
                Specifier::Named(name) => self.class(name) == Some(Class::Type { is_vector: true }),
                _ => false,
            })
    }
}
