//! Constant expressions, with the names and the types that are in scope.

use super::{Assumptions, CType, Meaning, Parser, Shape};
use crate::Scalar;
use crate::device::Builtin;
use crate::expression::{self, Reader, Types};
use crate::number::Integer;
use crate::text::{Problem, Symbol, Token};

impl Parser<'_> {
    /// Reads an integer constant expression, and gives its value and what that rests on.
    pub(crate) fn constant(&mut self) -> Result<(Integer, Assumptions), Problem> {
        let (outer, symbols) = (std::mem::take(&mut self.assumptions), self.cursor.symbols);
        let value = expression::parse(self).and_then(|steps| {
            expression::evaluate(&steps, symbols, &mut |name| {
                self.named_constant(name)?.ok_or_else(|| {
                    let text = symbols.text(name.sym);
                    let problem = Problem::at(name, format!("`{text}` is not an integer constant"));
                    match self.scope.lookup(name.sym) {
                        Some(_) => problem,
                        None => problem.note(format!(
                            "if it is meant to be a macro, give it with `define({text} = …)`"
                        )),
                    }
                })
            })
        });
        let assumptions = std::mem::replace(&mut self.assumptions, outer);
        Ok((value?, assumptions))
    }

    /// The value of an enumerator or of one of the compiler's macros, if the name is one.
    pub(crate) fn named_constant(&mut self, name: &Token) -> Result<Option<Integer>, Problem> {
        let text = self.cursor.symbols.text(name.sym);
        let (value, assumptions) = match (
            self.scope.lookup(name.sym),
            self.scope.compiler.lookup(text),
        ) {
            (Some(Meaning::Enumerator(value)), _) => {
                value.clone().map_err(|problem| Problem::clone(&problem))?
            }
            (Some(_), _) => return Ok(None),
            (_, Some(Builtin::Fixed(value))) => (value, Assumptions::default()),
            (_, Some(Builtin::Assumed(value))) => {
                match self.scope.assumption(format!("{text} == {}", value.value)) {
                    Some(assumption) => (value, assumption),
                    None => {
                        return Err(Problem::at(
                            name,
                            "too many constants rest on the compiler's own macros",
                        ));
                    }
                }
            }
            _ => {
                return Ok(matches!(name.sym, Symbol::TRUE | Symbol::FALSE)
                    .then(|| Integer::truth(name.sym == Symbol::TRUE)));
            }
        };
        self.assumptions |= assumptions;
        Ok(Some(value))
    }

    /// The operand of `sizeof`: a type in parentheses, or a variable.
    fn measured_type(&mut self) -> Result<CType, Problem> {
        let parenthesised = self.cursor.eat(Symbol::OPEN_PAREN);
        let ty = match self.scope.lookup(self.cursor.peek().sym) {
            Some(Meaning::Object(ty)) => {
                let ty = ty.clone();
                self.cursor.take();
                ty
            }
            _ if parenthesised => self.type_name()?,
            _ => return Err(self.cursor.expected("a type in parentheses")),
        };
        if parenthesised {
            self.cursor.expect(Symbol::CLOSE_PAREN)?;
        }
        Ok(ty)
    }
}

impl<'a> Types<'a> for Parser<'a> {
    fn measure(&mut self) -> Result<Option<Integer>, Problem> {
        let operator = self.cursor.text();
        if !matches!(
            operator,
            "sizeof" | "vec_step" | "__alignof__" | "__alignof" | "_Alignof"
        ) {
            return Ok(None);
        }
        let place = self.cursor.take();
        // A variable's own attributes decide its alignment, and its type does not show them.
        if !matches!(operator, "sizeof" | "vec_step") && !self.starts_type(&self.cursor.ahead(1)) {
            return Err(self.cursor.expected("a type in parentheses"));
        }
        let ty = self.nested(Self::measured_type)?;
        let layout = self.scope.layout(&ty, &place, self.cursor.symbols)?;
        self.assumptions |= layout.assumptions;
        // It may hold a pointer, and AMD's have 32 bits unless they are global.
        if layout.assumptions.0 & Assumptions::SIZE_T.0 != 0 && !matches!(ty.shape, Shape::Size(..))
        {
            self.assumptions |= Assumptions::POINTERS;
        }
        let (value, ty) = match (operator, ty.shape) {
            ("sizeof", _) => (layout.size, Scalar::Ulong),
            ("vec_step", Shape::Vector(_, lanes)) => {
                (usize::from(lanes).next_power_of_two(), Scalar::Int)
            }
            ("vec_step", _) => (1, Scalar::Int),
            _ => (layout.align, Scalar::Ulong),
        };
        Ok(Some(Integer {
            value: value as i128,
            ty,
        }))
    }

    fn cast(&mut self) -> Result<Option<Scalar>, Problem> {
        let first = self.cursor.ahead(1);
        if !self.cursor.is_at(Symbol::OPEN_PAREN) || !self.starts_type(&first) {
            return Ok(None);
        }
        self.cursor.take();
        let ty = self.nested(Self::type_name)?;
        self.cursor.expect(Symbol::CLOSE_PAREN)?;
        self.assumptions |= self
            .scope
            .layout(&ty, &first, self.cursor.symbols)?
            .assumptions;
        match ty.shape {
            Shape::Scalar(scalar) | Shape::Size(_, scalar) if scalar.range().is_some() => {
                Ok(Some(scalar))
            }
            Shape::Enum(index) => Ok(Some(
                self.scope.enums[index]
                    .defined(&first, self.cursor.symbols)?
                    .repr,
            )),
            _ => Err(Problem::at(
                &first,
                "an integer expression cannot hold a cast to this type",
            )),
        }
    }
}
