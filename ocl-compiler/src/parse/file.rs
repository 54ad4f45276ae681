//! A whole program: first the declarations at file scope, and then the bodies that are wanted.

use std::ops::Range;

use super::names::Class;
use super::outline::{Function, Outline};
use super::parser::{Parsed, Parser};
use super::pragmas::pragmas;
use super::recovery::is_kernel;
use crate::expression::Cursor;
use crate::limits;
use crate::preprocess::Traces;
use crate::text::{Problem, Symbol, SymbolMap, Symbols, Token};
use crate::tree::{
    Body, Declaration, DeclarationId, DeclaratorId, Entry, ExprKind, Initializer, Item, ItemId,
    ItemKind, Node, Specifier, StatementKind, Tree, Word,
};

/// Whose bodies to read.
#[derive(Clone, Copy)]
pub(crate) enum Bodies<'a> {
    /// Those of the kernels with these names, and of the functions that they name in turn.
    /// With them come the initializers in braces at file scope, if `reads_tables`.
    From {
        is_wanted: &'a dyn Fn(&str) -> bool,
        reads_tables: bool,
    },
    All,
}

/// Reads a program, unless it has too many declarations.
pub(crate) fn parse(
    tokens: &[Token],
    symbols: &Symbols,
    traces: &Traces,
    bodies: Bodies<'_>,
) -> Result<(Tree, Outline), Problem> {
    let end = tokens.last().copied().unwrap_or(Token::end(0));
    let mut file = File {
        parser: Parser::new(Cursor::new(tokens, symbols, end), &|_| None),
        outline: Outline::default(),
        reads_tables: !matches!(
            bodies,
            Bodies::From {
                reads_tables: false,
                ..
            }
        ),
        declared: 0,
    };
    file.parser.tree.pragmas = pragmas(traces, tokens, symbols);
    file.parser.packs = &traces.packs;
    file.items()?;
    file.bodies(bodies);
    file.outline.brackets = file.parser.brackets;
    Ok((file.parser.tree, file.outline))
}

struct File<'a> {
    parser: Parser<'a>,
    outline: Outline,
    /// Whether initializers in braces are wanted.
    reads_tables: bool,
    /// How many functions, variables and declarations that were not understood there have been.
    declared: usize,
}

impl File<'_> {
    fn items(&mut self) -> Result<(), Problem> {
        loop {
            let start = self.parser.cursor.at;
            while let Some(pragma) = self.parser.pragma() {
                let (kind, pragmas) = (ItemKind::Pragma(pragma), pragma.0..pragma.0 + 1);
                Item {
                    kind,
                    tokens: start..start,
                    pragmas,
                }
                .add_to(&mut self.parser.tree);
            }
            if self.parser.cursor.is_at_end() {
                return Ok(());
            }
            if self.parser.cursor.eat(Symbol::SEMICOLON) {
                continue;
            }
            let first_pragma = self.parser.next_pragma;
            let kind = self.item().unwrap_or_else(|problem| {
                self.declared += 1;
                self.parser.skip_item(start, problem, &mut self.outline)
            });
            let parser = &mut self.parser;
            parser.pass_pragmas(parser.cursor.at);
            let (tokens, pragmas) = (start..parser.cursor.at, first_pragma..parser.next_pragma);
            Item {
                kind,
                tokens,
                pragmas,
            }
            .add_to(&mut parser.tree);
            if self.declared > limits::DECLARATIONS {
                let message = format!(
                    "the program has more declarations than the limit of {}",
                    limits::DECLARATIONS
                );
                return Err(Problem::at(&parser.cursor.tokens[start], message));
            }
        }
    }

    fn item(&mut self) -> Parsed<ItemKind> {
        let parser = &mut self.parser;
        if parser.is_at_assertion() {
            return parser.assertion().map(ItemKind::Assertion);
        }
        let mut declaration = parser.specifiers()?;
        if declaration.specifiers.is_empty() && !parser.is_identifier(&parser.cursor.peek()) {
            return Err(parser.expected("a type"));
        }
        let shared = declaration.start..parser.cursor.at;
        let (says_kernel, mut body) = (declaration.says(Word::Kernel), None);
        let mut is_due = !parser.cursor.eat(Symbol::SEMICOLON);
        while is_due && self.declared <= limits::DECLARATIONS {
            let id = self.parser.named_declarator(&declaration)?;
            declaration.declarators.push(id);
            self.declared += usize::from(!declaration.says(Word::Typedef));
            let parser = &mut self.parser;
            let is_function =
                parser.tree[id].parameters().is_some() && !declaration.says(Word::Typedef);
            if is_function
                && declaration.declarators.len() == 1
                && parser.cursor.is_at(Symbol::OPEN_BRACE)
            {
                let close = parser.brackets.closer(parser.cursor.at);
                let end = close.ok_or_else(|| parser.expected("a whole body"))? + 1;
                body = Some(std::mem::replace(&mut parser.cursor.at, end)..end);
                break;
            } else if says_kernel && !is_function {
                return Err(parser.expected("`(`"));
            } else if !is_function && parser.cursor.eat(Symbol::ASSIGN) {
                self.parser.tree[id].initializer = Some(self.initializer()?);
            }
            is_due = self.parser.cursor.eat(Symbol::COMMA);
            if !is_due && !self.parser.cursor.eat(Symbol::SEMICOLON) {
                return Err(self
                    .parser
                    .expected(if is_function { "`{` or `;`" } else { "`;`" }));
            }
        }
        let id = declaration.add_to(&mut self.parser.tree);
        self.list(id, shared, body.clone());
        Ok(if body.is_some() {
            ItemKind::Function(id, None)
        } else {
            ItemKind::Declaration(id)
        })
    }

    /// A fault in it spoils the value, and not the variable.
    fn initializer(&mut self) -> Parsed<Initializer> {
        let parser = &mut self.parser;
        let (start, at) = (parser.cursor.at, parser.cursor.peek());
        let outcome = match self.reads_tables || at.sym != Symbol::OPEN_BRACE {
            true => parser.initializer(),
            false => Ok(Initializer::Skipped),
        };
        let (read_to, end) = (parser.cursor.at, parser.expected("`;`"));
        parser.cursor.at = start;
        while !matches!(parser.cursor.peek().sym, Symbol::COMMA | Symbol::SEMICOLON) {
            if parser.cursor.is_at_end() || is_kernel(&parser.cursor.peek()) {
                return Err(parser.expected("`;`"));
            }
            parser.cursor.at = parser
                .brackets
                .closer(parser.cursor.at)
                .unwrap_or(parser.cursor.at)
                + 1;
        }
        Ok(match outcome {
            Ok(whole) if read_to == parser.cursor.at || read_to == start => whole,
            _ => Initializer::Single(parser.unparsed(at, outcome.err().unwrap_or(end))),
        })
    }

    /// Puts what a declaration declares into the outline.
    fn list(&mut self, id: DeclarationId, shared: Range<usize>, body: Option<Range<usize>>) {
        let (tree, outline) = (&self.parser.tree, &mut self.outline);
        let declaration = &tree[id];
        for tag in defined_tags(tree, declaration) {
            outline.types_named.get_mut(tag).push(shared.clone());
        }
        // Later names lead to the first, so that a long type is not scanned for each.
        let mut typed_by = None;
        for &own in &declaration.declarators {
            let (declarator, Some(name)) = (&tree[own], tree[own].name) else {
                continue;
            };
            match declarator
                .parameters()
                .filter(|_| !declaration.says(Word::Typedef))
            {
                Some(parameters) => outline.add_function(Function {
                    name,
                    item: ItemId(tree.items.len()),
                    nodes: Some((id, own)),
                    is_kernel: declaration.says(Word::Kernel),
                    specifiers: shared.clone(),
                    declarator: declarator.tokens.clone(),
                    name_at: declarator.name_at,
                    list: parameters.tokens.clone(),
                    body: body.clone(),
                }),
                None => {
                    outline
                        .types_named
                        .get_mut(name.sym)
                        .push(typed_by.clone().unwrap_or(shared.clone()));
                    typed_by.get_or_insert(declarator.name_at..declarator.name_at + 1);
                }
            }
        }
    }

    fn bodies(&mut self, bodies: Bodies<'_>) {
        let (outline, parser) = (&self.outline, &mut self.parser);
        let names = outline.functions.iter().map(|function| function.name);
        let wanted = names.filter(|name| match bodies {
            Bodies::From { is_wanted, .. } => {
                outline.is_kernel(name.sym) && is_wanted(parser.text(name))
            }
            Bodies::All => true,
        });
        let mut pending: Vec<Symbol> = wanted.map(|name| name.sym).collect();
        // What file scope names outside bodies, as in `sizeof`, is reached with whatever reaches that.
        pending.extend(names_in(&parser.tree, 0).filter(|_| self.reads_tables));
        let mut seen = SymbolMap::<bool>::default();
        parser.depth_limit = limits::BODY_NESTING;
        while let Some(name) = pending.pop() {
            if std::mem::replace(seen.get_mut(name), true) {
                continue;
            }
            for function in outline.definitions(name) {
                if let (Some((id, declarator)), Some(tokens)) = (function.nodes, &function.body) {
                    let body = parser.body(declarator, function.specifiers.start, tokens.start);
                    pending.extend(names_in(&parser.tree, body.exprs.start));
                    parser.tree[function.item].kind = ItemKind::Function(id, Some(body));
                }
            }
        }
    }
}

impl Parser<'_> {
    fn body(&mut self, function: DeclaratorId, start: usize, open: usize) -> Body {
        let tree = &self.tree;
        let first = (
            tree.statements.len(),
            tree.exprs.len(),
            tree.declarators.len(),
        );
        let outer = self.names.enter();
        for &param in tree[function]
            .parameters()
            .iter()
            .flat_map(|parameters| &parameters.list)
        {
            if let Some(name) = tree[tree.sole(param)].name {
                self.names.declare(name.sym, Class::Other, open);
            }
        }
        self.cursor.at = open;
        self.pass_pragmas(start + 1);
        let at = self.cursor.peek();
        let block = self
            .block()
            .unwrap_or_else(|problem| self.put(at, StatementKind::Unparsed(problem, Vec::new())));
        self.names.leave(outer);
        Body {
            block,
            statements: first.0..self.tree.statements.len(),
            exprs: first.1..self.tree.exprs.len(),
            declarators: first.2..self.tree.declarators.len(),
        }
    }
}

/// The names among the expressions from this index on.
fn names_in(tree: &Tree, first: usize) -> impl Iterator<Item = Symbol> {
    let names = tree.exprs[first..]
        .iter()
        .filter(|expr| matches!(expr.kind, ExprKind::Name));
    names.map(|expr| expr.at.sym)
}

/// The tags of the structs and unions that specifiers define, at any depth.
fn defined_tags(tree: &Tree, declaration: &Declaration) -> Vec<Symbol> {
    let mut tags = Vec::new();
    for specifier in &declaration.specifiers {
        if let Specifier::Tagged(tagged) = specifier
            && let Some(body) = &tagged.body
        {
            tags.extend(tagged.tag.map(|tag| tag.sym));
            for entry in &body.entries {
                if let Entry::Members(members) = entry {
                    tags.extend(defined_tags(tree, &tree[*members]));
                }
            }
        }
    }
    tags
}
