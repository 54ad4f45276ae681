//! The declarations at file scope. Bodies are skipped, and so is whatever is not understood.

use std::ops::Range;
use std::rc::Rc;

use super::attributes::Attributes;
use super::{CType, Meaning, Parser, Scope, Shape, Signature, Variable};
use crate::expression::Cursor;
use crate::text::{Problem, Problems, Symbol, SymbolMap, Symbols, Token};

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
    brackets: Brackets,
}

impl Declarations {
    /// Reads a program. Only brackets that do not pair up are faults as yet.
    pub(crate) fn parse(
        tokens: &[Token],
        symbols: &Symbols,
        scope: &mut Scope,
        problems: &mut Problems,
    ) -> Self {
        let mut this = Self {
            brackets: Brackets::new(tokens),
            ..Self::default()
        };
        let Some(last) = tokens.last() else {
            return this;
        };
        let mut parser = Parser::new(Cursor::new(tokens, symbols, *last), scope);
        while !parser.cursor.is_at_end() {
            let start = parser.cursor.at;
            if let Err(problem) = this.declaration(&mut parser) {
                parser.cursor.at = this.recover(&mut parser, start, problem, problems);
            }
        }
        this
    }

    /// The index of the bracket that closes the one at `open`.
    pub(crate) fn closer(&self, open: usize) -> Option<usize> {
        self.brackets
            .closers
            .get(open)
            .map(|&close| close as usize)
            .filter(|&close| close != 0)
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
        let named = self
            .functions_named
            .get(name)
            .iter()
            .map(|&index| &self.functions[index]);
        named.filter(|function| function.body.is_some())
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
                self.functions_named
                    .get_mut(name.sym)
                    .push(self.functions.len());
                self.functions.push(Function {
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
                self.types_named.get_mut(name.sym).push(shared.clone());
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
    fn recover(
        &mut self,
        parser: &mut Parser<'_>,
        start: usize,
        mut problem: Problem,
        problems: &mut Problems,
    ) -> usize {
        let (tokens, symbols) = (parser.cursor.tokens, parser.cursor.symbols);
        let (mut index, mut function, mut has_kernel, mut lost) = (start, None, false, false);
        let mut names = Vec::new();
        while let Some(token) = tokens.get(index) {
            if is_kernel(token) && index > start && (has_kernel || index >= parser.cursor.at) {
                // Whatever lacks its end before a kernel, no compiler reads past it.
                if !lost && self.brackets.first_stray(start..index).is_none() {
                    problems.push(problem.clone());
                }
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
            problems.push(problem.clone());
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
        self.unparsed.push(Unparsed {
            tokens: start..index,
            function,
            is_kernel: has_kernel,
            problem,
        });
        index
    }
}

fn is_kernel(token: &Token) -> bool {
    matches!(token.sym, Symbol::KERNEL | Symbol::KERNEL_RESERVED)
}

/// How the brackets of a program pair up.
#[derive(Default)]
struct Brackets {
    /// For each opening bracket the index of its partner, and 0 for any other token.
    closers: Vec<u32>,
    /// Those that have no partner, in order.
    strays: Vec<usize>,
}

impl Brackets {
    fn new(tokens: &[Token]) -> Self {
        let (mut closers, mut strays) = (vec![0; tokens.len()], Vec::new());
        let (mut open, mut braces, mut index) = (Vec::<usize>::new(), 0, 0);
        while index < tokens.len() {
            match tokens[index].sym {
                Symbol::OPEN_PAREN | Symbol::OPEN_BRACKET => open.push(index),
                Symbol::OPEN_BRACE => {
                    open.push(index);
                    braces += 1;
                }
                // Braces bind tighter, so that one lost parenthesis spoils one function only.
                Symbol::CLOSE_BRACE if braces > 0 => {
                    braces -= 1;
                    while let Some(opener) = open.pop() {
                        if matches!(tokens[opener].sym, Symbol::OPEN_BRACE) {
                            closers[opener] = index as u32;
                            break;
                        }
                        strays.push(opener);
                    }
                }
                closer @ (Symbol::CLOSE_PAREN | Symbol::CLOSE_BRACKET | Symbol::CLOSE_BRACE) => {
                    let pairs = |opener: &mut usize| {
                        matches!(
                            (tokens[*opener].sym, closer),
                            (Symbol::OPEN_PAREN, Symbol::CLOSE_PAREN)
                                | (Symbol::OPEN_BRACKET, Symbol::CLOSE_BRACKET)
                        )
                    };
                    match open.pop_if(pairs) {
                        Some(opener) => closers[opener] = index as u32,
                        None => strays.push(index),
                    }
                }
                _ => {}
            }
            index += 1;
        }
        strays.append(&mut open);
        strays.sort_unstable();
        Self { closers, strays }
    }

    fn first_stray(&self, tokens: Range<usize>) -> Option<usize> {
        let first = self.strays.partition_point(|&stray| stray < tokens.start);
        self.strays
            .get(first)
            .copied()
            .filter(|stray| tokens.contains(stray))
    }
}
