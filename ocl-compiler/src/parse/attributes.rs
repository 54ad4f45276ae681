//! `__attribute__((…))`.

use super::names::Keyword;
use super::parser::{Parsed, Parser};
use crate::text::Symbol;
use crate::tree::{Arguments, Attribute, Attributes, Expr, ExprKind, Node};

impl Parser<'_> {
    pub(super) fn is_at_attributes(&self) -> bool {
        self.keyword(&self.cursor.peek()) == Keyword::Attribute
    }

    /// Those that are next, if any are.
    pub(super) fn all_attributes(&mut self) -> Parsed<Vec<Attributes>> {
        let mut all = Vec::new();
        while self.is_at_attributes() {
            all.push(self.attributes()?);
        }
        Ok(all)
    }

    pub(super) fn attributes(&mut self) -> Parsed<Attributes> {
        let (at, mut list) = (self.cursor.take(), Vec::new());
        self.expect(Symbol::OPEN_PAREN)?;
        self.expect(Symbol::OPEN_PAREN)?;
        while !self.cursor.eat(Symbol::CLOSE_PAREN) {
            if !self.cursor.eat(Symbol::COMMA) {
                let name = self.cursor.expect_name("an attribute")?;
                let arguments = self.arguments_of(Attribute::plain(self.text(&name)))?;
                list.push(Attribute { name, arguments });
            }
        }
        self.expect(Symbol::CLOSE_PAREN)?;
        Ok(Attributes { at, list })
    }

    fn arguments_of(&mut self, attribute: &str) -> Parsed<Arguments> {
        let (open, at) = (self.cursor.at, self.cursor.peek());
        if at.sym != Symbol::OPEN_PAREN {
            return Ok(Arguments::None);
        }
        let arguments = match attribute {
            "aligned"
            | "ext_vector_type"
            | "opencl_unroll_hint"
            | "reqd_work_group_size"
            | "work_group_size_hint"
            | "intel_reqd_sub_group_size" => self.arguments().map(Arguments::Values),
            "vec_type_hint" => self.nested(Self::type_in_parentheses).map(Arguments::Type),
            _ => return self.through_group(open).map(Arguments::Verbatim),
        };
        arguments.or_else(|problem| {
            self.cursor.at = open;
            self.skip_group();
            let kind = ExprKind::Unparsed(problem);
            Ok(Arguments::Values(vec![
                Expr { at, kind }.add_to(&mut self.tree),
            ]))
        })
    }
}
