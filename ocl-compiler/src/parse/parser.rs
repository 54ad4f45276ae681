//! The parser's state, and the steps that all of its rules take.

use std::rc::Rc;

use super::brackets::Brackets;
use super::names::{Class, Keyword, Names};
use crate::device::is_reserved;
use crate::expression::Cursor;
use crate::limits;
use crate::text::{Problem, Symbol, Token};
use crate::tree::{PragmaId, PragmaKind, Tree};

/// The problem is behind a pointer to keep the frames of rules that recur small.
pub(crate) type Parsed<T> = Result<T, Rc<Problem>>;

/// Reads from wherever its cursor stands, into its tree.
pub(crate) struct Parser<'a> {
    pub(crate) cursor: Cursor<'a>,
    pub(crate) tree: Tree,
    pub(super) names: Names<'a>,
    pub(super) brackets: Brackets,
    /// The first pragma that has no place in the tree yet.
    pub(super) next_pragma: usize,
    /// Each limit on the alignment of members, from the token of an index on.
    pub(super) packs: &'a [(usize, Option<usize>)],
    pub(super) depth: usize,
    pub(super) depth_limit: usize,
    /// Where a statement that lacks only its `;` ended.
    pub(super) resume_at: Option<usize>,
}

impl<'a> Parser<'a> {
    /// `outer` knows the names that were declared before the cursor's tokens.
    pub(crate) fn new(cursor: Cursor<'a>, outer: &'a dyn Fn(Symbol) -> Option<Class>) -> Self {
        Self {
            names: Names::new(cursor.symbols, outer),
            brackets: Brackets::new(cursor.tokens),
            cursor,
            tree: Tree::default(),
            next_pragma: 0,
            packs: &[],
            depth: 0,
            depth_limit: limits::NESTING,
            resume_at: None,
        }
    }

    /// Runs a rule that may recur, unless the stack would grow past the limit.
    pub(super) fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth == self.depth_limit {
            return Err(self.too_deep());
        }
        self.depth += 1;
        let result = rule(self);
        self.depth -= 1;
        result
    }

    pub(super) fn too_deep(&self) -> Rc<Problem> {
        let message = format!("this nests deeper than the limit of {}", self.depth_limit);
        Problem::at(&self.cursor.peek(), message)
            .unmodelled()
            .into()
    }

    pub(super) fn text(&self, token: &Token) -> &'a str {
        self.cursor.symbols.text(token.sym)
    }

    pub(super) fn keyword(&self, token: &Token) -> Keyword {
        if token.is_name() {
            self.names.keyword(token.sym)
        } else {
            Keyword::None
        }
    }

    pub(super) fn class(&self, token: &Token) -> Option<Class> {
        self.names.class(token.sym, self.cursor.at)
    }

    /// Whether a declaration could give the token a meaning.
    pub(super) fn is_identifier(&self, token: &Token) -> bool {
        token.is_name() && matches!(self.keyword(token), Keyword::None | Keyword::Typedef { .. })
    }

    pub(super) fn is_undeclared(&self, token: &Token) -> bool {
        self.is_identifier(token) && self.class(token).is_none()
    }

    /// Whether a token can start a declaration or the name of a type.
    pub(crate) fn starts_type(&self, token: &Token) -> bool {
        match self.keyword(token) {
            Keyword::None | Keyword::Typedef { .. } => {
                token.is_name() && matches!(self.class(token), Some(Class::Type { .. }))
            }
            Keyword::Measure | Keyword::Assertion | Keyword::Reserved => false,
            _ => token.sym != Symbol::EXTENSION,
        }
    }

    /// Beside a word that is kept for compilers, the fault may be that we do not know their syntax.
    pub(super) fn expected(&self, what: &str) -> Rc<Problem> {
        let (cursor, problem) = (&self.cursor, self.cursor.expected(what));
        let near = cursor.tokens[..cursor.at]
            .last()
            .copied()
            .into_iter()
            .chain([cursor.peek()]);
        let mut near = near.filter(|token| self.is_undeclared(token));
        match near.any(|token| is_reserved(self.text(&token))) {
            true => problem.unmodelled().into(),
            false => problem.into(),
        }
    }

    pub(super) fn expect(&mut self, symbol: Symbol) -> Parsed<()> {
        match self.cursor.eat(symbol) {
            true => Ok(()),
            false => Err(self.expected(&format!("`{}`", self.cursor.symbols.text(symbol)))),
        }
    }

    pub(super) fn identifier(&mut self, what: &str) -> Parsed<Token> {
        match self.is_identifier(&self.cursor.peek()) {
            true => Ok(self.cursor.take()),
            false => Err(self.expected(what)),
        }
    }

    /// Moves past the bracket that closes the one at hand.
    pub(super) fn skip_group(&mut self) {
        match self.brackets.closer(self.cursor.at) {
            Some(close) => self.cursor.at = close + 1,
            None => self.cursor.skip_group(),
        }
    }

    /// The tokens from `start` to the end of the brackets at hand.
    pub(super) fn through_group(&mut self, start: usize) -> Parsed<Vec<Token>> {
        if self.brackets.closer(self.cursor.at).is_none() {
            return Err(self.expected("a pair of parentheses"));
        }
        self.skip_group();
        Ok(self.cursor.tokens[start..self.cursor.at].to_vec())
    }

    /// The next pragma that stands before the token at hand.
    pub(super) fn pragma(&mut self) -> Option<PragmaId> {
        let (id, at) = (PragmaId(self.next_pragma), self.cursor.at);
        let next = self.tree.pragmas.get(id.0).filter(|own| own.index <= at)?;
        // Advice that does not stand right before its statement is left out, for compilers crash if another pragma follows it.
        if next.kind == PragmaKind::Loop && (next.index < at || self.is_at_prefix()) {
            self.tree.pragmas[id.0].kind = PragmaKind::Unknown;
        }
        self.next_pragma += 1;
        Some(id)
    }

    /// Takes the pragmas before the token of this index to have their places.
    pub(super) fn pass_pragmas(&mut self, index: usize) {
        self.next_pragma = self
            .tree
            .pragmas
            .partition_point(|pragma| pragma.index < index);
    }
}
