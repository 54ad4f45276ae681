//! The grammar of expressions.

use super::{BodyParser, Builtin, Declaration, Expr, ExprKind, Modes, Ty};
use crate::Scalar;
use crate::contract::{Binary, Unary};
use crate::device::Builtin as Macro;
use crate::expression::{Reader, Types, binary, literal};
use crate::number::Integer;
use crate::parse::{Meaning, Shape, Space};
use crate::text::{Kind, Problem, Symbol, Token};

type Parsed = Result<Expr, Problem>;

impl BodyParser<'_> {
    pub(super) fn expression(&mut self) -> Parsed {
        let first = self.assignment()?;
        if !self.cursor().is_at(Symbol::COMMA) {
            return Ok(first);
        }
        let (at, mut all) = (first.at, vec![first]);
        while self.cursor().eat(Symbol::COMMA) {
            all.push(self.assignment()?);
        }
        Ok(Expr {
            at,
            kind: ExprKind::Comma(all),
        })
    }

    pub(super) fn assignment(&mut self) -> Parsed {
        let target = self.conditional()?;
        let op = match self.cursor().text() {
            "=" => None,
            "+=" => Some(Binary::Add),
            "-=" => Some(Binary::Sub),
            "*=" => Some(Binary::Mul),
            "/=" => Some(Binary::Div),
            "%=" => Some(Binary::Rem),
            "<<=" => Some(Binary::Shl),
            ">>=" => Some(Binary::Shr),
            "&=" => Some(Binary::BitAnd),
            "|=" => Some(Binary::BitOr),
            "^=" => Some(Binary::BitXor),
            _ => return Ok(target),
        };
        let (at, source) = (self.cursor().take(), self.nested(Self::assignment)?);
        Ok(Expr {
            at,
            kind: ExprKind::Assign(op, Box::new(target), Box::new(source)),
        })
    }

    pub(super) fn conditional(&mut self) -> Parsed {
        let test = self.chain(0)?;
        if !self.cursor().is_at(Symbol::QUESTION) {
            return Ok(test);
        }
        let (at, yes) = (self.cursor().take(), self.nested(Self::expression)?);
        self.cursor().expect(Symbol::COLON)?;
        let no = self.nested(Self::conditional)?;
        Ok(Expr {
            at,
            kind: ExprKind::Select(Box::new([test, yes, no])),
        })
    }

    /// Operands joined by operators that bind more tightly than `floor`. Along a chain, each binds
    /// no more tightly than the one before.
    fn chain(&mut self, floor: u8) -> Parsed {
        let (first, mut rest) = (self.unary()?, Vec::new());
        while let Some((level, op)) =
            binary(self.cursor().peek().sym).filter(|(level, _)| *level > floor)
        {
            rest.push((
                op,
                self.cursor().take(),
                self.nested(|this| this.chain(level))?,
            ));
        }
        Ok(if rest.is_empty() {
            first
        } else {
            Expr {
                at: first.at,
                kind: ExprKind::Chain(Box::new(first), rest),
            }
        })
    }

    fn unary(&mut self) -> Parsed {
        let at = self.cursor().peek();
        let wrap: fn(Box<Expr>) -> ExprKind = match self.cursor().text() {
            "-" => |operand| ExprKind::Unary(Unary::Neg, operand),
            "!" => |operand| ExprKind::Unary(Unary::Not, operand),
            "~" => |operand| ExprKind::Unary(Unary::BitNot, operand),
            "+" => |operand| {
                let zero = Expr {
                    at: operand.at,
                    kind: ExprKind::Integer(Integer::truth(false)),
                };
                ExprKind::Chain(operand, vec![(Binary::Add, zero.at, zero)])
            },
            "++" => |operand| ExprKind::Step(Binary::Add, operand, false),
            "--" => |operand| ExprKind::Step(Binary::Sub, operand, false),
            "*" => ExprKind::Deref,
            "&" => ExprKind::AddressOf,
            "sizeof" if !self.is_at_type(1) => ExprKind::SizeOf,
            "(" if self.is_at_type(0) => return self.cast(),
            _ => return self.primary().and_then(|operand| self.suffixes(operand)),
        };
        self.cursor().take();
        Ok(Expr {
            at,
            kind: wrap(Box::new(self.nested(Self::unary)?)),
        })
    }

    /// Whether `(` and a type are so many tokens ahead.
    fn is_at_type(&self, ahead: usize) -> bool {
        let cursor = &self.parser.cursor;
        cursor.ahead(ahead).sym == Symbol::OPEN_PAREN
            && self.parser.starts_type(&cursor.ahead(ahead + 1))
    }

    /// A cast, or a literal of a vector or a struct.
    fn cast(&mut self) -> Parsed {
        let at = self.cursor().take();
        let written = self.parser.type_name()?;
        self.cursor().expect(Symbol::CLOSE_PAREN)?;
        let ty = self.known_type(&written, at)?;
        let kind = if self.cursor().is_at(Symbol::OPEN_BRACE) {
            let variable = self.variable(at, &written, Space::Private, None)?;
            ExprKind::Compound(Box::new(Declaration {
                variable,
                value: Some(self.initializer()?),
            }))
        } else if matches!(ty, Ty::Number(_, 2..))
            && self.cursor().is_at(Symbol::OPEN_PAREN)
            && !self.is_at_type(0)
        {
            let lanes = self.arguments()?;
            if matches!(self.cursor().text(), "." | "[") {
                return Err(Problem::at(
                    &self.cursor().peek(),
                    "compilers differ on what this applies to",
                )
                .note("put the vector before it in parentheses"));
            }
            ExprKind::Vector(ty, lanes)
        } else {
            let space = if let Shape::Pointer(pointee) = &written.shape {
                pointee.qualifiers.space
            } else {
                None
            };
            ExprKind::Cast(ty, space, Box::new(self.nested(Self::unary)?))
        };
        Ok(Expr { at, kind })
    }

    fn arguments(&mut self) -> Result<Vec<Expr>, Problem> {
        self.cursor().expect(Symbol::OPEN_PAREN)?;
        let mut all = Vec::new();
        while !self.cursor().eat(Symbol::CLOSE_PAREN) {
            if !all.is_empty() {
                self.cursor().expect(Symbol::COMMA)?;
            }
            all.push(self.nested(Self::assignment)?);
        }
        Ok(all)
    }

    fn suffixes(&mut self, operand: Expr) -> Parsed {
        let (at, suffix) = (operand.at, self.cursor().text());
        if !matches!(suffix, "[" | "." | "->" | "++" | "--") {
            return Ok(operand);
        }
        self.cursor().take();
        let mut operand = Box::new(operand);
        let kind = match suffix {
            "[" => {
                let index = self.nested(Self::expression)?;
                self.cursor().expect(Symbol::CLOSE_BRACKET)?;
                ExprKind::Index(operand, Box::new(index))
            }
            "++" => ExprKind::Step(Binary::Add, operand, true),
            "--" => ExprKind::Step(Binary::Sub, operand, true),
            _ => {
                if suffix == "->" {
                    operand = Box::new(Expr {
                        at,
                        kind: ExprKind::Deref(operand),
                    });
                }
                ExprKind::Member(
                    operand,
                    self.program
                        .text(&self.cursor().expect_name("a member")?)
                        .into(),
                )
            }
        };
        self.nested(|this| this.suffixes(Expr { at, kind }))
    }

    fn primary(&mut self) -> Parsed {
        if self.cursor().eat(Symbol::OPEN_PAREN) {
            let inner = self.nested(Self::expression)?;
            return self.cursor().expect(Symbol::CLOSE_PAREN).map(|()| inner);
        }
        let at = self.cursor().peek();
        let kind = match at.kind {
            Kind::Name if self.cursor().ahead(1).sym == Symbol::OPEN_PAREN => self.call()?,
            Kind::Name | Kind::Number | Kind::Char => self.atom()?,
            Kind::Punct if at.sym == Symbol::OPEN_BRACE => {
                return Err(Problem::at(
                    &at,
                    "the analysis does not model a block within an expression",
                ));
            }
            Kind::Str => return Err(Problem::at(&at, "the analysis does not model strings")),
            _ => {
                return Err(self
                    .cursor()
                    .expected("an expression that the analysis models"));
            }
        };
        Ok(Expr { at, kind })
    }

    fn call(&mut self) -> Result<ExprKind, Problem> {
        if let Some(size) = self.measure()? {
            return Ok(ExprKind::Integer(size));
        }
        let at = self.cursor().take();
        let name = self.program.text(&at);
        if !self
            .program
            .declarations
            .functions_named
            .get(at.sym)
            .is_empty()
        {
            return Ok(ExprKind::Call(at.sym, self.arguments()?));
        }
        match Builtin::named(name) {
            Some(builtin) if self.parser.scope.lookup(at.sym).is_none() => {
                Ok(ExprKind::Builtin(builtin, self.arguments()?))
            }
            _ => Err(Problem::at(
                &at,
                format!("the analysis does not model the function `{name}`"),
            )),
        }
    }

    /// `sizeof` of a type, or one of its kin.
    fn measure(&mut self) -> Result<Option<Integer>, Problem> {
        let start = self.cursor().at;
        let Some(size) = self.parser.measure()? else {
            return Ok(None);
        };
        let end = std::mem::replace(&mut self.cursor().at, start + 2);
        let at = self.cursor().peek();
        let is_fixed = self.program.text(&self.program.tokens[start]) == "vec_step" || {
            let written = self.parser.type_name()?;
            self.known_type(&written, at)?.has_fixed_size()
        };
        self.cursor().at = end;
        if is_fixed {
            Ok(Some(size))
        } else {
            Err(Problem::at(
                &at,
                "the size of this may depend on the device",
            ))
        }
    }

    fn atom(&mut self) -> Result<ExprKind, Problem> {
        let at = self.cursor().take();
        if at.is_name() {
            return self.name(at);
        }
        let text = self.program.text(&at).to_ascii_lowercase();
        let marks: &[char] = if text.starts_with("0x") {
            &['p']
        } else {
            &['.', 'e', 'f']
        };
        match text.as_bytes() {
            [.., last] if at.kind == Kind::Number && text.contains(marks) => {
                Ok(ExprKind::Opaque(match last {
                    b'f' => Scalar::Float,
                    b'h' => Scalar::Half,
                    _ => Scalar::Double,
                }))
            }
            _ => literal(&at, &self.program.symbols).map(ExprKind::Integer),
        }
    }

    fn name(&mut self, at: Token) -> Result<ExprKind, Problem> {
        let name = self.program.text(&at);
        let unknown = || {
            Err(
                Problem::at(&at, format!("the analysis does not know what `{name}` is")).note(
                    format!("if it is meant to be a macro, give it with `define({name} = …)`"),
                ),
            )
        };
        match (
            self.parser.scope.lookup(at.sym),
            self.parser.scope.compiler.lookup(name),
        ) {
            (Some(Meaning::Object(_)), None) => {
                let variable = self.variables.get(&at.sym).and_then(|named| named.last());
                return Ok(variable.map_or(ExprKind::Global(at.sym), |variable| {
                    ExprKind::Variable(variable.clone())
                }));
            }
            (Some(_), Some(_)) => return unknown(),
            (None, Some(Macro::Assumed(_))) => {
                return Ok(Modes::named(name).map_or(ExprKind::Opaque(Scalar::Int), ExprKind::Mode));
            }
            (None, Some(Macro::Opaque)) if name == "NULL" => return Ok(ExprKind::Null),
            (None, Some(Macro::Opaque)) if !name.starts_with('_') => {
                return Ok(ExprKind::Opaque(type_of_constant(name)));
            }
            _ => {}
        }
        let Some(integer) = self.parser.named_constant(&at)? else {
            return unknown();
        };
        let kind = ExprKind::Integer(integer);
        let is_truth = matches!(at.sym, Symbol::TRUE | Symbol::FALSE);
        Ok(if is_truth {
            ExprKind::Cast(Ty::Bool, None, Box::new(Expr { at, kind }))
        } else {
            kind
        })
    }
}

/// The type of one of the compiler's floating-point constants.
fn type_of_constant(name: &str) -> Scalar {
    match name {
        _ if name.starts_with("HALF_") || name.ends_with("_H") => Scalar::Half,
        _ if name.starts_with("FLT_") || name.ends_with("_F") => Scalar::Float,
        "MAXFLOAT" | "HUGE_VALF" | "INFINITY" | "NAN" => Scalar::Float,
        _ => Scalar::Double,
    }
}
