//! Function bodies: from tokens to a tree. Whatever is not modelled is refused here or when it is run.

mod builtin;
mod expressions;
mod statements;
mod tree;
mod ty;
mod types;

use std::rc::Rc;

pub use builtin::{Builtin, Id, ImageFunction, Integral, Transfer, lists};
pub use tree::{
    Case, Declaration, Expr, ExprKind, Function, Initializer, Loop, Modes, Statement, Variable,
};
pub use ty::{Part, Ty};

use super::hazards;
use super::symbols::Map;
use crate::expression::{Cursor, Reader};
use crate::parse::{
    Assumptions, Global, Length, Parser, Scope, Shape, Space, Variable as Declared,
};
use crate::program::Program;
use crate::text::{Problem, Symbol, Token};

/// What a name at file scope, used at `at`, is defined as.
pub trait Bodies {
    fn function(&mut self, name: Symbol, at: Token) -> Result<Rc<Function>, Problem>;
    fn global(&mut self, name: Symbol, at: Token) -> Result<Rc<Declaration>, Problem>;
}

/// The definitions of one program, each parsed when it is first wanted.
pub struct Definitions<'a> {
    program: &'a Program,
    pub scope: &'a mut Scope,
    pub shared: Shared,
    /// The variables at file scope that have a value.
    initialised: Map<Symbol, &'a Global>,
    functions: Map<Symbol, Result<Rc<Function>, Problem>>,
    globals: Map<Symbol, Result<Rc<Declaration>, Problem>>,
}

/// What outlasts the parsing of one definition.
#[derive(Default)]
pub struct Shared {
    /// What the sizes and constants so far take the device to be.
    pub assumptions: Assumptions,
    records: Map<usize, Ty>,
    variables: usize,
}

/// Parses one definition.
struct BodyParser<'a> {
    program: &'a Program,
    parser: Parser<'a>,
    shared: &'a mut Shared,
    /// The variables in scope by each name, and their names, both with the latest last.
    variables: Map<Symbol, Vec<Rc<Variable>>>,
    names: Vec<Symbol>,
    /// How many blocks are open.
    blocks: usize,
}

impl<'a> Reader<'a> for BodyParser<'a> {
    fn cursor(&mut self) -> &mut Cursor<'a> {
        &mut self.parser.cursor
    }
}

impl<'a> Definitions<'a> {
    pub fn new(program: &'a Program, scope: &'a mut Scope) -> Self {
        let initialised = program
            .declarations
            .globals
            .iter()
            .filter(|global| global.initialiser.is_some());
        Self {
            program,
            scope,
            shared: Shared::default(),
            initialised: initialised
                .filter_map(|global| Some((global.variable.name?.sym, global)))
                .collect(),
            functions: Map::default(),
            globals: Map::default(),
        }
    }

    fn parse<T>(
        &mut self,
        tokens: std::ops::Range<usize>,
        rule: impl FnOnce(&mut BodyParser<'_>) -> Result<T, Problem>,
    ) -> Result<Rc<T>, Problem> {
        let program = self.program;
        let mut cursor = Cursor::new(
            &program.tokens[..tokens.end],
            &program.symbols,
            program.tokens[tokens.end - 1],
        );
        cursor.at = tokens.start;
        let (parser, shared) = (Parser::new(cursor, self.scope), &mut self.shared);
        let mut body = BodyParser {
            program,
            parser,
            shared,
            variables: Map::default(),
            names: Vec::new(),
            blocks: 0,
        };
        let parsed = rule(&mut body).and_then(|parsed| {
            body.parser
                .cursor
                .expect_end("its end")
                .map(|()| Rc::new(parsed))
        });
        body.shared.assumptions |= body.parser.assumptions;
        for _ in 0..body.blocks {
            body.parser.scope.leave_block();
        }
        parsed
    }

    fn parse_function(&mut self, name: Symbol, at: Token) -> Result<Rc<Function>, Problem> {
        let (program, text) = (self.program, self.program.symbols.text(name));
        let definitions: Vec<_> = program.declarations.definitions(name).collect();
        let (definition, body) = match definitions[..] {
            [
                definition @ crate::parse::Function {
                    body: Some(body), ..
                },
            ] => (definition, body.clone()),
            [] => {
                return Err(Problem::at(
                    &at,
                    format!("`{text}` has no body in this program"),
                ));
            }
            _ => {
                return Err(Problem::at(
                    &at,
                    format!("`{text}` is overloaded, which the analysis does not model"),
                ));
            }
        };
        hazards::in_function(program, name)?;
        self.parse(body, |parser| {
            parser.enter();
            let signature = &definition.signature;
            let params = signature.params.iter().map(|param| {
                let at = param.name.unwrap_or(program.tokens[param.type_at]);
                let variable = parser.variable(at, &param.ty, Space::Private, param.aligned)?;
                if let Some(name) = param.name {
                    parser.introduce(name.sym, param.ty.clone(), &variable);
                }
                Ok(variable)
            });
            let params = params.collect::<Result<_, Problem>>()?;
            Ok(Function {
                result: parser.known_type(&signature.result, definition.name)?,
                params,
                body: parser.block()?,
            })
        })
    }

    fn parse_global(&mut self, name: Symbol, at: Token) -> Result<Rc<Declaration>, Problem> {
        let refusal = format!(
            "`{}` is not a constant with a value in this program",
            self.program.symbols.text(name)
        );
        let found = self.initialised.get(&name).and_then(|global| {
            Some((
                global.variable.name?,
                &global.variable,
                global.initialiser.clone()?,
            ))
        });
        let is_named = |global: &&Global| global.variable.name.is_some_and(|own| own.sym == name);
        match found {
            Some((token, Declared { ty, .. }, _))
                if matches!(ty.shape, Shape::Array(_, Length::Open))
                    && self
                        .program
                        .declarations
                        .globals
                        .iter()
                        .filter(is_named)
                        .any(|global| {
                            matches!(
                                global.variable.ty.shape,
                                Shape::Array(_, Length::Known(_) | Length::Unknown(_))
                            )
                        }) =>
            {
                Err(Problem::at(
                    &token,
                    "this array takes its length from another declaration",
                )
                .note("state the length here too"))
            }
            Some((token, Declared { ty, aligned, .. }, tokens))
                if ty.qualifiers.is_const || ty.qualifiers.space == Some(Space::Constant) =>
            {
                self.parse(tokens, |parser| {
                    let ty = parser.completed(ty.clone());
                    let variable = parser.variable(
                        token,
                        &ty,
                        ty.qualifiers.space.unwrap_or(Space::Global),
                        *aligned,
                    )?;
                    Ok(Declaration {
                        variable,
                        value: Some(parser.initializer()?),
                    })
                })
            }
            _ => Err(Problem::at(&at, refusal)),
        }
    }
}

impl Bodies for Definitions<'_> {
    fn function(&mut self, name: Symbol, at: Token) -> Result<Rc<Function>, Problem> {
        if !self.functions.contains_key(&name) {
            let parsed = self.parse_function(name, at);
            self.functions.insert(name, parsed);
        }
        self.functions[&name].clone()
    }

    fn global(&mut self, name: Symbol, at: Token) -> Result<Rc<Declaration>, Problem> {
        if !self.globals.contains_key(&name) {
            let parsed = self.parse_global(name, at);
            self.globals.insert(name, parsed);
        }
        self.globals[&name].clone()
    }
}
