//! The declarations at file scope. Bodies are skipped, and so is whatever is not understood.

use std::ops::Range;
use std::rc::Rc;

use super::attributes::Attributes;
use super::brackets::Brackets;
use super::{Parser, Scope, Shape, Signature, Variable};
use crate::expression::Cursor;
use crate::limits;
use crate::text::{Problem, Symbol, SymbolMap, Symbols, Token};

/// A function's prototype or definition.
#[derive(Debug)]
pub(crate) struct Function {
    pub(crate) name: Token,
    pub(crate) signature: Rc<Signature>,
    pub(crate) is_kernel: bool,
    pub(crate) attributes: Attributes,
    pub(crate) specifiers: Range<usize>,
    pub(crate) declarator: Range<usize>,
    /// The index of its name.
    pub(crate) name_at: usize,
    /// The index of the token that names its result's type.
    pub(crate) type_at: usize,
    /// With its braces.
    pub(crate) body: Option<Range<usize>>,
}

impl Function {
    pub(crate) fn tokens(&self) -> Range<usize> {
        self.specifiers.start..self.body.as_ref().unwrap_or(&self.declarator).end
    }
}

/// A variable at file scope.
#[derive(Debug)]
pub(crate) struct Global {
    pub(crate) variable: Variable,
    /// What follows its `=`.
    pub(crate) initialiser: Option<Range<usize>>,
}

/// A declaration that was not understood.
#[derive(Debug)]
pub(crate) struct Unparsed {
    pub(crate) tokens: Range<usize>,
    /// The name before its first parameter list.
    pub(crate) function: Option<Token>,
    pub(crate) is_kernel: bool,
    /// Whether no compiler could read it, whatever extensions it has.
    pub(crate) is_malformed: bool,
    pub(crate) problem: Problem,
}

/// All that a program declares at file scope, in source order.
#[derive(Default)]
pub(crate) struct Declarations {
    pub(crate) functions: Vec<Function>,
    pub(crate) globals: Vec<Global>,
    pub(crate) unparsed: Vec<Unparsed>,
    /// For each name, the indices of its prototypes and definitions in `functions`.
    pub(crate) functions_named: SymbolMap<Vec<usize>>,
    /// For each typedef, tag and variable, the tokens that give it its type.
    pub(crate) types_named: SymbolMap<Vec<Range<usize>>>,
    /// The definitions alone, and whether any declaration says `kernel`.
    defined: SymbolMap<(Vec<usize>, bool)>,
    pub(super) brackets: Brackets,
}

impl Declarations {
    /// Reads a program, unless it has too many declarations.
    pub(crate) fn parse(
        tokens: &[Token],
        symbols: &Symbols,
        scope: &mut Scope,
    ) -> Result<Self, Problem> {
        let mut this = Self {
            brackets: Brackets::new(tokens),
            ..Self::default()
        };
        let Some(last) = tokens.last() else {
            return Ok(this);
        };
        let mut parser = Parser::new(Cursor::new(tokens, symbols, *last), scope);
        while !parser.cursor.is_at_end() {
            let start = parser.cursor.at;
            if let Err(problem) = this.declaration(&mut parser) {
                parser.cursor.at = this.recover(&mut parser, start, problem);
            }
            this.within_limit(&tokens[start])?;
        }
        this.functions.shrink_to_fit();
        Ok(this)
    }

    fn within_limit(&self, place: &Token) -> Result<(), Problem> {
        let limit = limits::DECLARATIONS;
        match self.functions.len() + self.globals.len() + self.unparsed.len() > limit {
            true => Err(Problem::at(
                place,
                format!("the program has more declarations than the limit of {limit}"),
            )),
            false => Ok(()),
        }
    }

    /// The index of the bracket that closes the one at `open`.
    pub(crate) fn closer(&self, open: usize) -> Option<usize> {
        self.brackets.closer(open)
    }

    /// The function whose tokens include the one at `index`.
    pub(crate) fn function_at(&self, index: usize) -> Option<usize> {
        let after = self
            .functions
            .partition_point(|function| function.specifiers.start <= index);
        after
            .checked_sub(1)
            .filter(|&found| self.functions[found].tokens().contains(&index))
    }

    /// The definitions of a function, of which an overloaded one has several.
    pub(crate) fn definitions(&self, name: Symbol) -> impl Iterator<Item = &Function> {
        self.defined
            .get(name)
            .0
            .iter()
            .map(|&index| &self.functions[index])
    }

    /// Whether a prototype or a definition makes the function a kernel.
    pub(crate) fn is_kernel(&self, name: Symbol) -> bool {
        self.defined.get(name).1
    }

    fn declaration(&mut self, parser: &mut Parser<'_>) -> Result<(), Problem> {
        let start = parser.cursor.at;
        if parser.cursor.eat(Symbol::SEMICOLON) {
            return Ok(());
        }
        parser.declaration = Some(start);
        let known = parser.scope.records.len();
        let specifiers = parser.specifiers()?;
        let shared = start..parser.cursor.at;
        parser.declaration = None;
        if parser.cursor.tokens[shared.clone()]
            .iter()
            .any(|token| token.sym == Symbol::OPEN_BRACE)
        {
            let own = if let Shape::Record(index) = specifiers.ty.shape {
                index..index + 1
            } else {
                known..known
            };
            for index in own.chain(known..parser.scope.records.len()) {
                if let Some(tag) = parser.scope.records[index].tag {
                    self.types_named.get_mut(tag).push(shared.clone());
                }
            }
        }
        let mut first_name: Option<Range<usize>> = None;
        while !parser.cursor.eat(Symbol::SEMICOLON) {
            let is_first = parser.cursor.at == shared.end;
            if !is_first && !parser.cursor.eat(Symbol::COMMA) {
                return Err(parser.cursor.expected(if specifiers.is_kernel {
                    "`{` or `;`"
                } else {
                    "`;`"
                }));
            }
            let first = parser.cursor.at;
            let declarator = parser.declarator(&specifiers)?;
            let Some(name) = declarator.name else {
                parser.cursor.at = declarator.name_at;
                return Err(parser.cursor.expected("a name"));
            };
            let (own, name_at, type_at) = (
                first..parser.cursor.at,
                declarator.name_at,
                specifiers.type_at,
            );
            self.within_limit(&name)?;
            parser.declare(&specifiers, &declarator);
            if let (Shape::Function(signature), false) =
                (&declarator.ty.shape, specifiers.is_typedef)
            {
                let body = (is_first && parser.cursor.is_at(Symbol::OPEN_BRACE))
                    .then(|| self.body(&mut parser.cursor))
                    .transpose()?;
                if body.is_none()
                    && !matches!(parser.cursor.peek().sym, Symbol::COMMA | Symbol::SEMICOLON)
                {
                    return Err(parser.cursor.expected("`{` or `;`"));
                }
                if signature.list.start < own.start {
                    return Err(Problem::at(
                        &name,
                        "a function that takes its type from a typedef is not supported",
                    ));
                }
                let is_definition = body.is_some();
                self.add_function(Function {
                    name,
                    signature: signature.clone(),
                    is_kernel: specifiers.is_kernel,
                    attributes: declarator.attributes,
                    specifiers: shared.clone(),
                    declarator: own,
                    name_at,
                    type_at,
                    body,
                });
                if is_definition {
                    break;
                }
            } else if specifiers.is_kernel {
                return Err(parser.cursor.expected("`(`"));
            } else {
                // Later names lead to the first, so that a long type is not scanned for each.
                let typed_by = first_name.clone().unwrap_or(shared.clone());
                first_name.get_or_insert(name_at..name_at + 1);
                self.types_named.get_mut(name.sym).push(typed_by);
                let initialiser = parser
                    .cursor
                    .eat(Symbol::ASSIGN)
                    .then(|| self.initialiser(&mut parser.cursor))
                    .transpose()?;
                if !specifiers.is_typedef {
                    let variable = Variable {
                        name: Some(name),
                        ty: declarator.ty,
                        aligned: declarator.attributes.aligned,
                        name_at,
                        type_at,
                        tokens: start..own.end,
                    };
                    self.globals.push(Global {
                        variable,
                        initialiser,
                    });
                }
            }
        }
        Ok(())
    }

    pub(super) fn add_function(&mut self, function: Function) {
        self.functions_named
            .get_mut(function.name.sym)
            .push(self.functions.len());
        let (definitions, is_kernel) = self.defined.get_mut(function.name.sym);
        definitions.extend(function.body.is_some().then_some(self.functions.len()));
        *is_kernel |= function.is_kernel;
        self.functions.push(function);
    }

    fn body(&self, cursor: &mut Cursor<'_>) -> Result<Range<usize>, Problem> {
        let open = cursor.at;
        match self.closer(open) {
            Some(close) if self.brackets.first_stray(open..close).is_none() => {
                cursor.at = close + 1;
                Ok(open..cursor.at)
            }
            _ => Err(cursor.expected("a whole body")),
        }
    }

    fn initialiser(&self, cursor: &mut Cursor<'_>) -> Result<Range<usize>, Problem> {
        let start = cursor.at;
        while !matches!(cursor.peek().sym, Symbol::COMMA | Symbol::SEMICOLON) {
            if cursor.is_at_end() || is_kernel(&cursor.peek()) {
                return Err(cursor.expected("`;`"));
            }
            cursor.at = self.closer(cursor.at).unwrap_or(cursor.at) + 1;
        }
        Ok(start..cursor.at)
    }
}

pub(super) fn is_kernel(token: &Token) -> bool {
    matches!(token.sym, Symbol::KERNEL | Symbol::KERNEL_RESERVED)
}
