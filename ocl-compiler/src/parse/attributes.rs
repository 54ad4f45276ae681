//! `__attribute__((…))`, as far as it bears on layouts and launches.

use std::rc::Rc;

use super::{Assumptions, CType, Parser, Shape};
use crate::text::{Problem, Symbol, Token};

/// The attributes of one declaration.
#[derive(Clone, Debug, Default)]
pub(crate) struct Attributes {
    pub(crate) packed: bool,
    pub(crate) aligned: Option<usize>,
    pub(crate) work_group: Option<[usize; 3]>,
    /// The lanes of `ext_vector_type`, and where it stands.
    lanes: Option<(u8, Token)>,
    pub(crate) assumptions: Assumptions,
    /// Why one that matters could not be read.
    pub(crate) problem: Option<Rc<Problem>>,
}

impl Attributes {
    /// The type of something that is declared with them.
    pub(super) fn apply(&self, mut ty: CType) -> CType {
        match (&self.problem, self.lanes, &ty.shape) {
            (_, _, Shape::Function(_)) => return ty,
            (Some(problem), ..) => ty.shape = Shape::Unknown(problem.clone()),
            (_, Some((lanes, _)), Shape::Scalar(scalar)) => {
                (ty.shape, ty.align) = (Shape::Vector(*scalar, lanes), None)
            }
            (_, Some((_, at)), _) => {
                let problem = Problem::at(&at, "the lanes of a vector need a plain number type");
                ty.shape = Shape::Unknown(Rc::new(problem));
            }
            _ => {}
        }
        ty.assumptions |= self.assumptions;
        ty
    }
}

impl Parser<'_> {
    /// Reads the attributes that are next, if any are.
    pub(crate) fn attributes(&mut self, into: &mut Attributes) -> Result<(), Problem> {
        while matches!(self.cursor.text(), "__attribute__" | "__attribute") {
            self.cursor.take();
            self.cursor.expect(Symbol::OPEN_PAREN)?;
            self.cursor.expect(Symbol::OPEN_PAREN)?;
            while !self.cursor.eat(Symbol::CLOSE_PAREN) {
                if self.cursor.eat(Symbol::COMMA) {
                    continue;
                }
                let name = self.cursor.expect_name("an attribute")?;
                let start = self.cursor.at;
                if let Err(problem) = self.attribute(&name, into) {
                    into.problem.get_or_insert(Rc::new(problem));
                }
                self.cursor.at = start;
                if self.cursor.is_at(Symbol::OPEN_PAREN) {
                    self.cursor.skip_group();
                }
            }
            self.cursor.expect(Symbol::CLOSE_PAREN)?;
        }
        Ok(())
    }

    fn attribute(&mut self, name: &Token, into: &mut Attributes) -> Result<(), Problem> {
        let text = self.cursor.symbols.text(name.sym).trim_matches('_');
        match text {
            "packed" => into.packed = true,
            "aligned" if !self.cursor.is_at(Symbol::OPEN_PAREN) => {
                into.aligned = into.aligned.max(Some(16));
                into.assumptions |= Assumptions::GREATEST_ALIGNMENT;
            }
            "aligned" => match self.sizes(text, into)? {
                [align] if align.is_power_of_two() && align <= 1 << 28 => {
                    into.aligned = into.aligned.max(Some(align))
                }
                [align] => {
                    return Err(Problem::at(
                        name,
                        format!(
                            "{align} cannot be an alignment, which is a power of two up to 2^28"
                        ),
                    ));
                }
            },
            "reqd_work_group_size" => into.work_group = Some(self.sizes(text, into)?),
            "ext_vector_type" => match self.sizes(text, into)? {
                [lanes @ (2 | 3 | 4 | 8 | 16)] => into.lanes = Some((lanes as u8, *name)),
                [lanes] => {
                    return Err(Problem::at(
                        name,
                        format!("a vector cannot have {lanes} lanes"),
                    ));
                }
            },
            "vector_size" | "mode" | "address_space" | "matrix_type" => {
                return Err(Problem::at(
                    name,
                    format!("the attribute `{text}` is not supported in a kernel's signature"),
                ));
            }
            _ => {}
        }
        Ok(())
    }

    /// `N` positive numbers in parentheses.
    fn sizes<const N: usize>(
        &mut self,
        attribute: &str,
        into: &mut Attributes,
    ) -> Result<[usize; N], Problem> {
        let mut sizes = [0; N];
        for (index, size) in sizes.iter_mut().enumerate() {
            self.cursor.expect(if index == 0 {
                Symbol::OPEN_PAREN
            } else {
                Symbol::COMMA
            })?;
            let first = self.cursor.peek();
            let (integer, assumptions) = self.constant()?;
            into.assumptions |= assumptions;
            *size = match u32::try_from(integer.value) {
                Ok(size @ 1..) => size as usize,
                _ => {
                    return Err(Problem::at(
                        &first,
                        format!("`{attribute}` cannot take {}", integer.value),
                    ));
                }
            };
        }
        self.cursor.expect(Symbol::CLOSE_PAREN)?;
        Ok(sizes)
    }
}
