//! Declarators: the pointers, arrays and parameter lists around a name.

use std::ops::Range;
use std::rc::Rc;

use super::attributes::Attributes;
use super::ctype::Qualifiers;
use super::scope::too_deep;
use super::specifiers::Specifiers;
use super::{Assumptions, CType, Length, Meaning, Parser, Shape, Signature, Variable};
use crate::expression::Reader;
use crate::limits;
use crate::text::{Problem, Symbol, Token};

/// One declared thing.
#[derive(Clone, Debug)]
pub(crate) struct Declarator {
    pub(crate) name: Option<Token>,
    /// The index of its name, or of the token before which a name would stand.
    pub(crate) name_at: usize,
    pub(crate) ty: CType,
    /// Its own and those of the specifiers.
    pub(crate) attributes: Attributes,
}

/// One step from a type to a type derived from it.
enum Derivation {
    Pointer(Qualifiers),
    Array(Length, Assumptions),
    Function(Vec<Variable>, Range<usize>),
}

impl Parser<'_> {
    /// Reads a declarator, which need not have a name.
    pub(crate) fn declarator(&mut self, specifiers: &Specifiers) -> Result<Declarator, Problem> {
        let first = self.cursor.peek();
        let (ty, attributes) = (specifiers.ty.clone(), specifiers.attributes.clone());
        let mut declarator = Declarator {
            name: None,
            name_at: 0,
            ty,
            attributes,
        };
        let derivations = self.derivations(&mut declarator)?;
        let mut ty = declarator.ty;
        // A fault in an attribute of a function is the function's, and not its result's.
        if !matches!(derivations.last(), Some(Derivation::Function(..))) {
            ty = declarator.attributes.apply(ty);
        }
        for derivation in derivations {
            ty = match derivation {
                Derivation::Pointer(qualifiers) => {
                    CType::new(Shape::Pointer(Rc::new(ty))).qualified(qualifiers)
                }
                Derivation::Array(len, assumptions) => CType {
                    assumptions,
                    ..CType::new(Shape::Array(Rc::new(ty), len))
                },
                Derivation::Function(params, list) => {
                    CType::new(Shape::Function(Rc::new(Signature {
                        result: ty,
                        params,
                        list,
                    })))
                }
            };
            if ty.depth > limits::NESTING {
                return Err(too_deep(&first));
            }
        }
        Ok(Declarator { ty, ..declarator })
    }

    /// Reads a type as a cast or `sizeof` has it.
    pub(crate) fn type_name(&mut self) -> Result<CType, Problem> {
        let specifiers = self.specifiers()?;
        match self.declarator(&specifiers)? {
            Declarator {
                name: Some(name), ..
            } => Err(Problem::at(&name, "expected the end of the type")),
            declarator => Ok(declarator.ty),
        }
    }

    /// Puts a declared name into the innermost block.
    pub(crate) fn declare(&mut self, specifiers: &Specifiers, declarator: &Declarator) {
        let Some(name) = declarator.name else { return };
        let ty = declarator.ty.clone();
        let meaning = match specifiers.is_typedef {
            true => Meaning::Typedef(CType {
                align: declarator.attributes.aligned.or(ty.align),
                ..ty
            }),
            false => Meaning::Object(ty),
        };
        self.scope.declare(name.sym, meaning);
    }

    /// The steps from the specifiers' type to the declared one.
    fn derivations(&mut self, declarator: &mut Declarator) -> Result<Vec<Derivation>, Problem> {
        let (mut steps, mut inner) = (Vec::new(), Vec::new());
        self.attributes(&mut declarator.attributes)?;
        while self.cursor.eat(Symbol::STAR) {
            steps.push(Derivation::Pointer(
                self.pointer_qualifiers(&mut declarator.attributes)?,
            ));
        }
        declarator.name_at = self.cursor.at;
        let second = self.cursor.ahead(1);
        let encloses = matches!(second.sym, Symbol::STAR | Symbol::OPEN_PAREN)
            || (second.is_name() && !self.starts_type(&second));
        if encloses && self.cursor.eat(Symbol::OPEN_PAREN) {
            inner = self.nested(|this| this.derivations(declarator))?;
            self.cursor.expect(Symbol::CLOSE_PAREN)?;
        } else if self.cursor.peek().is_name() && !self.is_at_keyword() {
            declarator.name = Some(self.cursor.take());
        }
        let pointers = steps.len();
        loop {
            match self.cursor.peek().sym {
                Symbol::OPEN_BRACKET => steps.push(self.array()),
                Symbol::OPEN_PAREN => {
                    self.scope.enter_block();
                    let function = self.nested(Self::parameters);
                    self.scope.leave_block();
                    steps.push(function?);
                }
                _ => break,
            }
        }
        self.attributes(&mut declarator.attributes)?;
        steps[pointers..].reverse();
        steps.append(&mut inner);
        Ok(steps)
    }

    fn array(&mut self) -> Derivation {
        let open = self.cursor.at;
        self.cursor.take();
        if self.cursor.eat(Symbol::CLOSE_BRACKET) {
            return Derivation::Array(Length::Open, Assumptions::default());
        }
        let first = self.cursor.peek();
        let bound = self.constant().and_then(|(len, assumptions)| {
            self.cursor.expect(Symbol::CLOSE_BRACKET)?;
            match usize::try_from(len.value) {
                Ok(len) => Ok(Derivation::Array(Length::Known(len), assumptions)),
                Err(_) => Err(Problem::at(
                    &first,
                    format!("an array cannot have {} elements", len.value),
                )),
            }
        });
        bound.unwrap_or_else(|problem| {
            self.cursor.at = open;
            self.cursor.skip_group();
            Derivation::Array(Length::Unknown(Rc::new(problem)), Assumptions::default())
        })
    }

    fn parameters(&mut self) -> Result<Derivation, Problem> {
        self.cursor.take();
        let (start, mut params) = (self.cursor.at, Vec::<Variable>::new());
        while !self.cursor.is_at(Symbol::CLOSE_PAREN) {
            if !params.is_empty() && !self.cursor.eat(Symbol::COMMA) {
                return Err(self.cursor.expected("`,` or `)`"));
            }
            if params.len() == limits::PARAMETERS {
                let message = format!(
                    "there are more parameters than the limit of {}",
                    limits::PARAMETERS
                );
                return Err(Problem::at(&self.cursor.peek(), message));
            }
            let first = self.cursor.at;
            let mut aligned = None;
            let (name, name_at, ty, type_at) = if self.cursor.is_at(Symbol::ELLIPSIS) {
                let problem = Problem::at(
                    &self.cursor.take(),
                    "a kernel cannot take a variable number of arguments",
                );
                (None, first, CType::unknown(problem), first)
            } else {
                let specifiers = self.specifiers()?;
                let Declarator {
                    name,
                    name_at,
                    ty,
                    attributes,
                } = self.declarator(&specifiers)?;
                aligned = attributes.aligned;
                (name, name_at, ty.decayed(), specifiers.type_at)
            };
            params.push(Variable {
                name,
                ty,
                aligned,
                name_at,
                type_at,
                tokens: first..self.cursor.at,
            });
        }
        if let [
            Variable {
                name: None,
                ty: CType {
                    shape: Shape::Void, ..
                },
                ..
            },
        ] = params[..]
        {
            params.clear();
        }
        let list = start..self.cursor.at;
        self.cursor.take();
        Ok(Derivation::Function(params, list))
    }
}
