//! The functions and variables of a program, as the proof sees them.

use std::rc::Rc;

use super::coverage::check_body;
use super::symbols::Map;
use crate::flow::alignment_of;
use crate::program::Program;
use crate::text::{Problem, Symbol, Token};
use crate::tree::{Body, DeclaratorId, ItemKind, Space, Ty, Type};

/// The alignment of the widest vector. Drivers need not honour a greater one.
pub const MAX_ALIGNMENT: usize = 128;

/// A function with a body.
pub struct Function<'a> {
    pub result: Ty,
    pub params: Vec<Rc<Variable>>,
    pub body: &'a Body,
}

/// A variable or a parameter.
pub struct Variable {
    pub id: DeclaratorId,
    pub name: Rc<str>,
    pub at: Token,
    pub ty: Ty,
    pub space: Space,
    pub is_const: bool,
    pub is_restrict: bool,
    /// A power of two that divides its address.
    pub align: usize,
    /// If it is a pointer: the alignment of its pointee as that is written, and whether that is `const`.
    pub pointee: Option<(usize, bool)>,
}

/// Each is looked at when it is first wanted.
pub struct Definitions<'a> {
    pub program: &'a Program,
    functions: Map<Symbol, Result<Rc<Function<'a>>, Problem>>,
    variables: Map<DeclaratorId, Rc<Variable>>,
}

impl<'a> Definitions<'a> {
    pub fn new(program: &'a Program) -> Self {
        Self {
            program,
            functions: Map::default(),
            variables: Map::default(),
        }
    }

    /// The function of this name, which is used at `at`.
    pub fn function(&mut self, name: Symbol, at: Token) -> Result<Rc<Function<'a>>, Problem> {
        if !self.functions.contains_key(&name) {
            let found = self.find_function(name, at).map(Rc::new);
            self.functions.insert(name, found);
        }
        self.functions[&name].clone()
    }

    fn find_function(&mut self, name: Symbol, at: Token) -> Result<Function<'a>, Problem> {
        let program = self.program;
        let (tree, mut definitions) = (&program.tree, program.outline.definitions(name));
        let Some(ItemKind::Function(head, Some(body))) =
            definitions.next().map(|found| &tree[found.item].kind)
        else {
            return Err(odd_type(&at));
        };
        let own = tree.sole(*head);
        let (Some(Ty::Function(signature)), Some(parameters)) = (
            program.typing.declared(own).map(|whole| &whole.ty.ty),
            tree[own].parameters(),
        ) else {
            return Err(odd_type(&at));
        };
        let params = parameters.list.iter().take(signature.params.len());
        let params = params
            .map(|&param| self.variable(tree.sole(param), at))
            .collect::<Result<_, _>>()?;
        known(&signature.result, &tree[own].name.unwrap_or(at))?;
        check_body(program, body)?;
        Ok(Function {
            result: signature.result.ty.clone(),
            params,
            body,
        })
    }

    /// What a declarator declares, which is used at `at`.
    pub fn variable(&mut self, id: DeclaratorId, at: Token) -> Result<Rc<Variable>, Problem> {
        if let Some(known) = self.variables.get(&id) {
            return Ok(known.clone());
        }
        let declared = self
            .program
            .typing
            .declared(id)
            .ok_or_else(|| odd_type(&at))?;
        let (at, written, space, align) = (
            declared.at,
            &declared.ty,
            declared.space(),
            alignment_of(self.program, id),
        );
        known(written, &at)?;
        let pointee = match &written.ty {
            Ty::Pointer(pointee) => {
                let align = pointee.layout(&at).map_or(1, |layout| layout.align);
                Some((align.min(MAX_ALIGNMENT), pointee.qualifiers.is_const))
            }
            _ => None,
        };
        let variable = Rc::new(Variable {
            id,
            name: self.program.text(&at).into(),
            at,
            ty: written.ty.clone(),
            space,
            is_const: written.qualifiers.is_const || space == Space::Constant,
            is_restrict: written.qualifiers.is_restrict,
            align: align.min(MAX_ALIGNMENT),
            pointee,
        });
        self.variables.insert(id, variable.clone());
        Ok(variable)
    }

    /// The constant at file scope that `at` names.
    pub fn global(&mut self, at: Token) -> Result<Rc<Variable>, Problem> {
        let definition = self.program.typing.definitions.get(&at.sym);
        match definition.map(|&id| self.variable(id, at)).transpose()? {
            Some(variable) if variable.is_const => Ok(variable),
            _ => Err(Problem::at(
                &at,
                format!(
                    "`{}` is not a constant with a value in this program",
                    self.program.text(&at)
                ),
            )),
        }
    }
}

fn known(ty: &Type, at: &Token) -> Result<(), Problem> {
    if ty.contents().oddity.is_some() {
        Err(odd_type(at))
    } else {
        Ok(())
    }
}

fn odd_type(at: &Token) -> Problem {
    Problem::at(at, "the analysis does not model the type of this")
}
