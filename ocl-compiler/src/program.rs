//! A program after preprocessing, parsing and typing, as the later stages see it.

use std::collections::BTreeSet;

use crate::Diagnostic;
use crate::parse::Outline;
use crate::preprocess::{Macros, Traces};
use crate::text::{Problems, Sources, Symbol, Symbols, Token};
use crate::tree::{ItemId, ItemKind, Tree, Typing};
use crate::typecheck::{Dialect, Scope, explain_unknown_type};

/// What no later stage changes.
pub(crate) struct Program {
    pub(crate) sources: Sources,
    pub(crate) symbols: Symbols,
    /// Every range of tokens is a range of these.
    pub(crate) tokens: Vec<Token>,
    pub(crate) traces: Traces,
    pub(crate) tree: Tree,
    pub(crate) outline: Outline,
    pub(crate) typing: Typing,
    pub(crate) dialect: Dialect,
    /// The names and the macros in force at the end of the program.
    pub(crate) scope: Scope,
    pub(crate) macros: Macros,
    /// Whether another device would compile other text.
    pub(crate) varies: bool,
}

impl Program {
    pub(crate) fn text(&self, token: &Token) -> &str {
        self.symbols.text(token.sym)
    }

    /// The items that some kernels may need, going by the names among their tokens.
    pub(crate) fn reach_by_tokens(
        &self,
        kernels: impl Iterator<Item = Symbol>,
    ) -> BTreeSet<ItemId> {
        let names = |item: ItemId| {
            let tokens = self.tokens[self.tree[item].tokens.clone()].iter();
            tokens
                .filter(|token| token.is_name())
                .map(|token| token.sym)
                .collect::<Vec<_>>()
        };
        let mut roots: Vec<Symbol> = kernels.collect();
        // What was not understood may declare any name, unless it is a function.
        let is_opaque = |&item: &ItemId| {
            let (start, unparsed) = (self.tree[item].tokens.start, &self.outline.unparsed);
            matches!(self.tree[item].kind, ItemKind::Unparsed { .. })
                && unparsed
                    .get(unparsed.partition_point(|each| each.tokens.start < start))
                    .is_some_and(|own| own.function.is_none())
        };
        let mut opaque: BTreeSet<ItemId> = (0..self.tree.items.len())
            .map(ItemId)
            .filter(|item| !roots.is_empty() && is_opaque(item))
            .collect();
        roots.extend(opaque.iter().flat_map(|&item| names(item)));
        opaque.extend(self.typing.reach(roots, names));
        opaque
    }

    /// The faults of a reading. If text was left out, a type may be unknown for that reason alone.
    pub(crate) fn render(&self, mut problems: Problems, is_incomplete: bool) -> Vec<Diagnostic> {
        problems.revise(|problem| match problem.unknown_type {
            Some(_) if is_incomplete => None,
            _ => Some(explain_unknown_type(problem, &self.scope, &self.symbols)),
        });
        problems.render(&self.sources)
    }

    /// Whether the token at `index` follows `.` or `->`.
    pub(crate) fn is_member(&self, index: usize) -> bool {
        index > 0 && matches!(self.tokens[index - 1].sym, Symbol::DOT | Symbol::ARROW)
    }

    /// Whether the `(` at `open` encloses an operand, and not a condition or the arguments of a call.
    fn starts_operand(&self, open: usize) -> bool {
        self.tokens[..open].last().is_none_or(|before| {
            !before.is_name()
                || matches!(
                    before.sym,
                    Symbol::RETURN | Symbol::ELSE | Symbol::DO | Symbol::SIZEOF | Symbol::EXTENSION
                )
        })
    }

    /// The index of the `(` of the call, if the name at `index` is called as `f(…)` or `(f)(…)`.
    pub(crate) fn call_at(&self, index: usize) -> Option<usize> {
        let tokens = self.tokens.as_slice();
        let mut parens = 0;
        while index + parens + 1 < tokens.len() {
            match tokens[index + parens + 1].sym {
                Symbol::OPEN_PAREN => return Some(index + parens + 1),
                Symbol::CLOSE_PAREN
                    if parens < index
                        && matches!(tokens[index - parens - 1].sym, Symbol::OPEN_PAREN)
                        && self.starts_operand(index - parens - 1) =>
                {
                    parens += 1
                }
                _ => break,
            }
        }
        None
    }
}
