//! Counted loops, and how often they go round. It is a guess, which decides only what is worth unrolling.

use std::collections::HashMap;

use super::folding::Folding;
use super::heads::Head;
use crate::contract::{Binary, Unary};
use crate::program::Program;
use crate::tree::{
    Body, Code, DeclaratorId, ExprId, ExprKind, Initializer, ItemId, Loop, LoopForm, Meaning,
    PragmaKind, StatementId, StatementKind, Tree,
};

/// The most rounds of a loop that is unrolled.
const MAX_ROUNDS: i128 = 32;
/// The most expressions that it may become, with the loops within it.
const MAX_EXPRESSIONS: usize = 4096;
/// The most nodes in the body of a loop that is unrolled in batches.
const MAX_BATCHED: usize = 256;
/// How deep a bound may nest, through the variables that it names.
const MAX_DEPTH: usize = 16;

/// The body of a `for` loop that has no branch and no loop within it.
pub(crate) fn straight_body(tree: &Tree, id: StatementId) -> Option<StatementId> {
    let StatementKind::Loop(Loop {
        form: LoopForm::For(_),
        body,
        ..
    }) = tree[id].kind
    else {
        return None;
    };
    is_straight(tree, body).then_some(body)
}

/// Whether a statement has no branch and no loop.
pub(crate) fn is_straight(tree: &Tree, id: StatementId) -> bool {
    tree.within(Code::Statement(id)).all(|code| match code {
        Code::Statement(id) => matches!(
            tree[id].kind,
            StatementKind::Block(..) | StatementKind::Declare(_) | StatementKind::Evaluate(_)
        ),
        _ => true,
    })
}

pub(crate) struct Trips<'a> {
    pub(crate) program: &'a Program,
    pub(crate) folding: &'a Folding,
    /// The parameters that are constants.
    pub(crate) known: HashMap<DeclaratorId, i128>,
}

impl Trips<'_> {
    /// Lists the loops of a function that have few rounds, unless the user gave advice. With `batches`,
    /// it lists the other innermost ones too, as `true`.
    pub(crate) fn unroll(
        &self,
        item: ItemId,
        body: &Body,
        batches: bool,
        unrolled: &mut Vec<(StatementId, bool)>,
    ) {
        let tree = &self.program.tree;
        let statements = || body.statements.clone().map(StatementId);
        let pragmas = &tree.pragmas[tree[item].pragmas.clone()];
        if pragmas.iter().any(|pragma| pragma.kind == PragmaKind::Loop)
            || statements().any(|id| matches!(tree[id].kind, StatementKind::Prefixed(..)))
        {
            return;
        }
        // A statement comes after those within it.
        let mut added = HashMap::<StatementId, usize>::new();
        for id in statements() {
            let Some((round, rounds)) = self.rounds(id) else {
                let is_small = |body| {
                    tree.within(Code::Statement(body))
                        .nth(MAX_BATCHED)
                        .is_none()
                };
                if batches && straight_body(tree, id).is_some_and(is_small) {
                    unrolled.push((id, true));
                }
                continue;
            };
            let once = tree.within(Code::Statement(round)).map(|code| match code {
                Code::Statement(inner) => added.get(&inner).copied().unwrap_or(0),
                _ => 1,
            });
            let once: usize = once.sum();
            if once * rounds <= MAX_EXPRESSIONS {
                added.insert(id, once * rounds.saturating_sub(1));
                unrolled.push((id, false));
            }
        }
    }

    /// The body and the rounds of a short `for (i = first; i < end; i++)`, or one with `<=`, that has no other way out.
    fn rounds(&self, id: StatementId) -> Option<(StatementId, usize)> {
        let tree = &self.program.tree;
        let StatementKind::Loop(looped) = &tree[id].kind else {
            return None;
        };
        let test = looped.test.filter(|&test| self.folding.may_unroll(test))?;
        let head = Head::new(self.program, looped, test)?;
        let last = match (head.unit_step()?, head.comparison) {
            (Binary::Add, Binary::Lt) => 0,
            (Binary::Add, Binary::Le) => 1,
            _ => return None,
        };
        let rounds = (self.value(head.limit, 0)?)
            .checked_sub(self.value(head.start()?, 0)?)?
            .checked_add(last)?;
        let leaves = |code| {
            matches!(code, Code::Statement(id) if matches!(
                tree[id].kind,
                StatementKind::Break | StatementKind::Goto(_) | StatementKind::Return(_)
            ))
        };
        let is_short = (1..=MAX_ROUNDS).contains(&rounds)
            && head.only_step_counts()
            && !tree.within(Code::Statement(looped.body)).any(leaves);
        is_short.then_some((looped.body, rounds as usize))
    }

    fn initial_value(&self, variable: DeclaratorId) -> Option<ExprId> {
        match self.program.tree[variable].initializer {
            Some(Initializer::Single(value)) => Some(value),
            _ => None,
        }
    }

    fn value(&self, id: ExprId, depth: usize) -> Option<i128> {
        let (tree, typed) = (&self.program.tree, &self.program.typing[id]);
        if let Some((integer, _)) = typed.as_integer() {
            return Some(integer.value);
        }
        let operand = |id| (depth < MAX_DEPTH).then(|| self.value(id, depth + 1))?;
        match (&tree[id].kind, &typed.meaning) {
            (&ExprKind::Paren(inner) | &ExprKind::Cast(_, inner), _) => operand(inner),
            (&ExprKind::Unary(Unary::Neg, inner), _) => operand(inner)?.checked_neg(),
            (&ExprKind::Binary(op, a, b), _) => op.apply(operand(a)?, operand(b)?).ok(),
            (ExprKind::Name, Meaning::Variable(own))
                if self.folding.may_fold(id) && !self.folding.changed.contains(own) =>
            {
                let known = self.known.get(own).copied();
                known.or_else(|| operand(self.initial_value(*own)?))
            }
            _ => None,
        }
    }
}
