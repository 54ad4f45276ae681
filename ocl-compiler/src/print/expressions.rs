//! Expressions, with the user's parentheses and any that a rewritten one needs.

use super::writer::Writer;
use crate::expression::binary;
use crate::text::Token;
use crate::tree::{ExprId, ExprKind, Operand};

/// How tightly a kind of expression binds. Binary operators lie between `CONDITIONAL` and `UNARY`.
pub(super) const COMMA: u8 = 0;
pub(super) const ASSIGNMENT: u8 = 1;
pub(super) const CONDITIONAL: u8 = 2;
const UNARY: u8 = 13;
const POSTFIX: u8 = 14;

impl Writer<'_> {
    fn level(&self, id: ExprId) -> u8 {
        let expr = &self.tree[id];
        match expr.kind {
            ExprKind::Comma(_) => COMMA,
            ExprKind::Assign(..) => ASSIGNMENT,
            ExprKind::Select(..) => CONDITIONAL,
            ExprKind::Binary(..) => CONDITIONAL + binary(expr.at.sym).map_or(1, |(level, _)| level),
            // Compilers differ on whether a suffix applies to a vector or to its last parentheses.
            ExprKind::Vector(..)
            | ExprKind::Plus(_)
            | ExprKind::Unary(..)
            | ExprKind::Deref(_)
            | ExprKind::AddressOf(_)
            | ExprKind::Step {
                is_postfix: false, ..
            }
            | ExprKind::Cast(..)
            | ExprKind::Measure(_) => UNARY,
            _ => POSTFIX,
        }
    }

    /// Whether it may expand to the like of `(v).x`, as a pass's macro may. After a cast to a vector, those parentheses would be taken for its lanes.
    fn has_suffixed_parentheses(&self, id: ExprId) -> bool {
        let bases = std::iter::successors(Some(id), |&id| match self.tree[id].kind {
            ExprKind::Index(base, _)
            | ExprKind::Member { whole: base, .. }
            | ExprKind::Call(base, _)
            | ExprKind::Step {
                target: base,
                is_postfix: true,
                ..
            } => Some(base),
            _ => None,
        });
        (bases.skip(1).last()).is_some_and(|first| {
            let first = &self.tree[first];
            !matches!(first.kind, ExprKind::Name) || first.at.has(Token::MADE)
        })
    }

    /// Writes an expression where only one that binds as tightly as `floor` may stand.
    pub(super) fn expression(&mut self, id: ExprId, floor: u8) {
        if self.level(id) < floor {
            self.word("(");
            self.expression(id, COMMA);
            return self.word(")");
        }
        let expr = &self.tree[id];
        let at = &expr.at;
        match &expr.kind {
            ExprKind::Literal | ExprKind::Name => self.token(at),
            ExprKind::Strings(tokens) | ExprKind::Verbatim(tokens) => self.tokens(tokens),
            ExprKind::Paren(inner) => {
                self.token(at);
                self.expression(*inner, COMMA);
                self.word(")");
            }
            ExprKind::Plus(operand)
            | ExprKind::Unary(_, operand)
            | ExprKind::Deref(operand)
            | ExprKind::AddressOf(operand)
            | ExprKind::Step {
                target: operand,
                is_postfix: false,
                ..
            } => {
                self.token(at);
                self.expression(*operand, UNARY);
            }
            ExprKind::Step { op, target, .. } => {
                self.expression(*target, POSTFIX);
                self.word(if *op == crate::contract::Binary::Add {
                    "++"
                } else {
                    "--"
                });
            }
            ExprKind::Binary(..) => self.chain(id),
            ExprKind::Assign(_, target, source) => {
                self.expression(*target, UNARY);
                self.token(at);
                self.expression(*source, ASSIGNMENT);
            }
            ExprKind::Select(test, yes, no) => {
                self.expression(*test, CONDITIONAL + 1);
                self.token(at);
                yes.iter().for_each(|&yes| self.expression(yes, COMMA));
                self.loose(":");
                self.expression(*no, CONDITIONAL);
            }
            ExprKind::Comma(all) => self.list(all),
            ExprKind::Cast(ty, _) | ExprKind::Vector(ty, _) | ExprKind::Compound(ty) => {
                self.move_to(at);
                self.type_in_parentheses(*ty);
                match &expr.kind {
                    ExprKind::Cast(_, operand) if self.has_suffixed_parentheses(*operand) => {
                        self.arguments(&[*operand])
                    }
                    ExprKind::Cast(_, operand) => self.expression(*operand, UNARY),
                    ExprKind::Vector(_, parts) => self.arguments(parts),
                    _ => self.tree[self.tree.sole(*ty)]
                        .initializer
                        .iter()
                        .for_each(|value| self.initializer(value)),
                }
            }
            ExprKind::Measure(operand) => {
                self.token(at);
                self.operand(*operand);
            }
            ExprKind::Index(base, index) => {
                self.expression(*base, POSTFIX);
                self.word("[");
                self.expression(*index, COMMA);
                self.word("]");
            }
            ExprKind::Member {
                whole,
                name,
                is_arrow,
            } => {
                self.expression(*whole, POSTFIX);
                self.word(if *is_arrow { "->" } else { "." });
                self.word(self.spelling(name));
            }
            ExprKind::Call(callee, arguments) => {
                self.expression(*callee, POSTFIX);
                self.arguments(arguments);
            }
            ExprKind::Block(block) => {
                self.token(at);
                self.statement(*block);
                self.word(")");
            }
            // Nothing that holds one is printed from its nodes.
            ExprKind::Unparsed(_) => {}
        }
    }

    fn chain(&mut self, id: ExprId) {
        let (first, links) = self.tree.chain(id);
        let levels: Vec<u8> = links.iter().map(|link| self.level(link.id)).collect();
        let rises = |index: usize| {
            levels
                .get(index + 1)
                .is_some_and(|next| *next > levels[index])
        };
        (0..links.len())
            .filter(|&index| rises(index))
            .for_each(|_| self.word("("));
        self.expression(first, UNARY);
        for (index, link) in links.iter().enumerate() {
            self.token(&link.at);
            self.expression(link.right, levels[index] + 1);
            if rises(index) {
                self.word(")");
            }
        }
    }

    pub(super) fn operand(&mut self, operand: Operand) {
        match operand {
            Operand::Type(ty) => self.type_in_parentheses(ty),
            Operand::Value(value)
                if matches!(
                    self.tree[value].kind,
                    ExprKind::Cast(..) | ExprKind::Vector(..)
                ) =>
            {
                self.expression(value, POSTFIX)
            }
            Operand::Value(value) => self.expression(value, UNARY),
        }
    }

    fn list(&mut self, all: &[ExprId]) {
        for (index, &each) in all.iter().enumerate() {
            if index > 0 {
                self.word(",");
            }
            self.expression(each, ASSIGNMENT);
        }
    }

    pub(super) fn arguments(&mut self, all: &[ExprId]) {
        self.word("(");
        self.list(all);
        self.word(")");
    }
}
