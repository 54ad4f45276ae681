//! The declarations at file scope. Bodies are skipped, and so is whatever is not understood.

use std::ops::Range;
use std::rc::Rc;

use super::attributes::Attributes;
use super::brackets::Brackets;
use super::{CType, Meaning, Parser, Scope, Shape, Signature, Variable};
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
    brackets: Brackets,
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

    fn add_function(&mut self, function: Function) {
        self.functions_named
            .get_mut(function.name.sym)
            .push(self.functions.len());
        let (definitions, is_kernel) = self.defined.get_mut(function.name.sym);
        definitions.extend(function.body.is_some().then_some(self.functions.len()));
        *is_kernel |= function.is_kernel;
        self.functions.push(function);
    }

    /// A definition whose head was not understood, as far as its brackets tell. That is enough to
    /// follow calls through it, and to copy it.
    fn guess_function(
        &self,
        cursor: &Cursor<'_>,
        range: Range<usize>,
        problem: &Problem,
    ) -> Option<Function> {
        let (tokens, mut index, mut found) = (cursor.tokens, range.start, None);
        while index + 1 < range.end && self.closer(index) != Some(range.end - 1) {
            let is_attribute = cursor
                .symbols
                .text(tokens[index].sym)
                .starts_with("__attribute");
            if tokens[index].is_name()
                && !is_attribute
                && tokens[index + 1].sym == Symbol::OPEN_PAREN
            {
                found = Some(index);
            }
            index = self.closer(index).unwrap_or(index) + 1;
        }
        let name_at =
            found.filter(|_| index + 1 < range.end && tokens[index].sym == Symbol::OPEN_BRACE)?;
        let (list, ty) = (
            name_at + 2..self.closer(name_at + 1)?,
            CType::unknown(problem.clone()),
        );
        let params = match tokens[list.clone()] {
            []
            | [
                Token {
                    sym: Symbol::VOID, ..
                },
            ] => Vec::new(),
            _ => vec![Variable {
                name: None,
                ty: ty.clone(),
                name_at: list.end,
                type_at: list.start,
                tokens: list.clone(),
            }],
        };
        Some(Function {
            name: tokens[name_at],
            signature: Rc::new(Signature {
                result: ty,
                params,
                list,
            }),
            is_kernel: false,
            attributes: Attributes::default(),
            specifiers: range.start..name_at,
            declarator: name_at..index,
            name_at,
            type_at: range.start,
            body: Some(index..range.end),
        })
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

    /// Records the declaration at `start` as not understood, and returns where the next one starts.
    fn recover(&mut self, parser: &mut Parser<'_>, start: usize, mut problem: Problem) -> usize {
        let (tokens, symbols) = (parser.cursor.tokens, parser.cursor.symbols);
        let (mut index, mut function, mut has_kernel, mut lost) = (start, None, false, false);
        let (mut names, mut is_malformed) = (Vec::new(), false);
        while let Some(token) = tokens.get(index) {
            if is_kernel(token) && index > start && (has_kernel || index >= parser.cursor.at) {
                // Whatever lacks its end before a kernel, no compiler reads past it.
                is_malformed = true;
                break;
            }
            has_kernel |= is_kernel(token);
            let is_attribute = symbols.text(token.sym).starts_with("__attribute");
            let next = tokens.get(index + 1).map(|next| next.sym);
            if token.is_name() && !is_attribute && !lost {
                names.push(*token);
                function = function.or((next == Some(Symbol::OPEN_PAREN)).then_some(*token));
            }
            // After a brace that is never closed, only the next kernel is a safe place to go on.
            lost |= token.sym == Symbol::OPEN_BRACE && self.closer(index).is_none();
            index = self.closer(index).unwrap_or(index) + 1;
            let ends = token.sym == Symbol::SEMICOLON
                || token.sym == Symbol::CLOSE_BRACE
                || (token.sym == Symbol::OPEN_BRACE && (function.is_some() || has_kernel));
            if ends && !lost {
                break;
            }
        }
        if let Some(stray) = self
            .brackets
            .first_stray(start..index)
            .map(|stray| &tokens[stray])
        {
            let opens = matches!(
                stray.sym,
                Symbol::OPEN_PAREN | Symbol::OPEN_BRACKET | Symbol::OPEN_BRACE
            );
            let fault = if opens {
                "is never closed"
            } else {
                "closes nothing"
            };
            problem = Problem::at(stray, format!("this `{}` {fault}", symbols.text(stray.sym)));
            is_malformed = true;
        }
        // A signature that uses what this may have declared gets this fault, and no other.
        if tokens[start..index]
            .iter()
            .take(4)
            .any(|token| symbols.text(token.sym) == "typedef")
        {
            let unknown = CType::unknown(problem.clone());
            for name in names {
                if !parser.starts_type(&name) && parser.scope.lookup(name.sym).is_none() {
                    parser
                        .scope
                        .declare(name.sym, Meaning::Typedef(unknown.clone()));
                }
            }
        }
        if !has_kernel
            && let Some(helper) = self.guess_function(&parser.cursor, start..index, &problem)
        {
            self.add_function(helper);
        }
        self.unparsed.push(Unparsed {
            tokens: start..index,
            function,
            is_kernel: has_kernel,
            is_malformed,
            problem,
        });
        index
    }
}

fn is_kernel(token: &Token) -> bool {
    matches!(token.sym, Symbol::KERNEL | Symbol::KERNEL_RESERVED)
}
