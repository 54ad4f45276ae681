//! Declarators, which are the pointers, arrays and parameter lists around a name, and initializers.

use super::names::{Class, Keyword};
use super::parser::{Parsed, Parser};
use crate::limits;
use crate::text::{Problem, Symbol};
use crate::tree::{
    Attribute, Declaration, DeclarationId, Declarator, DeclaratorId, Designator, Initializer,
    Layer, Node, Parameters, Specifier, Suffix, Word,
};

impl Parser<'_> {
    /// Reads a declarator, which need not have a name.
    pub(super) fn declarator(&mut self) -> Parsed<DeclaratorId> {
        let start = self.cursor.at;
        let mut declarator = Declarator {
            name: None,
            name_at: start,
            tokens: start..start,
            layers: Vec::new(),
            initializer: None,
        };
        self.layer(&mut declarator)?;
        declarator.tokens.end = self.cursor.at;
        Ok(declarator.add_to(&mut self.tree))
    }

    /// Reads a declarator with a name, and puts that into the innermost block.
    pub(super) fn named_declarator(&mut self, declaration: &Declaration) -> Parsed<DeclaratorId> {
        let id = self.declarator()?;
        let declarator = &self.tree[id];
        let Some(name) = declarator.name else {
            self.cursor.at = declarator.name_at;
            return Err(self.expected("a name"));
        };
        let class = match declaration.says(Word::Typedef) {
            true => {
                let mut tokens = self.cursor.tokens[declaration.start..self.cursor.at]
                    .iter()
                    .rev()
                    .take(64);
                let has_lanes =
                    tokens.any(|token| Attribute::plain(self.text(token)) == "ext_vector_type");
                Class::Type {
                    is_vector: declarator.is_plain()
                        && (has_lanes || self.names_vector(declaration)),
                }
            }
            false => Class::Other,
        };
        self.names.declare(name.sym, class, declarator.name_at);
        Ok(id)
    }

    /// Reads a type as a cast has it.
    pub(crate) fn type_in_parentheses(&mut self) -> Parsed<DeclarationId> {
        self.expect(Symbol::OPEN_PAREN)?;
        let mut declaration = self.specifiers()?;
        if declaration.specifiers.is_empty() {
            declaration
                .specifiers
                .push(Specifier::Named(self.identifier("a type")?));
        }
        let declarator = self.declarator()?;
        if let Some(name) = self.tree[declarator].name {
            let message = format!(
                "expected the end of the type, but found `{}`",
                self.text(&name)
            );
            return Err(Problem::at(&name, message).into());
        }
        self.expect(Symbol::CLOSE_PAREN)?;
        declaration.declarators.push(declarator);
        Ok(declaration.add_to(&mut self.tree))
    }

    fn layer(&mut self, declarator: &mut Declarator) -> Parsed<()> {
        let (index, mut layer) = (declarator.layers.len(), Layer::default());
        declarator.layers.push(Layer::default());
        layer.before = self.all_attributes()?;
        while self.cursor.is_at(Symbol::STAR) {
            layer
                .pointers
                .push((self.cursor.take(), self.qualifiers()?));
        }
        declarator.name_at = self.cursor.at;
        let (first, second) = (self.cursor.peek(), self.cursor.ahead(1));
        if self.is_identifier(&first) {
            declarator.name = Some(self.cursor.take());
        } else if first.sym == Symbol::OPEN_PAREN
            && (matches!(second.sym, Symbol::STAR | Symbol::OPEN_PAREN)
                || self.keyword(&second) == Keyword::Attribute
                || (self.is_identifier(&second) && !self.starts_type(&second)))
        {
            self.cursor.take();
            self.nested(|this| this.layer(declarator))?;
            self.expect(Symbol::CLOSE_PAREN)?;
        }
        loop {
            layer.suffixes.push(match self.cursor.peek().sym {
                Symbol::OPEN_BRACKET => self.array()?,
                Symbol::OPEN_PAREN => {
                    let outer = self.names.enter();
                    let parameters = self.nested(Self::parameters);
                    self.names.leave(outer);
                    Suffix::Function(parameters?)
                }
                _ => break,
            });
        }
        layer.after = self.all_attributes()?;
        declarator.layers[index] = layer;
        Ok(())
    }

    fn array(&mut self) -> Parsed<Suffix> {
        let (open, at) = (self.cursor.at, self.cursor.take());
        let qualifiers = self.qualifiers()?;
        if self.cursor.eat(Symbol::CLOSE_BRACKET) {
            return Ok(Suffix::Array {
                at,
                qualifiers,
                len: None,
            });
        }
        let len = self.assignment();
        let len = match len.and_then(|len| self.expect(Symbol::CLOSE_BRACKET).map(|()| len)) {
            Ok(len) => len,
            Err(problem) if self.brackets.closer(open).is_none() => return Err(problem),
            Err(problem) => {
                self.cursor.at = open;
                self.skip_group();
                self.unparsed(at, problem)
            }
        };
        Ok(Suffix::Array {
            at,
            qualifiers,
            len: Some(len),
        })
    }

    fn parameters(&mut self) -> Parsed<Parameters> {
        let (at, start) = (self.cursor.take(), self.cursor.at);
        let says_void =
            self.cursor.is_at(Symbol::VOID) && self.cursor.ahead(1).sym == Symbol::CLOSE_PAREN;
        self.cursor.at += usize::from(says_void);
        let (mut list, mut ellipsis) = (Vec::new(), None);
        while !self.cursor.is_at(Symbol::CLOSE_PAREN) {
            if ellipsis.is_some() || (!list.is_empty() && !self.cursor.eat(Symbol::COMMA)) {
                return Err(self.expected("`,` or `)`"));
            }
            if list.len() == limits::PARAMETERS {
                let message = format!(
                    "there are more parameters than the limit of {}",
                    limits::PARAMETERS
                );
                return Err(Problem::at(&self.cursor.peek(), message)
                    .unmodelled()
                    .into());
            }
            match self.cursor.is_at(Symbol::ELLIPSIS) {
                true => ellipsis = Some(self.cursor.take()),
                false => list.push(self.parameter()?),
            }
        }
        let tokens = start..self.cursor.at;
        self.cursor.take();
        Ok(Parameters {
            at,
            list,
            says_void,
            ellipsis,
            tokens,
        })
    }

    fn parameter(&mut self) -> Parsed<DeclarationId> {
        let mut declaration = self.specifiers()?;
        if declaration.specifiers.is_empty() && !self.is_identifier(&self.cursor.peek()) {
            return Err(self.expected("a type"));
        }
        let id = self.declarator()?;
        if let Some(name) = self.tree[id].name {
            self.names.declare(name.sym, Class::Other, self.cursor.at);
        }
        declaration.declarators.push(id);
        Ok(declaration.add_to(&mut self.tree))
    }

    pub(super) fn initializer(&mut self) -> Parsed<Initializer> {
        if !self.cursor.is_at(Symbol::OPEN_BRACE) {
            return self.assignment().map(Initializer::Single);
        }
        let (at, mut entries) = (self.cursor.take(), Vec::new());
        while !self.cursor.eat(Symbol::CLOSE_BRACE) {
            entries.push((self.designators()?, self.nested(Self::initializer)?));
            if !self.cursor.is_at(Symbol::CLOSE_BRACE) && !self.cursor.eat(Symbol::COMMA) {
                return Err(self.expected("`,` or `}`"));
            }
        }
        Ok(Initializer::List(at, entries))
    }

    fn designators(&mut self) -> Parsed<Vec<Designator>> {
        let mut designators = Vec::new();
        // GNU C's older form.
        if self.cursor.ahead(1).sym == Symbol::COLON && self.is_identifier(&self.cursor.peek()) {
            designators.push(Designator::Member(self.cursor.take()));
            self.cursor.take();
            return Ok(designators);
        }
        loop {
            if self.cursor.eat(Symbol::DOT) {
                designators.push(Designator::Member(self.identifier("a member")?));
            } else if self.cursor.eat(Symbol::OPEN_BRACKET) {
                let (first, last) = self.nested(Self::range)?;
                designators.push(Designator::Index(first, last));
                self.expect(Symbol::CLOSE_BRACKET)?;
            } else {
                break;
            }
        }
        match designators[..] {
            [] => {}
            [Designator::Index(..)] => drop(self.cursor.eat(Symbol::ASSIGN)),
            _ => self.expect(Symbol::ASSIGN)?,
        }
        Ok(designators)
    }
}
