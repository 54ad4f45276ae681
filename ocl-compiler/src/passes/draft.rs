//! A tree that a pass is changing, and the making of new nodes.

use crate::text::{Kind, Symbols, Token};
use crate::tree::{
    Declaration, DeclarationId, Declarator, Expr, ExprId, ExprKind, Layer, Node, Specifier,
    Statement, StatementId, StatementKind, Tree,
};

/// The nodes that it started with keep their ids, so their typing still applies.
#[derive(Clone)]
pub(crate) struct Draft {
    pub(crate) tree: Tree,
    pub(crate) symbols: Symbols,
}

impl Draft {
    /// A token that is printed on the line of `near`.
    pub(super) fn token(&mut self, text: &str, near: &Token) -> Token {
        let (sym, flags) = (self.symbols.intern(text), Token::MADE);
        Token {
            sym,
            at: near.origin,
            origin: near.origin,
            len: 0,
            kind: Kind::Name,
            flags,
        }
    }

    pub(super) fn prefixed(&mut self, prefix: &str, name: &Token) -> Token {
        let text = [prefix, self.symbols.text(name.sym)].concat();
        self.token(&text, name)
    }

    pub(super) fn expr(&mut self, text: &str, near: &Token, kind: ExprKind) -> ExprId {
        Expr {
            at: self.token(text, near),
            kind,
        }
        .add_to(&mut self.tree)
    }

    pub(super) fn name(&mut self, text: &str, near: &Token) -> ExprId {
        self.expr(text, near, ExprKind::Name)
    }

    pub(super) fn call(&mut self, function: &str, arguments: Vec<ExprId>, near: &Token) -> ExprId {
        let callee = self.name(function, near);
        self.expr(function, near, ExprKind::Call(callee, arguments))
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

    pub(super) fn block(&mut self, statements: Vec<StatementId>, near: &Token) -> StatementId {
        let end = self.token("}", near);
        self.statement("{", near, StatementKind::Block(statements, end))
    }

    /// A variable or a parameter of a type that has a name.
    pub(super) fn declaration(&mut self, ty: &str, name: &str, near: &Token) -> DeclarationId {
        let (at, name) = (self.token(ty, near), Some(self.token(name, near)));
        let declarator = Declarator {
            name,
            name_at: 0,
            tokens: 0..0,
            layers: vec![Layer::default()],
            initializer: None,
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
}
