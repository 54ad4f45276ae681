//! The grammar of expressions.

use std::rc::Rc;

use super::names::Keyword;
use super::parser::{Parsed, Parser};
use crate::contract::{Binary, Unary};
use crate::expression::binary;
use crate::text::{Kind, Problem, Symbol, Token};
use crate::tree::{DeclarationId, Expr, ExprId, ExprKind, Node, Operand};

/// Clang's forms that look like calls, and take a type or leave an argument unevaluated.
const SPECIAL_FORMS: [&str; 7] = [
    "_Generic",
    "__builtin_astype",
    "__builtin_choose_expr",
    "__builtin_convertvector",
    "__builtin_offsetof",
    "__builtin_types_compatible_p",
    "__builtin_bit_cast",
];

impl Parser<'_> {
    fn add(&mut self, at: Token, kind: ExprKind) -> ExprId {
        Expr { at, kind }.add_to(&mut self.tree)
    }

    pub(super) fn unparsed(&mut self, at: Token, problem: Rc<Problem>) -> ExprId {
        self.add(at, ExprKind::Unparsed(problem))
    }

    pub(super) fn expression(&mut self) -> Parsed<ExprId> {
        let first = self.assignment()?;
        if !self.cursor.is_at(Symbol::COMMA) {
            return Ok(first);
        }
        let mut all = vec![first];
        while self.cursor.eat(Symbol::COMMA) {
            all.push(self.assignment()?);
        }
        Ok(self.add(self.tree[first].at, ExprKind::Comma(all)))
    }

    pub(super) fn assignment(&mut self) -> Parsed<ExprId> {
        let target = self.conditional()?;
        let op = match self.cursor.peek().sym {
            Symbol::ASSIGN => None,
            Symbol::ADD_ASSIGN => Some(Binary::Add),
            Symbol::SUB_ASSIGN => Some(Binary::Sub),
            Symbol::MUL_ASSIGN => Some(Binary::Mul),
            Symbol::DIV_ASSIGN => Some(Binary::Div),
            Symbol::REM_ASSIGN => Some(Binary::Rem),
            Symbol::SHL_ASSIGN => Some(Binary::Shl),
            Symbol::SHR_ASSIGN => Some(Binary::Shr),
            Symbol::AND_ASSIGN => Some(Binary::BitAnd),
            Symbol::OR_ASSIGN => Some(Binary::BitOr),
            Symbol::XOR_ASSIGN => Some(Binary::BitXor),
            _ => return Ok(target),
        };
        let (at, source) = (self.cursor.take(), self.nested(Self::assignment)?);
        Ok(self.add(at, ExprKind::Assign(op, target, source)))
    }

    pub(crate) fn conditional(&mut self) -> Parsed<ExprId> {
        let test = self.chain(0)?;
        if !self.cursor.is_at(Symbol::QUESTION) {
            return Ok(test);
        }
        let at = self.cursor.take();
        let yes = match self.cursor.is_at(Symbol::COLON) {
            true => None,
            false => Some(self.nested(Self::expression)?),
        };
        self.expect(Symbol::COLON)?;
        let no = self.nested(Self::conditional)?;
        Ok(self.add(at, ExprKind::Select(test, yes, no)))
    }

    /// A constant, or the two ends of GNU C's range.
    pub(super) fn range(&mut self) -> Parsed<(ExprId, Option<ExprId>)> {
        let first = self.conditional()?;
        Ok((
            first,
            self.cursor
                .eat(Symbol::ELLIPSIS)
                .then(|| self.conditional())
                .transpose()?,
        ))
    }

    /// Operands joined by operators that bind more tightly than `floor`.
    fn chain(&mut self, floor: u8) -> Parsed<ExprId> {
        let mut left = self.unary()?;
        while let Some((level, op)) = binary(self.cursor.peek().sym)
            && level > floor
        {
            let (at, right) = (self.cursor.take(), self.nested(|this| this.chain(level))?);
            left = self.add(at, ExprKind::Binary(op, left, right));
        }
        Ok(left)
    }

    pub(crate) fn unary(&mut self) -> Parsed<ExprId> {
        while self.cursor.eat(Symbol::EXTENSION) {}
        let at = self.cursor.peek();
        let wrap: fn(ExprId) -> ExprKind = match at.sym {
            Symbol::PLUS => ExprKind::Plus,
            Symbol::MINUS => |operand| ExprKind::Unary(Unary::Neg, operand),
            Symbol::BANG => |operand| ExprKind::Unary(Unary::Not, operand),
            Symbol::TILDE => |operand| ExprKind::Unary(Unary::BitNot, operand),
            Symbol::STAR => ExprKind::Deref,
            Symbol::AMP => ExprKind::AddressOf,
            Symbol::INCREMENT => |target| ExprKind::Step {
                op: Binary::Add,
                target,
                is_postfix: false,
            },
            Symbol::DECREMENT => |target| ExprKind::Step {
                op: Binary::Sub,
                target,
                is_postfix: false,
            },
            Symbol::OPEN_PAREN if self.is_at_type() => return self.cast(),
            _ if self.keyword(&at) == Keyword::Measure => {
                self.cursor.take();
                let operand = self.nested(Self::operand)?;
                return Ok(self.add(at, ExprKind::Measure(operand)));
            }
            _ => {
                let operand = self.primary()?;
                return self.suffixes(operand);
            }
        };
        self.cursor.take();
        let operand = self.nested(Self::unary)?;
        Ok(self.add(at, wrap(operand)))
    }

    /// What follows `sizeof` or one of its kin.
    pub(super) fn operand(&mut self) -> Parsed<Operand> {
        let after = self
            .brackets
            .closer(self.cursor.at)
            .and_then(|close| self.cursor.tokens.get(close + 1));
        match self.is_at_type() && after.is_none_or(|after| after.sym != Symbol::OPEN_BRACE) {
            true => self.type_in_parentheses().map(Operand::Type),
            false => self.unary().map(Operand::Value),
        }
    }

    /// Whether `(` and a type are next. An unknown name counts where only a type could stand.
    fn is_at_type(&self) -> bool {
        if !self.cursor.is_at(Symbol::OPEN_PAREN) {
            return false;
        }
        let name = self.cursor.ahead(1);
        let [second, third] = [self.cursor.ahead(2), self.cursor.ahead(3)];
        let only_a_type = match (second.sym, third.sym) {
            (Symbol::STAR, Symbol::CLOSE_PAREN) => true,
            (Symbol::CLOSE_PAREN, _) => third.kind == Kind::Number || self.is_identifier(&third),
            _ => false,
        };
        self.starts_type(&name) || (only_a_type && self.is_undeclared(&name))
    }

    /// A cast, or a literal of a vector or a struct.
    fn cast(&mut self) -> Parsed<ExprId> {
        let (at, ty) = (self.cursor.peek(), self.nested(Self::type_in_parentheses)?);
        let kind = if self.cursor.is_at(Symbol::OPEN_BRACE) {
            let declarator = self.tree.sole(ty);
            self.tree[declarator].initializer = Some(self.nested(Self::initializer)?);
            ExprKind::Compound(ty)
        } else if self.is_at_lanes(ty) {
            ExprKind::Vector(ty, self.arguments()?)
        } else {
            let operand = self.nested(Self::unary)?;
            return Ok(self.add(at, ExprKind::Cast(ty, operand)));
        };
        let literal = self.add(at, kind);
        self.suffixes(literal)
    }

    fn is_at_lanes(&self, ty: DeclarationId) -> bool {
        self.cursor.is_at(Symbol::OPEN_PAREN)
            && self.names_vector(&self.tree[ty])
            && self.tree[self.tree.sole(ty)].is_plain()
            && self.cursor.ahead(1).sym != Symbol::OPEN_BRACE
            && !self.is_at_type()
    }

    pub(super) fn arguments(&mut self) -> Parsed<Vec<ExprId>> {
        self.expect(Symbol::OPEN_PAREN)?;
        let mut all = Vec::new();
        while !self.cursor.eat(Symbol::CLOSE_PAREN) {
            if !all.is_empty() && !self.cursor.eat(Symbol::COMMA) {
                return Err(self.expected("`,` or `)`"));
            }
            all.push(self.nested(Self::assignment)?);
        }
        Ok(all)
    }

    fn suffixes(&mut self, whole: ExprId) -> Parsed<ExprId> {
        let kind = match self.cursor.peek().sym {
            Symbol::OPEN_PAREN => ExprKind::Call(whole, self.arguments()?),
            Symbol::OPEN_BRACKET => {
                self.cursor.take();
                let index = self.nested(Self::expression)?;
                self.expect(Symbol::CLOSE_BRACKET)?;
                ExprKind::Index(whole, index)
            }
            Symbol::DOT | Symbol::ARROW => ExprKind::Member {
                whole,
                is_arrow: self.cursor.take().sym == Symbol::ARROW,
                name: self.identifier("a member")?,
            },
            Symbol::INCREMENT | Symbol::DECREMENT => ExprKind::Step {
                op: if self.cursor.take().sym == Symbol::INCREMENT {
                    Binary::Add
                } else {
                    Binary::Sub
                },
                target: whole,
                is_postfix: true,
            },
            _ => return Ok(whole),
        };
        let whole = self.add(self.tree[whole].at, kind);
        self.nested(|this| this.suffixes(whole))
    }

    fn primary(&mut self) -> Parsed<ExprId> {
        let at = self.cursor.peek();
        let kind = match at.kind {
            Kind::Number | Kind::Char => {
                self.cursor.take();
                ExprKind::Literal
            }
            Kind::Name => self.name(at)?,
            Kind::Punct if at.sym == Symbol::OPEN_PAREN => {
                self.cursor.take();
                let kind = match self.cursor.is_at(Symbol::OPEN_BRACE) {
                    true => ExprKind::Block(self.nested(Self::block)?),
                    false => ExprKind::Paren(self.nested(Self::expression)?),
                };
                self.expect(Symbol::CLOSE_PAREN)?;
                kind
            }
            _ => self.strings()?,
        };
        Ok(self.add(at, kind))
    }

    fn name(&mut self, at: Token) -> Parsed<ExprKind> {
        let is_value = self.is_identifier(&at) && !self.starts_type(&at);
        if !is_value && !matches!(at.sym, Symbol::TRUE | Symbol::FALSE) {
            return Err(self.expected("an expression"));
        }
        self.cursor.take();
        if self.cursor.is_at(Symbol::OPEN_PAREN)
            && self.text(&at).starts_with('_')
            && SPECIAL_FORMS.contains(&self.text(&at))
        {
            return self
                .through_group(self.cursor.at - 1)
                .map(ExprKind::Verbatim);
        }
        Ok(ExprKind::Name)
    }

    fn strings(&mut self) -> Parsed<ExprKind> {
        let mut pieces = Vec::new();
        while self.cursor.peek().kind == Kind::Str {
            pieces.push(self.cursor.take());
        }
        let starts_block =
            self.cursor.is_at(Symbol::CARET) && self.cursor.ahead(1).sym == Symbol::OPEN_BRACE;
        match pieces.is_empty() {
            false => Ok(ExprKind::Strings(pieces)),
            true if starts_block => Err(Problem::at(
                &self.cursor.peek(),
                "the analysis does not model blocks",
            )
            .unmodelled()
            .into()),
            true => Err(self.expected("an expression")),
        }
    }
}
