//! A tree that a pass is changing, and the making of new nodes.

use std::collections::HashMap;

use crate::contract::{Binary, Unary};
use crate::flow::Uses;
use crate::program::Program;
use crate::text::{Kind, Symbols, Token};
use crate::tree::{
    Arguments, Attribute, Attributes, Branch, Code, Declaration, DeclarationId, Declarator,
    DeclaratorId, Expr, ExprId, ExprKind, Initializer, Layer, Node, PragmaKind, Specifier,
    Statement, StatementId, StatementKind, Tree, Ty, Typed, Typing,
};

/// The nodes that it started with keep their ids, so their typing still applies.
#[derive(Clone)]
pub(crate) struct Draft<'a> {
    pub(crate) tree: Tree,
    pub(crate) symbols: Symbols,
    pub(super) typing: &'a Typing,
    /// For each node that was moved, the id that it had.
    moved: HashMap<ExprId, ExprId>,
}

impl<'a> Draft<'a> {
    pub(crate) fn new(program: &'a Program) -> Self {
        Self {
            tree: program.tree.clone(),
            symbols: program.symbols.clone(),
            typing: &program.typing,
            moved: HashMap::new(),
        }
    }

    /// What is known of an expression, unless a pass made it.
    pub(super) fn typed(&self, id: ExprId) -> Option<&'a Typed> {
        self.typing.exprs.get(self.origin(id).0)
    }

    /// The id that an expression had before a pass moved it.
    pub(super) fn origin(&self, id: ExprId) -> ExprId {
        self.moved.get(&id).copied().unwrap_or(id)
    }

    /// Gives an expression a new id, so that another can take its place.
    pub(super) fn relocate(&mut self, id: ExprId) -> ExprId {
        let new = self.tree[id].clone().add_to(&mut self.tree);
        self.moved.insert(new, self.origin(id));
        new
    }

    /// Has `id` stand for another expression of the same type.
    pub(super) fn replace(&mut self, id: ExprId, new: ExprId) {
        let near = self.tree[id].at;
        self.tree[id] = Expr {
            at: self.token("(", &near),
            kind: ExprKind::Paren(new),
        };
    }

    /// Whether an expression is a call that all items of a group must make together.
    pub(super) fn is_collective(&self, uses: &Uses, id: ExprId) -> bool {
        matches!(self.tree[id].kind, ExprKind::Call(..))
            && self
                .typed(id)
                .is_some_and(|typed| uses.is_collective(&typed.meaning))
    }

    pub(super) fn has_collective(&self, uses: &Uses, code: Code) -> bool {
        uses.has_collectives
            && self
                .tree
                .exprs_within(code)
                .any(|id| self.is_collective(uses, id))
    }

    pub(super) fn text(&self, token: &Token) -> &str {
        self.symbols.text(token.sym)
    }

    /// A token that is printed on the line of `near`.
    pub(super) fn token(&mut self, text: &str, near: &Token) -> Token {
        Token {
            sym: self.symbols.intern(text),
            at: near.origin,
            origin: near.origin,
            len: 0,
            kind: Kind::Name,
            flags: Token::MADE,
        }
    }

    pub(super) fn prefixed(&mut self, prefix: &str, name: &Token) -> Token {
        let text = [prefix, self.text(name)].concat();
        self.token(&text, name)
    }

    pub(super) fn expr(&mut self, text: &str, near: &Token, kind: ExprKind) -> ExprId {
        Expr {
            at: self.token(text, near),
            kind,
        }
        .add_to(&mut self.tree)
    }

    /// A name, a number, or any text that binds as tightly.
    pub(super) fn name(&mut self, text: impl ToString, near: &Token) -> ExprId {
        self.expr(&text.to_string(), near, ExprKind::Name)
    }

    pub(super) fn attribute(&mut self, name: &str, values: &[usize], near: &Token) -> Attributes {
        let literal = |value: &usize| self.expr(&value.to_string(), near, ExprKind::Literal);
        let arguments = match values {
            [] => Arguments::None,
            _ => Arguments::Values(values.iter().map(literal).collect()),
        };
        let (name, at) = (self.token(name, near), self.token("__attribute__", near));
        let list = vec![Attribute { name, arguments }];
        Attributes { at, list }
    }

    pub(super) fn call(&mut self, function: &str, arguments: Vec<ExprId>, near: &Token) -> ExprId {
        let callee = self.name(function, near);
        self.expr(function, near, ExprKind::Call(callee, arguments))
    }

    pub(super) fn cast(&mut self, ty: &str, value: ExprId, near: &Token) -> ExprId {
        let ty = self.declaration(ty, "", None, near);
        self.expr("(", near, ExprKind::Cast(ty, value))
    }

    pub(super) fn binary(&mut self, op: Binary, a: ExprId, b: ExprId, near: &Token) -> ExprId {
        self.expr(spelling(op), near, ExprKind::Binary(op, a, b))
    }

    pub(super) fn not(&mut self, value: ExprId, near: &Token) -> ExprId {
        self.expr("!", near, ExprKind::Unary(Unary::Not, value))
    }

    pub(super) fn assign(&mut self, target: ExprId, value: ExprId, near: &Token) -> ExprId {
        self.expr("=", near, ExprKind::Assign(None, target, value))
    }

    pub(super) fn select(&mut self, [test, yes, no]: [ExprId; 3], near: &Token) -> ExprId {
        self.expr("?", near, ExprKind::Select(test, Some(yes), no))
    }

    pub(super) fn deref(&mut self, pointer: ExprId, near: &Token) -> ExprId {
        self.expr("*", near, ExprKind::Deref(pointer))
    }

    pub(super) fn address_of(&mut self, place: ExprId, near: &Token) -> ExprId {
        self.expr("&", near, ExprKind::AddressOf(place))
    }

    /// `({ statements; value; })`.
    pub(super) fn after(
        &mut self,
        mut statements: Vec<StatementId>,
        value: ExprId,
        near: &Token,
    ) -> ExprId {
        statements.push(self.evaluate(value, near));
        let block = self.block(statements, near);
        self.expr("(", near, ExprKind::Block(block))
    }

    /// The same value, by way of a variable, with any effect after it.
    pub(super) fn held(&mut self, value: ExprId, effect: Option<ExprId>) -> ExprId {
        let near = self.tree[value].at;
        let (declaration, name) = self.temporary("__auto_type", value, &near);
        let mut setup = vec![declaration];
        setup.extend(effect.map(|effect| self.evaluate(effect, &near)));
        self.after(setup, name, &near)
    }

    /// A new variable with this value: its declaration, and its name.
    pub(super) fn temporary(
        &mut self,
        ty: &str,
        value: ExprId,
        near: &Token,
    ) -> (StatementId, ExprId) {
        let name = format!("ocl_ext_value{}", self.tree.declarators.len());
        (
            self.variable(ty, &name, Some(value), near),
            self.name(name, near),
        )
    }

    pub(super) fn statement(
        &mut self,
        text: &str,
        near: &Token,
        kind: StatementKind,
    ) -> StatementId {
        Statement {
            at: self.token(text, near),
            kind,
        }
        .add_to(&mut self.tree)
    }

    pub(super) fn evaluate(&mut self, value: ExprId, near: &Token) -> StatementId {
        self.statement("", near, StatementKind::Evaluate(value))
    }

    /// A statement that holds none of the user's code, without its last `;`.
    pub(super) fn line(&mut self, text: &str, near: &Token) -> StatementId {
        let text = self.name(text, near);
        self.evaluate(text, near)
    }

    pub(super) fn block(&mut self, statements: Vec<StatementId>, near: &Token) -> StatementId {
        let end = self.token("}", near);
        self.statement("{", near, StatementKind::Block(statements, end))
    }

    /// What takes the place of `return value`, before a jump to where the function returns `variable`.
    pub(super) fn keep_result(
        &mut self,
        variable: &str,
        ty: &Ty,
        value: Option<ExprId>,
        near: &Token,
    ) -> Vec<StatementId> {
        let Some(value) = value else {
            return Vec::new();
        };
        if *ty == Ty::Void {
            return vec![self.evaluate(value, near)];
        }
        let result = self.name(variable, near);
        if !ty.contents().has_const {
            let kept = self.assign(result, value, near);
            return vec![self.evaluate(kept, near)];
        }
        let (declaration, own) = self.temporary("__auto_type", value, near);
        let arguments = vec![
            self.address_of(result, near),
            self.address_of(own, near),
            self.name(format!("sizeof {variable}"), near),
        ];
        let copy = self.call("__builtin_memcpy", arguments, near);
        vec![declaration, self.evaluate(copy, near)]
    }

    pub(super) fn when(&mut self, test: ExprId, body: StatementId, near: &Token) -> StatementId {
        let branch = Branch {
            at: self.token("if", near),
            test,
            body,
        };
        self.statement("if", near, StatementKind::If(vec![branch], None))
    }

    pub(super) fn variable(
        &mut self,
        ty: &str,
        name: &str,
        value: Option<ExprId>,
        near: &Token,
    ) -> StatementId {
        let declaration = self.declaration(ty, name, value, near);
        self.statement("", near, StatementKind::Declare(declaration))
    }

    /// A variable or a parameter of a type that has a name.
    pub(super) fn declaration(
        &mut self,
        ty: &str,
        name: &str,
        value: Option<ExprId>,
        near: &Token,
    ) -> DeclarationId {
        let (at, name) = (self.token(ty, near), Some(self.token(name, near)));
        let declarator = Declarator {
            name,
            name_at: 0,
            tokens: 0..0,
            layers: vec![Layer::default()],
            initializer: value.map(Initializer::Single),
        };
        let declarators = vec![declarator.add_to(&mut self.tree)];
        Declaration {
            specifiers: vec![Specifier::Named(at)],
            declarators,
            at,
            start: 0,
        }
        .add_to(&mut self.tree)
    }

    /// Gives a variable at least this alignment.
    pub(super) fn align(&mut self, variable: DeclaratorId, align: usize, near: &Token) {
        let attribute = self.attribute("aligned", &[align], near);
        self.tree[variable].layers[0].after.push(attribute);
    }

    /// Changes the statements of a block.
    pub(super) fn edit_block(
        &mut self,
        block: StatementId,
        edit: impl FnOnce(&mut Self, &mut Vec<StatementId>),
    ) {
        let mut kind = std::mem::replace(&mut self.tree[block].kind, StatementKind::Empty);
        if let StatementKind::Block(statements, _) = &mut kind {
            edit(self, statements);
        }
        self.tree[block].kind = kind;
    }

    pub(super) fn is_pragma(&self, id: StatementId, is_on_loop: bool) -> bool {
        matches!(self.tree[id].kind, StatementKind::Pragma(pragma) if (self.tree[pragma].kind == PragmaKind::Loop) == is_on_loop)
    }

    /// Starts a block with these statements, after the pragmas on floating point, which must lead it.
    pub(super) fn prepend(&mut self, block: StatementId, first: Vec<StatementId>) {
        self.edit_block(block, |draft, statements| {
            let at = statements
                .iter()
                .take_while(|&&id| draft.is_pragma(id, false))
                .count();
            statements.splice(at..at, first);
        });
    }
}

pub(super) fn spelling(op: Binary) -> &'static str {
    const SPELLINGS: [&str; 20] = [
        "+", "-", "*", "/", "%", "<<", ">>", "&", "|", "^", "<", "<=", ">", ">=", "==", "!=", "&&",
        "||", "min", "max",
    ];
    SPELLINGS[op as usize]
}
