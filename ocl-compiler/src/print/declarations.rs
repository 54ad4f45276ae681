//! Declarations, and the types and initializers in them.

use super::expressions::{ASSIGNMENT, CONDITIONAL};
use super::writer::Writer;
use crate::tree::{
    Arguments, Attribute, Attributes, DeclarationId, Declarator, Designator, Entry, Initializer,
    Specifier, Suffix, TaggedSpecifier,
};

impl Writer<'_> {
    /// Without its `;`.
    pub(super) fn declaration(&mut self, id: DeclarationId) {
        let tree = self.tree;
        self.specifiers(&tree[id].specifiers);
        for (index, &declarator) in tree[id].declarators.iter().enumerate() {
            if index > 0 {
                self.word(",");
            }
            self.layer(&tree[declarator], 0);
            if let Some(initializer) = &tree[declarator].initializer {
                self.loose("=");
                self.initializer(initializer);
            }
        }
    }

    pub(super) fn type_in_parentheses(&mut self, id: DeclarationId) {
        self.word("(");
        self.specifiers(&self.tree[id].specifiers);
        self.layer(&self.tree[self.tree.sole(id)], 0);
        self.word(")");
    }

    fn specifiers(&mut self, specifiers: &[Specifier]) {
        for specifier in specifiers {
            match specifier {
                Specifier::Word(_, token) | Specifier::Named(token) => self.token(token),
                Specifier::Attributes(attributes) => self.attributes([attributes]),
                Specifier::Tagged(tagged) => self.tagged(tagged),
                Specifier::Typeof(keyword, operand) => {
                    self.token(keyword);
                    self.operand(*operand);
                }
                Specifier::KernelMacro(tokens) => self.tokens(tokens),
            }
        }
    }

    pub(super) fn attributes<'t>(&mut self, all: impl IntoIterator<Item = &'t Attributes>) {
        for attributes in all {
            self.token(&attributes.at);
            self.word("((");
            // Nothing links to a program, and CPUs' drivers crash on what `used` keeps them from deleting.
            let symbols = self.symbols;
            let kept = (attributes.list.iter())
                .filter(|each| Attribute::plain(symbols.text(each.name.sym)) != "used");
            for (index, attribute) in kept.enumerate() {
                if index > 0 {
                    self.word(",");
                }
                self.token(&attribute.name);
                match &attribute.arguments {
                    Arguments::None => {}
                    Arguments::Values(values) => self.arguments(values),
                    Arguments::Type(ty) => self.type_in_parentheses(*ty),
                    Arguments::Verbatim(tokens) => self.tokens(tokens),
                }
            }
            self.word("))");
        }
    }

    fn tagged(&mut self, tagged: &TaggedSpecifier) {
        self.token(&tagged.keyword);
        self.attributes(&tagged.before);
        self.tokens(tagged.tag.as_slice());
        let Some(body) = &tagged.body else { return };
        self.loose("{");
        for entry in &body.entries {
            match entry {
                Entry::Members(members) => {
                    self.declaration(*members);
                    self.word(";");
                }
                Entry::Enumerator(name, attributes, value) => {
                    self.token(name);
                    self.attributes(attributes);
                    if let Some(value) = value {
                        self.loose("=");
                        self.expression(*value, CONDITIONAL);
                    }
                    self.word(",");
                }
                Entry::Assertion(assertion) => self.assertion(assertion),
                Entry::Pragma(pragma) => self.pragma(*pragma),
            }
        }
        self.loose("}");
        self.attributes(&tagged.after);
    }

    fn layer(&mut self, declarator: &Declarator, index: usize) {
        let layer = &declarator.layers[index];
        self.attributes(&layer.before);
        for (star, qualifiers) in &layer.pointers {
            self.token(star);
            self.specifiers(qualifiers);
        }
        if index + 1 < declarator.layers.len() {
            self.loose("(");
            self.layer(declarator, index + 1);
            self.word(")");
        } else {
            self.tokens(declarator.name.as_slice());
        }
        layer.suffixes.iter().for_each(|suffix| self.suffix(suffix));
        self.attributes(&layer.after);
    }

    fn suffix(&mut self, suffix: &Suffix) {
        match suffix {
            Suffix::Array {
                at,
                qualifiers,
                len,
            } => {
                self.token(at);
                self.specifiers(qualifiers);
                len.iter().for_each(|&len| self.expression(len, ASSIGNMENT));
                self.word("]");
            }
            Suffix::Function(parameters) => {
                self.token(&parameters.at);
                for (index, &param) in parameters.list.iter().enumerate() {
                    self.declaration(param);
                    if index + 1 < parameters.list.len() || parameters.ellipsis.is_some() {
                        self.word(",");
                    }
                }
                self.tokens(parameters.ellipsis.as_slice());
                self.word(if parameters.says_void { "void)" } else { ")" });
            }
        }
    }

    pub(super) fn initializer(&mut self, initializer: &Initializer) {
        let (at, entries) = match initializer {
            Initializer::Single(value) => return self.expression(*value, ASSIGNMENT),
            Initializer::List(at, entries) => (at, entries),
            Initializer::Skipped => return,
        };
        self.token(at);
        for (index, (designators, entry)) in entries.iter().enumerate() {
            if index > 0 {
                self.word(",");
            }
            for designator in designators {
                match *designator {
                    Designator::Member(name) => {
                        self.word(".");
                        self.word(self.spelling(&name));
                    }
                    Designator::Index(first, last) => {
                        self.word("[");
                        self.range(first, last);
                        self.word("]");
                    }
                }
            }
            if !designators.is_empty() {
                self.loose("=");
            }
            self.initializer(entry);
        }
        self.word("}");
    }
}
