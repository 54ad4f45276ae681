//! Constants from outside the program, such as those of annotations, with the program's names in force.

use super::checker::{Checker, Dialect};
use super::scope::{Entity, Scope};
use crate::Scalar;
use crate::expression::{Cursor, Reader, Types};
use crate::number::Integer;
use crate::parse::{Class, Parser};
use crate::text::{Problem, Symbol, Token};
use crate::tree::{Assumptions, Expr, ExprId, ExprKind, Node, Tree, Ty};

/// Reads from wherever its cursor stands.
pub(crate) struct Constants<'a> {
    pub(crate) cursor: Cursor<'a>,
    pub(crate) dialect: &'a Dialect,
    scope: &'a mut Scope,
    /// What the constants so far rest on.
    pub(crate) assumptions: Assumptions,
}

impl<'a> Constants<'a> {
    /// The scope gains the conditions that constants rest on, and no name.
    pub(crate) fn new(cursor: Cursor<'a>, dialect: &'a Dialect, scope: &'a mut Scope) -> Self {
        Self {
            cursor,
            dialect,
            scope,
            assumptions: Assumptions::default(),
        }
    }

    /// Reads an integer constant expression.
    pub(crate) fn constant(&mut self) -> Result<Integer, Problem> {
        let (tree, id) = self.parse(|parser| parser.conditional())?;
        self.evaluate(&tree, id)
    }

    /// The value of an enumerator or of one of the compiler's macros, if the name is one.
    pub(crate) fn named_constant(&mut self, name: &Token) -> Result<Option<Integer>, Problem> {
        let mut tree = Tree::default();
        let id = Expr {
            at: *name,
            kind: ExprKind::Name,
        }
        .add_to(&mut tree);
        let is_macro = self
            .dialect
            .compiler
            .lookup(self.cursor.symbols.text(name.sym))
            .is_some();
        match self.scope.lookup(name.sym) {
            Some(Entity::Enumerator(_)) => self.evaluate(&tree, id).map(Some),
            None if is_macro || matches!(name.sym, Symbol::TRUE | Symbol::FALSE) => {
                Ok(self.evaluate(&tree, id).ok())
            }
            _ => Ok(None),
        }
    }

    fn parse<T>(
        &mut self,
        rule: impl FnOnce(&mut Parser<'_>) -> Result<T, std::rc::Rc<Problem>>,
    ) -> Result<(Tree, T), Problem> {
        let class = |name| {
            self.scope.lookup(name).map(|entity| match entity {
                Entity::Typedef(ty) => Class::Type {
                    is_vector: ty.ty.is_vector(),
                },
                _ => Class::Other,
            })
        };
        let mut parser = Parser::new(self.cursor.clone(), &class);
        let parsed = rule(&mut parser).map_err(|problem| Problem::clone(&problem))?;
        self.cursor.at = parser.cursor.at;
        Ok((parser.tree, parsed))
    }

    fn check<T>(
        &mut self,
        tree: &Tree,
        rule: impl FnOnce(&mut Checker<'_>) -> Result<(T, Assumptions), Problem>,
    ) -> Result<T, Problem> {
        self.scope.enter();
        let outcome = rule(&mut Checker::new(
            tree,
            self.cursor.symbols,
            self.dialect,
            self.scope,
        ));
        self.scope.leave();
        let (value, assumptions) = outcome?;
        self.assumptions |= assumptions;
        Ok(value)
    }

    fn evaluate(&mut self, tree: &Tree, id: ExprId) -> Result<Integer, Problem> {
        self.check(tree, |checker| checker.constant(id))
    }
}

impl<'a> Reader<'a> for Constants<'a> {
    fn cursor(&mut self) -> &mut Cursor<'a> {
        &mut self.cursor
    }
}

impl<'a> Types<'a> for Constants<'a> {
    fn measure(&mut self) -> Result<Option<Integer>, Problem> {
        if !matches!(
            self.cursor.text(),
            "sizeof" | "vec_step" | "__alignof__" | "__alignof" | "_Alignof"
        ) {
            return Ok(None);
        }
        let (tree, id) = self.parse(|parser| parser.unary())?;
        self.evaluate(&tree, id).map(Some)
    }

    fn cast(&mut self) -> Result<Option<Scalar>, Problem> {
        if !self.cursor.is_at(Symbol::OPEN_PAREN) {
            return Ok(None);
        }
        let first = self.cursor.ahead(1);
        let (tree, Some(id)) = self.parse(|parser| {
            parser
                .starts_type(&first)
                .then(|| parser.type_in_parentheses())
                .transpose()
        })?
        else {
            return Ok(None);
        };
        self.check(&tree, |checker| {
            let ty = checker.type_name(id);
            match (ty.layout(&first)?, &ty.ty) {
                (layout, &Ty::Number(scalar, 1)) if !scalar.is_float() => {
                    Ok((Some(scalar), layout.assumptions))
                }
                _ => Err(Problem::at(
                    &first,
                    "an integer expression cannot hold a cast to this type",
                )),
            }
        })
    }
}
