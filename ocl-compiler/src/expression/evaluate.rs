//! The value of a preprocessor's condition, by C's rules.

use super::{Action, Step};
use crate::contract::{Binary, Fault};
use crate::number::{Integer, common};
use crate::text::{Kind, Problem, Symbols, Token};

/// A result, and which of the flags of its tokens it rests on.
#[derive(Clone, Copy)]
pub(crate) struct Value {
    pub(crate) integer: Integer,
    pub(crate) marks: u8,
    /// A fault counts only if the operand that has it is used.
    fault: Option<(Fault, Token)>,
}

pub(crate) fn literal(token: &Token, symbols: &Symbols) -> Result<Integer, Problem> {
    let text = symbols.text(token.sym);
    let value = if token.kind == Kind::Char {
        Integer::parse_char(text)
    } else {
        Integer::parse(text)
    };
    value.ok_or_else(|| {
        match text.bytes().all(|byte| byte.is_ascii_digit()) && !text.starts_with('0') {
            true => Problem::at(token, format!("`{text}` does not fit in 64 bits")),
            false => Problem::at(token, format!("`{text}` is not an integer")),
        }
    })
}

/// The value of an `#if` whose names have all been replaced.
pub(crate) fn evaluate_condition(steps: &[Step], symbols: &Symbols) -> Result<Value, Problem> {
    let plain = |integer| Value {
        integer,
        marks: 0,
        fault: None,
    };
    let mut stack: Vec<Value> = Vec::new();
    let pop = |stack: &mut Vec<Value>| stack.pop().unwrap_or(plain(Integer::truth(false)));
    for Step { token, action } in steps {
        let mut value = match *action {
            Action::Literal => plain(literal(token, symbols)?),
            Action::Name => plain(Integer::truth(false)),
            Action::Value(integer) => plain(integer),
            Action::Call(_) | Action::Member => {
                return Err(Problem::at(
                    token,
                    format!("`{}` has no constant value", symbols.text(token.sym)),
                ));
            }
            Action::Cast(ty) => {
                let a = pop(&mut stack);
                Value {
                    integer: a.integer.cast(ty),
                    ..a
                }
            }
            Action::Unary(op) => {
                let a = pop(&mut stack);
                a.with(a.integer.unary(op), token)
            }
            Action::Binary(op) => {
                let (b, a) = (pop(&mut stack), pop(&mut stack));
                combine(a, op, b, token)
            }
            Action::Select => {
                let (no, yes, test) = (pop(&mut stack), pop(&mut stack), pop(&mut stack));
                let chosen = if test.integer.value != 0 { yes } else { no };
                let integer = chosen.integer.cast(common(yes.integer.ty, no.integer.ty));
                Value {
                    integer,
                    marks: test.marks | chosen.marks,
                    fault: test.fault.or(chosen.fault),
                }
            }
        };
        value.integer = value.integer.widened();
        value.marks |= token.flags;
        stack.push(value);
    }
    match pop(&mut stack) {
        Value {
            fault: Some((fault, token)),
            ..
        } => Err(Problem::at(&token, format!("this expression {fault}"))),
        value => Ok(value),
    }
}

fn combine(a: Value, op: Binary, b: Value, token: &Token) -> Value {
    let decides = |side: Value| match op {
        Binary::And => side.integer.value == 0,
        Binary::Or => side.integer.value != 0,
        _ => false,
    };
    // Where one side decides, the result rests on nothing of the other.
    let marks = match (decides(a), decides(b)) {
        (true, true) => a.marks & b.marks,
        (true, false) => a.marks,
        (false, true) => b.marks,
        (false, false) => a.marks | b.marks,
    };
    let fault = if decides(a) {
        a.fault
    } else {
        a.fault.or(b.fault)
    };
    Value { marks, fault, ..a }.with(a.integer.binary(op, b.integer), token)
}

impl Value {
    fn with(self, result: Result<Integer, Fault>, token: &Token) -> Self {
        match result {
            Ok(integer) => Self { integer, ..self },
            Err(fault) => Self {
                fault: self.fault.or(Some((fault, *token))),
                ..self
            },
        }
    }
}
