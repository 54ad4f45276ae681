//! The children of each node, for those that visit or replace them all alike.

use super::syntax::{
    DeclarationId, DeclaratorId, ExprId, ExprKind, Initializer, LoopForm, StatementId,
    StatementKind, Tree,
};

/// A node of code that runs. What is only measured, or must be a constant, is none.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Code {
    Expr(ExprId),
    Statement(StatementId),
    /// A declarator, which may have an initializer.
    Variable(DeclaratorId),
}

impl Code {
    pub(crate) fn expr(self) -> Option<ExprId> {
        match self {
            Self::Expr(id) => Some(id),
            _ => None,
        }
    }
}

impl ExprKind {
    /// Its operands from left to right, without a callee.
    pub(crate) fn operands_mut(&mut self) -> Vec<&mut ExprId> {
        match self {
            Self::Paren(a)
            | Self::Plus(a)
            | Self::Unary(_, a)
            | Self::Deref(a)
            | Self::AddressOf(a)
            | Self::Step { target: a, .. }
            | Self::Cast(_, a)
            | Self::Member { whole: a, .. } => vec![a],
            Self::Binary(_, a, b)
            | Self::Assign(_, a, b)
            | Self::Index(a, b)
            | Self::Select(a, None, b) => vec![a, b],
            Self::Select(a, Some(b), c) => vec![a, b, c],
            Self::Comma(all) | Self::Vector(_, all) | Self::Call(_, all) => {
                all.iter_mut().collect()
            }
            Self::Literal
            | Self::Strings(_)
            | Self::Name
            | Self::Compound(_)
            | Self::Measure(_)
            | Self::Block(_)
            | Self::Verbatim(_)
            | Self::Unparsed(_) => Vec::new(),
        }
    }
}

impl StatementKind {
    /// The expressions and the statements that stand directly in it.
    pub(crate) fn parts_mut(&mut self) -> (Vec<&mut ExprId>, Vec<&mut StatementId>) {
        match self {
            Self::Evaluate(value) | Self::Return(Some(value)) => (vec![value], Vec::new()),
            Self::Block(statements, _) => (Vec::new(), statements.iter_mut().collect()),
            Self::If(branches, otherwise) => {
                let pairs = branches.iter_mut();
                let (tests, mut bodies): (_, Vec<_>) = pairs
                    .map(|branch| (&mut branch.test, &mut branch.body))
                    .unzip();
                bodies.extend(otherwise);
                (tests, bodies)
            }
            Self::Loop(looped) => (
                looped.test.iter_mut().chain(&mut looped.step).collect(),
                match &mut looped.form {
                    LoopForm::For(first) => vec![first, &mut looped.body],
                    LoopForm::While | LoopForm::Do => vec![&mut looped.body],
                },
            ),
            Self::Switch(value, body) => (vec![value], vec![body]),
            Self::Prefixed(_, body) => (Vec::new(), vec![body]),
            _ => (Vec::new(), Vec::new()),
        }
    }
}

impl Initializer {
    /// Its expressions, at any depth.
    pub(crate) fn values_mut(&mut self) -> Vec<&mut ExprId> {
        match self {
            Self::Single(value) => vec![value],
            Self::List(_, entries) => entries
                .iter_mut()
                .flat_map(|entry| entry.1.values_mut())
                .collect(),
            Self::Skipped => Vec::new(),
        }
    }
}

impl Tree {
    /// The code that stands directly in a node.
    pub(crate) fn children(&self, code: Code) -> Vec<Code> {
        let variables = |id: DeclarationId| {
            self[id]
                .declarators
                .iter()
                .map(|&id| Code::Variable(id))
                .collect()
        };
        let exprs = |all: Vec<&mut ExprId>| {
            all.into_iter()
                .map(|id| Code::Expr(*id))
                .collect::<Vec<_>>()
        };
        match code {
            Code::Expr(id) => match &self[id].kind {
                ExprKind::Compound(ty) => variables(*ty),
                ExprKind::Block(block) => vec![Code::Statement(*block)],
                kind => exprs(kind.clone().operands_mut()),
            },
            Code::Statement(id) => match &self[id].kind {
                StatementKind::Declare(declaration) => variables(*declaration),
                kind => {
                    let mut kind = kind.clone();
                    let (values, statements) = kind.parts_mut();
                    let mut all = exprs(values);
                    all.extend(statements.into_iter().map(|id| Code::Statement(*id)));
                    all
                }
            },
            Code::Variable(id) => {
                let initializer = self[id].initializer.clone();
                initializer.map_or_else(Vec::new, |mut initializer| exprs(initializer.values_mut()))
            }
        }
    }

    /// A node and all the code within it, each before its children.
    pub(crate) fn within(&self, code: Code) -> impl Iterator<Item = Code> {
        let mut pending = vec![code];
        std::iter::from_fn(move || {
            let next = pending.pop()?;
            pending.extend(self.children(next).into_iter().rev());
            Some(next)
        })
    }

    /// The expressions among them.
    pub(crate) fn exprs_within(&self, code: Code) -> impl Iterator<Item = ExprId> {
        self.within(code).filter_map(Code::expr)
    }
}
