//! The grammar of integer expressions, which `#if` and annotations share.

mod cursor;
mod evaluate;

pub(crate) use cursor::{Cursor, Reader};
pub(crate) use evaluate::{evaluate_condition, literal};

use crate::Scalar;
use crate::contract::{Binary, Unary};
use crate::number::Integer;
use crate::text::{Kind, Problem, Symbol, Token};

/// A step of an expression in postfix order, and the token that stands for it.
#[derive(Clone, Copy)]
pub(crate) struct Step {
    pub(crate) token: Token,
    pub(crate) action: Action,
}

#[derive(Clone, Copy)]
pub(crate) enum Action {
    /// A number or a character.
    Literal,
    Name,
    /// A value that the grammar worked out itself, such as a size.
    Value(Integer),
    /// A call of the token, with so many arguments.
    Call(usize),
    /// `.` and the token.
    Member,
    Cast(Scalar),
    Unary(Unary),
    Binary(Binary),
    Select,
}

/// The parts of the grammar that need to know types. Where there are none, the defaults apply.
pub(crate) trait Types<'a>: Reader<'a> {
    /// Reads `sizeof …` or its kin, if that is next.
    fn measure(&mut self) -> Result<Option<Integer>, Problem> {
        Ok(None)
    }

    /// Reads `(type)`, if that is next.
    fn cast(&mut self) -> Result<Option<Scalar>, Problem> {
        Ok(None)
    }
}

impl<'a> Types<'a> for Cursor<'a> {}

/// Reads a conditional expression.
pub(crate) fn parse<'a>(reader: &mut impl Types<'a>) -> Result<Vec<Step>, Problem> {
    let mut steps = Vec::new();
    conditional(reader, &mut steps)?;
    Ok(steps)
}

fn conditional<'a>(reader: &mut impl Types<'a>, steps: &mut Vec<Step>) -> Result<(), Problem> {
    // Operators wait on a stack of their own, so that only brackets and `?` recur.
    let mut waiting: Vec<(u8, Step)> = Vec::new();
    loop {
        operand(reader, steps)?;
        let token = reader.cursor().peek();
        let next = binary(token.sym);
        while let Some((_, step)) =
            waiting.pop_if(|(held, _)| next.is_none_or(|(level, _)| *held >= level))
        {
            steps.push(step);
        }
        let Some((level, op)) = next else { break };
        reader.cursor().take();
        waiting.push((
            level,
            Step {
                token,
                action: Action::Binary(op),
            },
        ));
    }
    let token = reader.cursor().peek();
    if reader.cursor().eat(Symbol::QUESTION) {
        reader.nested(|reader| {
            conditional(reader, steps)?;
            reader.cursor().expect(Symbol::COLON)?;
            conditional(reader, steps)
        })?;
        steps.push(Step {
            token,
            action: Action::Select,
        });
    }
    Ok(())
}

fn operand<'a>(reader: &mut impl Types<'a>, steps: &mut Vec<Step>) -> Result<(), Problem> {
    let mut prefixes = Vec::new();
    loop {
        let token = reader.cursor().peek();
        let op = match token.sym {
            Symbol::PLUS => None,
            Symbol::MINUS => Some(Unary::Neg),
            Symbol::BANG => Some(Unary::Not),
            Symbol::TILDE => Some(Unary::BitNot),
            _ => match reader.cast()? {
                Some(ty) => {
                    prefixes.push(Step {
                        token,
                        action: Action::Cast(ty),
                    });
                    continue;
                }
                None => break,
            },
        };
        reader.cursor().take();
        prefixes.extend(op.map(|op| Step {
            token,
            action: Action::Unary(op),
        }));
    }
    primary(reader, steps)?;
    while reader.cursor().eat(Symbol::DOT) {
        steps.push(Step {
            token: reader.cursor().expect_name("the name of a lane")?,
            action: Action::Member,
        });
    }
    steps.extend(prefixes.into_iter().rev());
    Ok(())
}

fn primary<'a>(reader: &mut impl Types<'a>, steps: &mut Vec<Step>) -> Result<(), Problem> {
    let token = reader.cursor().peek();
    if let Some(value) = reader.measure()? {
        steps.push(Step {
            token,
            action: Action::Value(value),
        });
        return Ok(());
    }
    let cursor = reader.cursor();
    if cursor.eat(Symbol::OPEN_PAREN) {
        reader.nested(|reader| conditional(reader, steps))?;
        return reader.cursor().expect(Symbol::CLOSE_PAREN);
    }
    if !matches!(token.kind, Kind::Name | Kind::Number | Kind::Char) {
        return Err(cursor.expected("an integer expression"));
    }
    cursor.take();
    let mut action = if token.is_name() {
        Action::Name
    } else {
        Action::Literal
    };
    if token.is_name() && cursor.eat(Symbol::OPEN_PAREN) {
        let mut count = 0;
        while !reader.cursor().eat(Symbol::CLOSE_PAREN) {
            if count > 0 && !reader.cursor().eat(Symbol::COMMA) {
                return Err(reader.cursor().expected("`,` or `)`"));
            }
            reader.nested(|reader| conditional(reader, steps))?;
            count += 1;
        }
        action = Action::Call(count);
    }
    steps.push(Step { token, action });
    Ok(())
}

/// An operator, and how tightly it binds.
pub(crate) fn binary(symbol: Symbol) -> Option<(u8, Binary)> {
    Some(match symbol {
        Symbol::OR => (1, Binary::Or),
        Symbol::AND => (2, Binary::And),
        Symbol::PIPE => (3, Binary::BitOr),
        Symbol::CARET => (4, Binary::BitXor),
        Symbol::AMP => (5, Binary::BitAnd),
        Symbol::EQ => (6, Binary::Eq),
        Symbol::NE => (6, Binary::Ne),
        Symbol::LT => (7, Binary::Lt),
        Symbol::LE => (7, Binary::Le),
        Symbol::GT => (7, Binary::Gt),
        Symbol::GE => (7, Binary::Ge),
        Symbol::SHL => (8, Binary::Shl),
        Symbol::SHR => (8, Binary::Shr),
        Symbol::PLUS => (9, Binary::Add),
        Symbol::MINUS => (9, Binary::Sub),
        Symbol::STAR => (10, Binary::Mul),
        Symbol::SLASH => (10, Binary::Div),
        Symbol::PERCENT => (10, Binary::Rem),
        _ => return None,
    })
}
